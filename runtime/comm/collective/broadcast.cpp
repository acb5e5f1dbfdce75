#include "comm/collective/binomial_tree.h"
#include "comm/collective/collective.h"

#include <list>

namespace hpcm::comm {

/// Dissemination: after round k, a rank has heard from the 2^k ranks before it.
Task barrier(Team team) {
  const Buffer nothing;
  for (int distance = 1; distance < team.size(); distance *= 2) {
    Send send(nothing, team.with(team.shifted(team.rank(), distance)));
    Receive receive(nothing, team.with(team.shifted(team.rank(), -distance)));
    co_await receive;
    co_await send;
  }
}

Task broadcast(Team team, Buffer data, int root) {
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

} // namespace hpcm::comm
