// The options of Intel's, NVIDIA's (once PGI's) and IBM's host compilers, as old builds have them.
#ifndef HPCM_COMMAND_LINE_FOREIGN_OPTIONS_H
#define HPCM_COMMAND_LINE_FOREIGN_OPTIONS_H

#include "command_line/command_line.h"

#include <optional>

namespace hpcm::command_line {

struct ForeignOption {
  /// What gcc and Clang call it. Empty if it only tunes or reports.
  std::string_view equivalent;
  /// Its value is the next argument.
  bool takesNext = false;
};

/// Nothing for an option that changes the language or needs a library: that must stay an error.
std::optional<ForeignOption> findForeignOption(std::string_view argument, Syntax syntax);

} // namespace hpcm::command_line

#endif
