#ifndef HPCM_ANALYSIS_JOINABLEBLOCKS_H
#define HPCM_ANALYSIS_JOINABLEBLOCKS_H

#include "hpcm/Analysis/Effects.h"
#include "hpcm/Analysis/KernelFacts.h"

namespace hpcm {

/// Whether neighbouring blocks in x can run as one wider block, in which `threadIdx.x` counts on.
/// They can if the threads never cooperate, and know only their place in the whole grid.
bool hasJoinableBlocks(hpc::KernelOp kernel, const KernelFacts &facts, EffectAnalysis &effects);

} // namespace hpcm

#endif
