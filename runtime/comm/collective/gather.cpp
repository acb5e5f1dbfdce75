// Gather and scatter. Small blocks of one size travel along a tree, in log N steps. Others go
// straight to or from the root, whose link is the limit anyway.
#include "comm/collective/binomial_tree.h"
#include "comm/collective/collective.h"

#include <list>

namespace hpcm::comm {
namespace {

bool suitsTree(const Team &team, Sizes sizes, std::size_t blockSize) {
  return sizes == Sizes::Equal && team.size() > 4 && blockSize <= 1024;
}

/// The packed blocks of a rank's subtree, its own first.
class Bundle {
public:
  Bundle(const BinomialTree &tree, std::size_t blockSize)
      : blockSize(blockSize), bytes(allocateBytes(tree.span() * blockSize)) {}

  std::byte *block(int index) const { return bytes.get() + index * blockSize; }
  Buffer blocks(int first, int count) const {
    return Buffer::ofBytes(block(first), count * blockSize);
  }

private:
  std::size_t blockSize;
  Bytes bytes;
};

Task gatherByTree(Team team, Buffer mine, Blocks blocks, int root) {
  const BinomialTree tree(team, root);
  const Bundle bundle(tree, mine.size());
  for (int distance = 1; distance < tree.span(); distance *= 2) {
    const Buffer part = bundle.blocks(distance, tree.childSpan(distance));
    Receive receive(part, team.with(tree.child(distance)));
    co_await receive;
    if (isShort(receive, part.size()))
      co_yield sizesDiffer(receive);
  }
  mine.pack(bundle.block(0));
  if (team.rank() != root) {
    Send send(bundle.blocks(0, tree.span()), team.with(tree.parent()));
    co_await send;
  } else if (mine.size() > blocks[root].size()) {
    co_yield blockTooLong(mine.size(), blocks[root]);
  } else {
    for (int index = 0; index < team.size(); ++index)
      blocks[tree.child(index)].unpack(bundle.block(index), mine.size());
  }
}

Task gatherDirectly(Team team, Buffer mine, Blocks blocks, int root) {
  if (team.rank() != root) {
    Send send(mine, team.with(root));
    co_await send;
    co_return;
  }
  std::list<Receive> receives;
  for (int rank = 0; rank < team.size(); ++rank)
    if (rank != root)
      receives.emplace_back(blocks[rank], team.with(rank));
  if (mine.size() > blocks[root].size())
    co_yield blockTooLong(mine.size(), blocks[root]);
  else
    blocks[root].copyFrom(mine);
  for (Receive &receive : receives)
    co_await receive;
}

Task scatterByTree(Team team, Blocks blocks, Buffer mine, int root) {
  const BinomialTree tree(team, root);
  const std::size_t blockSize = team.rank() == root ? blocks[root].size() : mine.size();
  const Bundle bundle(tree, blockSize);
  if (team.rank() == root) {
    for (int index = 0; index < team.size(); ++index)
      blocks[tree.child(index)].pack(bundle.block(index));
  } else {
    Receive receive(bundle.blocks(0, tree.span()), team.with(tree.parent()));
    co_await receive;
    if (isShort(receive, tree.span() * blockSize))
      co_yield sizesDiffer(receive);
  }
  for (int distance = tree.farthestChild(); distance > 0; distance /= 2) {
    Send send(bundle.blocks(distance, tree.childSpan(distance)), team.with(tree.child(distance)));
    co_await send;
  }
  if (blockSize > mine.size())
    co_yield blockTooLong(blockSize, mine);
  else
    mine.copyFrom(team.rank() == root ? blocks[root] : bundle.blocks(0, 1));
}

Task scatterDirectly(Team team, Blocks blocks, Buffer mine, int root) {
  if (team.rank() != root) {
    Receive receive(mine, team.with(root));
    co_await receive;
    co_return;
  }
  std::list<Send> sends;
  for (int rank = 0; rank < team.size(); ++rank)
    if (rank != root)
      sends.emplace_back(blocks[rank], team.with(rank));
  if (blocks[root].size() > mine.size())
    co_yield blockTooLong(blocks[root].size(), mine);
  else
    mine.copyFrom(blocks[root]);
  for (Send &send : sends)
    co_await send;
}

} // namespace

Task gather(Team team, std::optional<Buffer> mine, Blocks blocks, int root, Sizes sizes) {
  Buffer own = mine ? *std::move(mine) : blocks[root];
  const auto algorithm = suitsTree(team, sizes, own.size()) ? gatherByTree : gatherDirectly;
  return algorithm(std::move(team), std::move(own), std::move(blocks), root);
}

Task scatter(Team team, Blocks blocks, std::optional<Buffer> mine, int root, Sizes sizes) {
  Buffer own = mine ? *std::move(mine) : blocks[root];
  const std::size_t blockSize = team.rank() == root ? blocks[root].size() : own.size();
  const auto algorithm = suitsTree(team, sizes, blockSize) ? scatterByTree : scatterDirectly;
  return algorithm(std::move(team), std::move(blocks), std::move(own), root);
}

} // namespace hpcm::comm
