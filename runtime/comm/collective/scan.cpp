#include "comm/collective/collective.h"
#include "comm/collective/reduction_tree.h"

namespace hpcm::comm {

/// After the step at distance d, `window` covers this rank and the 2d - 1 before it, and `before`
/// covers the same without this rank.
Task scan(Team team, Buffer input, Buffer result, Reduction reduction, Prefix prefix) {
  const int rank = team.rank();
  const bool exclusive = prefix == Prefix::Exclusive;
  Accumulator window(input, exclusive ? nullptr : &result, reduction);
  const Workspace incoming(input, window.device);
  const Workspace before(exclusive ? input : input.slice(0, 0),
                         exclusive ? window.device : nullptr);

  for (int distance = 1; distance < team.size(); distance *= 2) {
    const int next = rank + distance < team.size() ? rank + distance : HPCM_PROC_NULL;
    Send send(window.value(), team.with(next));
    Receive receive(incoming.buffer(),
                    team.with(rank >= distance ? rank - distance : HPCM_PROC_NULL));
    co_await receive;
    co_await send;
    if (rank < distance)
      continue;
    if (isShort(receive, input.size()))
      co_yield sizesDiffer(receive);
    if (exclusive && distance == 1)
      before.buffer().copyFrom(incoming.buffer());
    else if (exclusive)
      reduction.apply(incoming.buffer(), before.buffer(), before.buffer());
    window.add(incoming.buffer(), true);
  }
  if (!exclusive)
    result.copyFrom(window.value());
  else if (rank > 0)
    result.copyFrom(before.buffer());
}

} // namespace hpcm::comm
