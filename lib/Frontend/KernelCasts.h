#ifndef HPCM_LIB_FRONTEND_KERNELCASTS_H
#define HPCM_LIB_FRONTEND_KERNELCASTS_H

#include "UnitBuilder.h"

#include "clang/AST/ASTContext.h"

namespace hpcm::frontend {

/// Notes on the unit each host expression that may be a kernel and is cast to `void *`. Host code
/// has no ops when only kernels are lowered.
void noteKernelCasts(UnitBuilder &unit, clang::ASTContext &ast);

} // namespace hpcm::frontend

#endif
