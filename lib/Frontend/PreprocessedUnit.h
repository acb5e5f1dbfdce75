#ifndef HPCM_LIB_FRONTEND_PREPROCESSEDUNIT_H
#define HPCM_LIB_FRONTEND_PREPROCESSEDUNIT_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace hpcm::frontend {

/// The output of a host compiler's `-E -dI`, made fit for Clang.
struct PreprocessedUnit {
  explicit PreprocessedUnit(llvm::StringRef output);

  /// The program's own code, at the same offsets. System headers are included anew, since what they
  /// expand to under one compiler is not valid under another.
  std::string parsable;
  /// System headers that were included from the command line.
  std::vector<std::string> forcedIncludes;
};

} // namespace hpcm::frontend

#endif
