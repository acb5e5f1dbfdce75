#pragma once

#include <string>

namespace hpcm::wrapper {

/// Blanks the #include lines that -dI leaves in preprocessed text, which no compiler takes back.
std::string withoutIncludeLines(std::string text);

} // namespace hpcm::wrapper
