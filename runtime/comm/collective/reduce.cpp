#include "comm/collective/collective.h"
#include "comm/collective/reduction_tree.h"

#include <array>
#include <deque>

namespace hpcm::comm {
namespace {

/// From this size on, it pays to send half the data in twice the steps.
constexpr std::size_t halvingThreshold = 32 * 1024;
/// Beyond this, one rank doing all the sums costs more than the turns that it saves.
constexpr std::size_t longestCentral = 2048;

class Absorber final : public transport::Scattered {
public:
  Absorber(Combiner combiner, const Buffer &mine, const Buffer &out, bool otherIsLower)
      : combiner(combiner), mine(static_cast<const std::byte *>(mine.direct())),
        out(static_cast<std::byte *>(out.direct())), length(out.size()),
        elementSize(out.type().size), otherIsLower(otherIsLower) {}

  bool isUsable() const { return combiner && mine && out && std::has_single_bit(elementSize); }

  void unpack(std::size_t offset, const void *other, std::size_t size) noexcept override {
    if (reinterpret_cast<std::uintptr_t>(other) % alignof(std::max_align_t) == 0) {
      add(offset, other, size);
      return;
    }
    // A network's pieces lie anywhere. This much stays in the first cache.
    alignas(64) std::array<std::byte, 4096> aligned;
    for (std::size_t done = 0; done < size; done += aligned.size()) {
      const std::size_t part = std::min(aligned.size(), size - done);
      std::memcpy(aligned.data(), static_cast<const std::byte *>(other) + done, part);
      add(offset + done, aligned.data(), part);
    }
  }
  std::size_t size() const noexcept override { return length; }

private:
  void add(std::size_t offset, const void *other, std::size_t size) const {
    combiner(otherIsLower ? other : mine + offset, otherIsLower ? mine + offset : other,
             out + offset, size / elementSize);
  }

  Combiner combiner;
  const std::byte *mine;
  std::byte *out;
  std::size_t length;
  std::size_t elementSize;
  bool otherIsLower;
};

/// Rabenseifner's algorithm: partners split their range until each leaf has reduced one part, then
/// retrace the steps to gather the parts.
Task halveThenDouble(const Team &team, ReductionTree tree, Accumulator &sum,
                     const Buffer &incoming) {
  struct Range {
    std::size_t first;
    std::size_t count;
  };
  const int leaf = tree.leafOf(team.rank());
  std::array<Range, 32> givenAway{};
  Range kept{0, incoming.count()};
  int level = 0;
  for (; 1 << level < tree.leaves; ++level) {
    const int peer = tree.firstRankOf(leaf ^ (1 << level));
    Range &given = givenAway[level];
    given = {kept.first + kept.count / 2, kept.count - kept.count / 2};
    kept.count /= 2;
    if (peer < team.rank())
      std::swap(kept, given);

    Send send(sum.value().slice(given.first, given.count), team.with(peer));
    const Task step = sum.receiveAndAdd(team, peer, incoming.slice(0, kept.count), kept.first);
    co_await step;
    co_await send;
  }
  while (level-- > 0) {
    const int peer = tree.firstRankOf(leaf ^ (1 << level));
    const Range given = givenAway[level];
    Send send(sum.storage().slice(kept.first, kept.count), team.with(peer));
    Receive receive(sum.storage().slice(given.first, given.count), team.with(peer));
    co_await receive;
    co_await send;
    kept = {std::min(kept.first, given.first), kept.count + given.count};
  }
}

Task allreduceByPartners(Team team, Buffer input, Buffer result, Reduction reduction) {
  const ReductionTree tree(team.size());
  const int rank = team.rank();
  if (tree.isPaired(rank) && rank % 2 == 1) {
    Send send(input, team.with(rank - 1));
    co_await send;
    Receive receive(result, team.with(rank - 1));
    co_await receive;
    co_return;
  }

  Accumulator sum(input, &result, reduction);
  const Workspace incoming(input, sum.device);
  if (tree.isPaired(rank)) {
    const Task step = sum.receiveAndAdd(team, rank + 1, incoming.buffer());
    co_await step;
  }
  if (input.size() >= halvingThreshold && input.count() >= static_cast<std::size_t>(tree.leaves)) {
    const Task steps = halveThenDouble(team, tree, sum, incoming.buffer());
    co_await steps;
  } else {
    for (int width = 1; width < tree.leaves; width *= 2) {
      const int peer = tree.firstRankOf(tree.leafOf(rank) ^ width);
      Send send(sum.value(), team.with(peer));
      Receive receive(incoming.buffer(), team.with(peer));
      co_await receive;
      co_await send;
      if (isShort(receive, input.size()))
        co_yield sizesDiffer(receive);
      sum.add(incoming.buffer(), peer < rank);
    }
  }
  result.copyFrom(sum.value());
  if (tree.isPaired(rank)) {
    Send send(sum.value(), team.with(rank + 1));
    co_await send;
  }
}

/// The first rank works through the whole tree, so each of the others needs just one turn on its
/// core.
Task allreduceThroughFirst(Team team, Buffer input, Buffer result, Reduction reduction) {
  if (team.rank() != 0) {
    Send send(input, team.with(0));
    co_await send;
    Receive receive(result, team.with(0));
    co_await receive;
    if (isShort(receive, result.size()))
      co_yield sizesDiffer(receive);
    co_return;
  }
  std::deque<Workspace> values;
  values.emplace_back(input).buffer().copyFrom(input);
  for (int peer = 1; peer < team.size(); ++peer) {
    Receive receive(values.emplace_back(input).buffer(), team.with(peer));
    co_await receive;
    if (isShort(receive, input.size()))
      co_yield sizesDiffer(receive);
  }
  const auto join = [&](int left, int right) {
    reduction.apply(values[left].buffer(), values[right].buffer(), values[left].buffer());
  };
  const ReductionTree tree(team.size());
  for (int pair = 0; pair < tree.pairs; ++pair)
    join(2 * pair, 2 * pair + 1);
  for (int width = 1; width < tree.leaves; width *= 2)
    for (int leaf = 0; leaf < tree.leaves; leaf += 2 * width)
      join(tree.firstRankOf(leaf), tree.firstRankOf(leaf + width));
  for (int peer = 1; peer < team.size(); ++peer) {
    Send send(values[0].buffer(), team.with(peer));
    co_await send;
  }
  result.copyFrom(values[0].buffer());
}

} // namespace

Task Accumulator::receiveAndAdd(const Team &team, int peer, Buffer incoming, std::size_t first) {
  const bool otherIsLower = peer < team.rank();
  Absorber absorber(reduction.predefined(), current->slice(first, incoming.count()),
                    target->slice(first, incoming.count()), otherIsLower);
  Receive receive(incoming, team.with(peer), absorber.isUsable() ? &absorber : nullptr);
  co_await receive;
  if (isShort(receive, incoming.size()))
    co_yield sizesDiffer(receive);
  if (receive.absorbed)
    current = target;
  else
    add(incoming, otherIsLower, first);
}

Task reduce(Team team, Buffer input, Buffer result, Reduction reduction, int root) {
  const ReductionTree tree(team.size());
  const int rank = team.rank();
  // A subtree's value is held by the root if that is in it, and otherwise by its first rank.
  const auto holder = [&](int leaf, int width) {
    return leaf / width == tree.leafOf(root) / width ? root
                                                     : tree.firstRankOf(leaf / width * width);
  };
  const int leaf = tree.leafOf(rank);
  Accumulator sum(input, rank == root ? &result : nullptr, reduction);
  const Workspace incoming(input, sum.device);

  // A width of 0 is the step in which ranks pair off.
  for (int width = tree.isPaired(rank) ? 0 : 1; width < tree.leaves;
       width = width ? 2 * width : 1) {
    const int peer = width ? holder(leaf ^ width, width) : rank ^ 1;
    if (holder(leaf, width ? 2 * width : 1) != rank) {
      Send send(sum.value(), team.with(peer));
      co_await send;
      co_return;
    }
    const Task step = sum.receiveAndAdd(team, peer, incoming.buffer());
    co_await step;
  }
  result.copyFrom(sum.value());
}

Task allreduce(Team team, Buffer input, Buffer result, Reduction reduction) {
  const bool central = input.size() <= longestCentral && team.takesTurns();
  return (central ? allreduceThroughFirst : allreduceByPartners)(
      std::move(team), std::move(input), std::move(result), std::move(reduction));
}

Task reduceScatter(Team team, Buffer input, Buffer result, std::size_t first, Reduction reduction) {
  const Workspace whole(input, reduction.deviceFor(input));
  const Task all = allreduce(team, input, whole.buffer(), reduction);
  co_await all;
  result.copyFrom(whole.buffer().slice(first, result.count()));
}

} // namespace hpcm::comm
