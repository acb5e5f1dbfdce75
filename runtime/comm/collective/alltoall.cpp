#include "comm/collective/collective.h"

#include <algorithm>
#include <list>

namespace hpcm::comm {

/// Every block goes straight to its rank, a window at a time so that no rank is flooded.
Task alltoall(Team team, std::optional<Blocks> outgoing, Blocks incoming) {
  std::vector<Bytes> copies;
  if (!outgoing) {
    outgoing.emplace();
    for (const Buffer &block : incoming) {
      block.pack(copies.emplace_back(allocateBytes(block.size())).get());
      outgoing->push_back(Buffer::ofBytes(copies.back().get(), block.size()));
    }
  }
  const Buffer &mine = (*outgoing)[team.rank()];
  if (mine.size() > incoming[team.rank()].size())
    co_yield blockTooLong(mine.size(), incoming[team.rank()]);
  else
    incoming[team.rank()].copyFrom(mine);

  constexpr int window = 32;
  for (int first = 1; first < team.size(); first += window) {
    const int last = std::min(first + window, team.size());
    std::list<Receive> receives;
    std::list<Send> sends;
    for (int distance = first; distance < last; ++distance) {
      const int source = team.shifted(team.rank(), -distance);
      const int destination = team.shifted(team.rank(), distance);
      receives.emplace_back(incoming[source], team.with(source));
      sends.emplace_back((*outgoing)[destination], team.with(destination));
    }
    for (Receive &receive : receives)
      co_await receive;
    for (Send &send : sends)
      co_await send;
  }
}

} // namespace hpcm::comm
