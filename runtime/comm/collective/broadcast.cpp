#include "comm/collective/binomial_tree.h"
#include "comm/collective/collective.h"

#include <list>

namespace hpcm::comm {

namespace {

/// Each rank needs just one turn on its core.
Task barrierThroughFirst(Team team) {
  const Buffer nothing;
  if (team.rank() != 0) {
    Send send(nothing, team.with(0));
    Receive receive(nothing, team.with(0));
    co_await receive;
    co_await send;
    co_return;
  }
  for (int peer = 1; peer < team.size(); ++peer) {
    Receive receive(nothing, team.with(peer));
    co_await receive;
  }
  for (int peer = 1; peer < team.size(); ++peer) {
    Send send(nothing, team.with(peer));
    co_await send;
  }
}

/// After round k, a rank has heard from the 2^k ranks before it.
Task barrierByDissemination(Team team) {
  const Buffer nothing;
  for (int distance = 1; distance < team.size(); distance *= 2) {
    Send send(nothing, team.with(team.shifted(team.rank(), distance)));
    Receive receive(nothing, team.with(team.shifted(team.rank(), -distance)));
    co_await receive;
    co_await send;
  }
}

Task broadcastByTree(Team team, Buffer data, int root) {
  const BinomialTree tree(team, root);
  if (team.rank() != root) {
    Receive receive(data, team.with(tree.parent()));
    co_await receive;
    if (isShort(receive, data.size()))
      co_yield sizesDiffer(receive);
  }
  std::list<Send> sends;
  for (int distance = tree.farthestChild(); distance > 0; distance /= 2)
    sends.emplace_back(data, team.with(tree.child(distance)));
  for (Send &send : sends)
    co_await send;
}

} // namespace

Task barrier(Team team) {
  const auto algorithm = team.takesTurns() ? barrierThroughFirst : barrierByDissemination;
  return algorithm(std::move(team));
}

Task broadcast(Team team, Buffer data, int root) {
  const auto algorithm =
      team.size() > 2 && team.isBoundByLinks(data.size()) ? broadcastInSegments : broadcastByTree;
  return algorithm(std::move(team), std::move(data), root);
}

} // namespace hpcm::comm
