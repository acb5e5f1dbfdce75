#pragma once

#include <string>
#include <string_view>

namespace hpcm::wrapper {

/// The place just after the word, literal or other character at `start`.
std::size_t endOfToken(std::string_view text, std::size_t start);

/// Blanks the #include lines that -dI leaves in preprocessed text, which no compiler takes back.
std::string withoutIncludeLines(std::string text);

/// Blanks the annotations that HPCM_ANNOTATE adds. They may stand where a host compiler takes no
/// attribute, as in `[=] __device__ (int i)`.
std::string withoutAnnotations(std::string text);

/// GCC takes a lambda's attribute only after `mutable`, and Clang only before it. `hpc-migrate
/// lower` does not know the host compiler, and writes GCC's order.
std::string withClangLambdaAttributes(std::string text);

} // namespace hpcm::wrapper
