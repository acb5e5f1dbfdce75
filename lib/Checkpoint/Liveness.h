#ifndef HPCM_LIB_CHECKPOINT_LIVENESS_H
#define HPCM_LIB_CHECKPOINT_LIVENESS_H

#include "hpcm/Dialect/Ops.h"

/// Whether the value of a variable that nothing points to may still be read.
namespace hpcm::checkpoint {

bool isLiveAtTop(hpc::VarOp variable, hpc::LoopOp loop);
bool isLiveAfter(hpc::VarOp variable, mlir::Operation *op);

} // namespace hpcm::checkpoint

#endif
