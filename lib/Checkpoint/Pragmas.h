#ifndef HPCM_LIB_CHECKPOINT_PRAGMAS_H
#define HPCM_LIB_CHECKPOINT_PRAGMAS_H

#include "hpcm/Checkpoint/Checkpoint.h"

#include "llvm/ADT/StringSet.h"

namespace hpcm::checkpoint {

/// What the active `#pragma hpcm checkpoint` lines of a tree say.
struct Pragmas {
  Pragmas(mlir::ModuleOp module, const FileContents &sources, Diagnostics &diagnostics);

  /// The code that follows each one without a clause.
  std::vector<Place> loops;
  /// Names of variables, fields and functions.
  llvm::StringSet<> ignored, saved, scratch;
  bool areValid = true;
};

} // namespace hpcm::checkpoint

#endif
