#ifndef HPCM_ANALYSIS_KERNELFACTS_H
#define HPCM_ANALYSIS_KERNELFACTS_H

#include "hpcm/Dialect/Ops.h"

namespace hpcm {

/// What a kernel's threads do, over the kernel and every function that it may call. Each reason is
/// a phrase such as "calls '__syncthreads' at a.cu:7", and is empty where the fact is ruled out.
struct KernelFacts {
  KernelFacts(hpc::KernelOp kernel, mlir::SymbolTable &symbols);

  /// Why threads may wait for one another.
  std::string cooperates;
  /// The same, apart from the barriers and warp functions that are in sight.
  std::string outOfSight;
  /// Why the indices must be visible beyond plain uses in the kernel's own body.
  std::string publishesIndices;
  /// Why running several threads in the lanes of one vector may differ from running them in turn.
  std::string mayDepend;
  bool usesSharedMemory = false;
  /// The kernel, then the functions with a body that it reaches.
  std::vector<mlir::Operation *> functions;
};

/// Whether `op` waits for other threads of its block or warp.
bool synchronizes(mlir::Operation *op);

} // namespace hpcm

#endif
