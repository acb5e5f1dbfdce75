#ifndef HPCM_LIB_DATAFLOW_ALLOCATORS_H
#define HPCM_LIB_DATAFLOW_ALLOCATORS_H

#include "hpcm/Dataflow/Linkage.h"

namespace hpcm::dataflow {

bool isNew(mlir::Operation *op);
/// Whether `op` leads the address of a variable only to a call that allocates.
bool isAllocatedInto(const Linkage &linkage, mlir::Operation *op);

/// The functions that only return what they have just allocated, and keep no other pointer to it.
llvm::DenseSet<mlir::Operation *> findAllocators(const Linkage &linkage);

} // namespace hpcm::dataflow

#endif
