// Long reductions by Rabenseifner's algorithm: partners split their range until each leaf of the
// tree has reduced one part. No rank then sends or adds much more than the data's length.
#ifndef HPCM_COMM_COLLECTIVE_HALVING_H
#define HPCM_COMM_COLLECTIVE_HALVING_H

#include "comm/collective/collective.h"

namespace hpcm::comm {

/// Whether the data is so long that sending half of it in twice the steps pays.
bool paysToHalve(const Team &team, const Buffer &input);

// These take what their namesakes in collective.h do, if `paysToHalve`.
Task reduceByHalving(Team team, Buffer input, Buffer result, Reduction reduction, int root);
Task allreduceByHalving(Team team, Buffer input, Buffer result, Reduction reduction);
Task reduceScatterByHalving(Team team, Buffer input, Buffer result, std::vector<std::size_t> starts,
                            Reduction reduction);

} // namespace hpcm::comm

#endif
