#include "comm/collective/collective.h"

#include <algorithm>

namespace hpcm::comm {
namespace {

/// Bruck's algorithm: a rank holds the blocks from its own on, and doubles them in each step.
Task allgatherByDoubling(const Team &team, const Blocks &blocks) {
  const int size = team.size();
  std::vector<std::size_t> starts(size + 1);
  for (int index = 0; index < size; ++index)
    starts[index + 1] = starts[index] + blocks[team.shifted(team.rank(), index)].size();
  const Bytes packed = allocateBytes(starts[size]);
  blocks[team.rank()].pack(packed.get());

  for (int held = 1; held < size; held *= 2) {
    const int count = std::min(held, size - held);
    const Buffer fresh =
        Buffer::ofBytes(packed.get() + starts[held], starts[held + count] - starts[held]);
    Send send(Buffer::ofBytes(packed.get(), starts[count]),
              team.with(team.shifted(team.rank(), -held)));
    Receive receive(fresh, team.with(team.shifted(team.rank(), held)));
    co_await receive;
    co_await send;
    if (isShort(receive, fresh.size()))
      co_yield sizesDiffer(receive);
  }
  for (int index = 1; index < size; ++index) {
    const Buffer &block = blocks[team.shifted(team.rank(), index)];
    block.unpack(packed.get() + starts[index], block.size());
  }
}

/// Each block passes around the ring, with no copy on the way.
Task allgatherByRing(const Team &team, const Blocks &blocks) {
  for (int step = 0; step < team.size() - 1; ++step) {
    Send send(blocks[team.shifted(team.rank(), -step)], team.with(team.shifted(team.rank(), 1)));
    Receive receive(blocks[team.shifted(team.rank(), -step - 1)],
                    team.with(team.shifted(team.rank(), -1)));
    co_await receive;
    co_await send;
  }
}

} // namespace

Task allgather(Team team, std::optional<Buffer> mine, Blocks blocks) {
  const Buffer &place = blocks[team.rank()];
  if (mine && mine->size() > place.size())
    co_yield blockTooLong(mine->size(), place);
  else if (mine)
    place.copyFrom(*mine);

  constexpr std::size_t smallBlock = 8192;
  std::size_t total = 0;
  for (const Buffer &block : blocks)
    total += block.size();
  const bool small = total <= smallBlock * blocks.size();
  const Task exchange = (small ? allgatherByDoubling : allgatherByRing)(team, blocks);
  co_await exchange;
}

} // namespace hpcm::comm
