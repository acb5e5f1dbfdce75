#pragma once

#include <string>
#include <string_view>

namespace hpcm::launcher::kubernetes {

/// A YAML string on one line, in ASCII. Throws LaunchError if `text` is not UTF-8.
std::string yamlString(std::string_view text);

/// In base64 and quotes, as the `data` of a Secret has them.
std::string yamlBytes(std::string_view bytes);

} // namespace hpcm::launcher::kubernetes
