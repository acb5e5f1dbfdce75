#ifndef HPCM_LIB_CHECKPOINT_TIMELOOP_H
#define HPCM_LIB_CHECKPOINT_TIMELOOP_H

#include "Pragmas.h"
#include "hpcm/Dataflow/Footprints.h"

namespace hpcm::checkpoint {

/// Null if a blocker says why there is none.
llvm::Expected<hpc::LoopOp> findTimeLoop(mlir::ModuleOp module, dataflow::Program &program,
                                         llvm::StringRef choice, const Pragmas &pragmas,
                                         Diagnostics &diagnostics);

} // namespace hpcm::checkpoint

#endif
