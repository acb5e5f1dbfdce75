#ifndef HPCM_REWRITE_REWRITE_H
#define HPCM_REWRITE_REWRITE_H

#include "hpcm/Checkpoint/Checkpoint.h"
#include "hpcm/Dialect/Ops.h"
#include "hpcm/Project/Project.h"
#include "hpcm/Report/Report.h"

/// Turns a module and the text that it was read from into new text.
namespace hpcm {

struct RewrittenSources {
  /// The files that changed.
  FileContents contents;
  std::vector<FileReport> files;
};

struct RewriteOptions {
  /// The severity of code that is left wrong on cpu.
  Severity onCpu = Severity::Blocker;
  /// If set, a `#line` leads each file's lines to those of the file in this folder.
  std::string masterCopy = {};
  const CheckpointPlan *checkpoints = nullptr;
};

/// Migrates `sources`. Fails if the module was read from other text, or holds a change that no edit
/// can express: a change is never dropped.
llvm::Expected<RewrittenSources> rewriteSources(mlir::ModuleOp module, const FileContents &sources,
                                                const RewriteOptions &options,
                                                Diagnostics &diagnostics);

/// The most general form that kernels may be given. Each is the fallback of the one before it.
enum class CpuForms { Blocks, Loops, Fibers };

/// Returns a preprocessed unit in which each kernel has the best form that it can have. `remarks`
/// gets one for each kernel, which says what that is.
std::string rewriteLoopForms(hpc::UnitOp unit, llvm::StringRef text, CpuForms forms,
                             Diagnostics &remarks);

} // namespace hpcm

#endif
