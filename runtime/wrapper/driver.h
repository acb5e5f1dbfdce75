#pragma once

#include "command_line/command_line.h"

namespace hpcm::wrapper {

/// Runs hpcm-cc (for C) or hpcm-c++ (for Cxx), and returns its exit status.
int runWrapper(command_line::Language language, std::vector<std::string> arguments);

} // namespace hpcm::wrapper
