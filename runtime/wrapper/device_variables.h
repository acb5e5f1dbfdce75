#pragma once

#include <string>

namespace hpcm::wrapper {

/// Without -rdc, nvcc keeps a `__device__`, `__constant__` or `__managed__` variable to its file.
/// This makes each one `static`, in text that was preprocessed with HPCM_MARK_SIDES. A variable
/// that the text also declares `extern` stays as it is.
std::string withStaticDeviceVariables(const std::string &text);

/// Blanks the marks that HPCM_MARK_SIDES adds.
std::string withoutSideMarks(std::string text);

} // namespace hpcm::wrapper
