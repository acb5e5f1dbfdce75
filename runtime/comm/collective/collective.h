// The collective algorithms. Arguments are checked, and are taken by value because a task outlives
// the call that starts it. An absent buffer stands for HPCM_IN_PLACE.
#ifndef HPCM_COMM_COLLECTIVE_COLLECTIVE_H
#define HPCM_COMM_COLLECTIVE_COLLECTIVE_H

#include "comm/collective/team.h"
#include "comm/reduction.h"

namespace hpcm::comm {

/// One buffer for each rank. In a rooted collective, only the root has them.
using Blocks = std::vector<Buffer>;

/// Whether every rank's block has the same size, which all ranks then know.
enum class Sizes { Equal, Varying };

Task barrier(Team team);
Task broadcast(Team team, Buffer data, int root);

Task gather(Team team, std::optional<Buffer> mine, Blocks blocks, int root, Sizes sizes);
Task scatter(Team team, Blocks blocks, std::optional<Buffer> mine, int root, Sizes sizes);
Task allgather(Team team, std::optional<Buffer> mine, Blocks blocks);
Task alltoall(Team team, std::optional<Blocks> outgoing, Blocks incoming);

// Here `input` may be `result` itself. reduction_tree.h gives the order of the operations.
Task reduce(Team team, Buffer input, Buffer result, Reduction reduction, int root);
Task allreduce(Team team, Buffer input, Buffer result, Reduction reduction);
/// `result` gets the part of the reduced data that starts at element `first`.
Task reduceScatter(Team team, Buffer input, Buffer result, std::size_t first, Reduction reduction);

enum class Prefix { Inclusive, Exclusive };
Task scan(Team team, Buffer input, Buffer result, Reduction reduction, Prefix prefix);

} // namespace hpcm::comm

#endif
