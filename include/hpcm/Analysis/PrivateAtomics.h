#ifndef HPCM_ANALYSIS_PRIVATEATOMICS_H
#define HPCM_ANALYSIS_PRIVATEATOMICS_H

#include "hpcm/Analysis/Effects.h"
#include "hpcm/Analysis/KernelFacts.h"

namespace hpcm {

/// The calls of `atomicAdd` in a kernel's own body that no other worker needs to see at once.
struct PrivateAtomics {
  PrivateAtomics(hpc::KernelOp kernel, const KernelFacts &facts, EffectAnalysis &effects);

  /// On shared memory, which belongs to one worker.
  llvm::SmallVector<mlir::Operation *> plain;
  /// Sums that the kernel never reads, so they can wait until it ends: those with one address for
  /// the whole launch, and the rest.
  llvm::SmallVector<mlir::Operation *> single;
  llvm::SmallVector<mlir::Operation *> scattered;
  /// That holds if, at the launch, no pointer of `others` leads into an allocation of `targets`.
  /// Both are expressions, for the start of the kernel.
  llvm::SmallVector<std::string> targets;
  llvm::SmallVector<std::string> others;
};

} // namespace hpcm

#endif
