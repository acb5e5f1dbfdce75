#include "comm/collective/halving.h"

#include "comm/collective/reduction_tree.h"

#include <list>

namespace hpcm::comm {
namespace {

struct Range {
  Buffer of(const Buffer &data) const { return data.slice(first, count); }
  Range within(std::size_t start, std::size_t end) const {
    start = std::max(start, first);
    return {start, std::max(start, std::min(end, first + count)) - start};
  }

  std::size_t first;
  std::size_t count;
};

/// Which rank has which part after each step.
struct Halving {
  Halving(const Team &team, const Buffer &input, int root = noRoot)
      : tree(team.size()), levels(std::countr_zero(static_cast<unsigned>(tree.leaves))),
        leaf(tree.leafOf(team.rank())), root(root), total(input.count()) {}

  /// The rank that works for a leaf. Its partner, if it has one, only gives it the input.
  int holderOf(int each) const { return tree.holderOf(each, 1, root); }
  Range partOf(int each, int steps) const {
    Range part{0, total};
    for (int level = 0; level < steps; ++level) {
      const std::size_t lower = part.count / 2;
      part = each >> level & 1 ? Range{part.first + lower, part.count - lower}
                               : Range{part.first, lower};
    }
    return part;
  }

  ReductionTree tree;
  int levels;
  int leaf;
  int root;
  std::size_t total;
};

/// Leaves a holder with its part of the result in `sum`.
Task halve(const Team &team, const Halving &plan, Accumulator &sum) {
  const Workspace incoming(sum.value(), sum.device);
  if (plan.tree.isPaired(team.rank())) {
    const Task step = sum.receiveAndAdd(team, team.rank() ^ 1, incoming.buffer());
    co_await step;
  }
  for (int level = 0; level < plan.levels; ++level) {
    const int other = plan.leaf ^ (1 << level);
    const Range kept = plan.partOf(plan.leaf, level + 1);
    Send send(plan.partOf(other, level + 1).of(sum.value()), team.with(plan.holderOf(other)));
    const Task step = sum.receiveAndAdd(team, plan.holderOf(other),
                                        incoming.buffer().slice(0, kept.count), kept.first);
    co_await step;
    co_await send;
  }
}

/// Retraces the steps, so that the root has all parts; with no root, every holder.
Task join(const Team &team, const Halving &plan, const Buffer &parts) {
  const bool isToAll = plan.root == noRoot;
  for (int level = plan.levels; level-- > 0;) {
    const int other = plan.leaf ^ (1 << level);
    const bool isLast = !isToAll && (plan.leaf ^ plan.tree.leafOf(plan.root)) >> level != 0;
    std::optional<Send> send;
    if (isToAll || isLast)
      send.emplace(plan.partOf(plan.leaf, level + 1).of(parts), team.with(plan.holderOf(other)));
    if (!isLast) {
      const Buffer part = plan.partOf(other, level + 1).of(parts);
      Receive receive(part, team.with(plan.holderOf(other)));
      co_await receive;
      if (isShort(receive, part.size()))
        co_yield sizesDiffer(receive);
    }
    if (send)
      co_await *send;
    if (isLast)
      co_return;
  }
}

} // namespace

bool paysToHalve(const Team &team, const Buffer &input) {
  constexpr std::size_t shortest = 32 * 1024;
  return input.size() >= shortest && team.size() > 1 &&
         input.count() >= static_cast<std::size_t>(ReductionTree(team.size()).leaves);
}

Task reduceByHalving(Team team, Buffer input, Buffer result, Reduction reduction, int root) {
  const Halving plan(team, input, root);
  if (plan.holderOf(plan.leaf) != team.rank()) {
    Send send(input, team.with(team.rank() ^ 1));
    co_await send;
    co_return;
  }
  Accumulator sum(input, team.rank() == root ? &result : nullptr, reduction);
  const Task halves = halve(team, plan, sum);
  co_await halves;
  const Task whole = join(team, plan, sum.storage());
  co_await whole;
  if (team.rank() == root)
    result.copyFrom(sum.value());
}

Task allreduceByHalving(Team team, Buffer input, Buffer result, Reduction reduction) {
  const Halving plan(team, input);
  if (plan.holderOf(plan.leaf) != team.rank()) {
    Send send(input, team.with(team.rank() ^ 1));
    co_await send;
    Receive receive(result, team.with(team.rank() ^ 1));
    co_await receive;
    co_return;
  }
  Accumulator sum(input, &result, reduction);
  const Task halves = halve(team, plan, sum);
  co_await halves;
  const Task whole = join(team, plan, sum.storage());
  co_await whole;
  result.copyFrom(sum.value());
  if (plan.tree.isPaired(team.rank())) {
    Send send(sum.value(), team.with(team.rank() ^ 1));
    co_await send;
  }
}

Task reduceScatterByHalving(Team team, Buffer input, Buffer result, std::vector<std::size_t> starts,
                            Reduction reduction) {
  const Halving plan(team, input);
  const int rank = team.rank();
  std::optional<Accumulator> sum;
  std::list<Send> sends;
  // `result` may be the start of `input`, so nothing is received before all of that has been read.
  if (plan.holderOf(plan.leaf) != rank) {
    Send send(input, team.with(rank ^ 1));
    co_await send;
  } else {
    const Task halves = halve(team, plan, sum.emplace(input, nullptr, reduction));
    co_await halves;
    const Range held = plan.partOf(plan.leaf, plan.levels);
    for (int peer = 0; peer < team.size(); ++peer) {
      const Range piece = held.within(starts[peer], starts[peer + 1]);
      if (piece.count > 0 && peer == rank)
        result.slice(piece.first - starts[rank], piece.count).copyFrom(piece.of(sum->value()));
      else if (piece.count > 0)
        sends.emplace_back(piece.of(sum->value()), team.with(peer));
    }
  }
  for (int leaf = 0; leaf < plan.tree.leaves; ++leaf) {
    const Range piece = plan.partOf(leaf, plan.levels).within(starts[rank], starts[rank + 1]);
    if (piece.count == 0 || plan.holderOf(leaf) == rank)
      continue;
    const Buffer place = result.slice(piece.first - starts[rank], piece.count);
    Receive receive(place, team.with(plan.holderOf(leaf)));
    co_await receive;
    if (isShort(receive, place.size()))
      co_yield sizesDiffer(receive);
  }
  for (Send &send : sends)
    co_await send;
}

} // namespace hpcm::comm
