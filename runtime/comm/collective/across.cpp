// Collectives between the two groups of an intercommunicator, through the rank 0 of each.
#include "comm/collective/collective.h"

namespace hpcm::comm {
namespace {

/// Rank 0 swaps data with the other group's, and broadcasts what it gets.
Task swapAndSpread(const Team &remote, const Team &local, const Buffer &ours,
                   const Buffer &theirs) {
  if (local.rank() == 0) {
    Receive receive(theirs, remote.with(0));
    Send send(ours, remote.with(0));
    co_await receive;
    co_await send;
    if (isShort(receive, theirs.size()))
      co_yield sizesDiffer(receive);
  }
  const Task spread = broadcast(local, theirs, 0);
  co_await spread;
}

} // namespace

Task barrierAcross(Team remote, Team local) {
  const Buffer nothing;
  const Task arrival = barrier(local);
  co_await arrival;
  const Task release = swapAndSpread(remote, local, nothing, nothing);
  co_await release;
}

Task receiveBroadcast(Team remote, Team local, Buffer data, int root) {
  if (local.rank() == 0) {
    Receive receive(data, remote.with(root));
    co_await receive;
    if (isShort(receive, data.size()))
      co_yield sizesDiffer(receive);
  }
  const Task spread = broadcast(std::move(local), std::move(data), 0);
  co_await spread;
}

Task contributeToReduction(Team remote, Team local, Buffer input, Reduction reduction, int root) {
  const Workspace sum(input);
  const Task adding = reduce(local, std::move(input), sum.buffer(), reduction, 0);
  co_await adding;
  if (local.rank() == 0) {
    Send send(sum.buffer(), remote.with(root));
    co_await send;
  }
}

Task reduceAcross(Team remote, Team local, Buffer input, Buffer result, std::size_t first,
                  Reduction reduction) {
  const Workspace ours(input);
  const Workspace theirs(input);
  const Task adding = reduce(local, std::move(input), ours.buffer(), reduction, 0);
  co_await adding;
  const Task swapping = swapAndSpread(remote, local, ours.buffer(), theirs.buffer());
  co_await swapping;
  result.copyFrom(theirs.buffer().slice(first, result.count()));
}

} // namespace hpcm::comm
