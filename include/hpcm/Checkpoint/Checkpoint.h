#ifndef HPCM_CHECKPOINT_CHECKPOINT_H
#define HPCM_CHECKPOINT_CHECKPOINT_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Project/Project.h"
#include "hpcm/Report/Report.h"

/// Finds the time-step loop and its state, and says what code will save that.
namespace hpcm {

/// Lists the migrated sources with their hashes, for the compiler wrappers to compare.
inline constexpr llvm::StringLiteral checkpointSumsFile = "hpcm-checkpoint.sums";

struct CheckpointPlan {
  struct File {
    /// By offset. A line break is followed by the indentation of the line at that offset.
    std::map<unsigned, std::string> insertions;
    std::vector<std::string> lastLines;
    bool needsHeader = false;
  };

  /// All that were analysed, by path.
  std::map<std::string, File> files;
  CheckpointReport report;
};

/// `choice` is FILE:LINE, or empty. The result is absent if a blocker in `diagnostics` says why.
/// Fails if `choice` names no loop.
llvm::Expected<std::optional<CheckpointPlan>> planCheckpoints(mlir::ModuleOp module,
                                                              const FileContents &sources,
                                                              llvm::StringRef choice,
                                                              Diagnostics &diagnostics);

} // namespace hpcm

#endif
