// Calls in two halves, and the variables that they keep in between.
#ifndef HPCM_OPTIMIZE_HALVES_H
#define HPCM_OPTIMIZE_HALVES_H

namespace hpcm::optimize {

/// Ends the process if the pair of HPCM_Defer_begin and HPCM_Defer_end around this first half has
/// ended, which means that it returned without a pause.
void checkStillInFirstHalf();

} // namespace hpcm::optimize

#endif
