#ifndef HPCM_LIB_CHECKPOINT_PERIODS_H
#define HPCM_LIB_CHECKPOINT_PERIODS_H

#include "hpcm/Dataflow/Footprints.h"

namespace hpcm::checkpoint {

using Ops = llvm::SetVector<mlir::Operation *>;

/// When each op of a program may run, as seen from its time-step loop.
struct Periods {
  Periods(dataflow::Program &program, hpc::LoopOp loop);

  hpc::LoopOp loop;
  /// The loop's own function, then those that may be running it.
  Ops chain;
  /// Their calls of one another.
  Ops sites;
  /// An op may be in all of them. `later` is the loop and all that may follow it.
  Ops setUp, inLoop, later;

private:
  void findChain(dataflow::Program &program);
  void split(mlir::Operation *point);
};

} // namespace hpcm::checkpoint

#endif
