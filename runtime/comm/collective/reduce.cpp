#include "comm/collective/collective.h"
#include "comm/collective/halving.h"
#include "comm/collective/reduction_tree.h"

#include <deque>

namespace hpcm::comm {
namespace {

/// Beyond this, one rank doing all the sums costs more than the turns that it saves.
constexpr std::size_t longestCentral = 2048;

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

Task reduceByTree(Team team, Buffer input, Buffer result, Reduction reduction, int root) {
  const ReductionTree tree(team.size());
  const int rank = team.rank();
  const int leaf = tree.leafOf(rank);
  Accumulator sum(input, rank == root ? &result : nullptr, reduction);
  const Workspace incoming(input, sum.device);

  // A width of 0 is the step in which ranks pair off.
  for (int width = tree.isPaired(rank) ? 0 : 1; width < tree.leaves;
       width = width ? 2 * width : 1) {
    const int peer = width ? tree.holderOf(leaf ^ width, width, root) : rank ^ 1;
    if (tree.holderOf(leaf, width ? 2 * width : 1, root) != rank) {
      Send send(sum.value(), team.with(peer));
      co_await send;
      co_return;
    }
    const Task step = sum.receiveAndAdd(team, peer, incoming.buffer());
    co_await step;
  }
  result.copyFrom(sum.value());
}

Task reduceScatterByAllreduce(Team team, Buffer input, Buffer result, std::size_t first,
                              Reduction reduction) {
  const Workspace whole(input, reduction.deviceFor(input));
  const Task all = allreduce(team, input, whole.buffer(), reduction);
  co_await all;
  result.copyFrom(whole.buffer().slice(first, result.count()));
}

} // namespace

Task reduce(Team team, Buffer input, Buffer result, Reduction reduction, int root) {
  // Halving keeps every rank in the call, which pays only where the links are the limit. A
  // program's own operation is given whole arrays, as some of them rely on.
  const bool halves = team.size() >= 4 && reduction.predefined() && paysToHalve(team, input) &&
                      team.isBoundByLinks(input.size());
  return (halves ? reduceByHalving : reduceByTree)(std::move(team), std::move(input),
                                                   std::move(result), std::move(reduction), root);
}

Task allreduce(Team team, Buffer input, Buffer result, Reduction reduction) {
  const auto algorithm = input.size() <= longestCentral && team.takesTurns() ? allreduceThroughFirst
                         : paysToHalve(team, input)                          ? allreduceByHalving
                                                                             : allreduceByPartners;
  return algorithm(std::move(team), std::move(input), std::move(result), std::move(reduction));
}

Task reduceScatter(Team team, Buffer input, Buffer result, std::vector<std::size_t> starts,
                   Reduction reduction) {
  if (paysToHalve(team, input))
    return reduceScatterByHalving(std::move(team), std::move(input), std::move(result),
                                  std::move(starts), std::move(reduction));
  const std::size_t first = starts[team.rank()];
  return reduceScatterByAllreduce(std::move(team), std::move(input), std::move(result), first,
                                  std::move(reduction));
}

} // namespace hpcm::comm
