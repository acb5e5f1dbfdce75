#ifndef HPCM_COMM_COLLECTIVE_BINOMIAL_TREE_H
#define HPCM_COMM_COLLECTIVE_BINOMIAL_TREE_H

#include "comm/collective/team.h"

#include <algorithm>
#include <bit>

namespace hpcm::comm {

/// A rank's place in a binomial tree. Its subtree is the `span()` ranks from itself on, around the
/// ring, and it has a child at each power of two below that.
class BinomialTree {
public:
  BinomialTree(const Team &team, int root)
      : team(team), position(team.shifted(team.rank(), -root)) {}

  int parent() const { return team.shifted(team.rank(), -lowestBit()); }
  int span() const {
    return position == 0 ? team.size() : std::min(lowestBit(), team.size() - position);
  }
  /// The distance to the child with the largest subtree; 0 for a leaf.
  int farthestChild() const {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(span() - 1)));
  }
  int child(int distance) const { return team.shifted(team.rank(), distance); }
  int childSpan(int distance) const { return std::min(distance, span() - distance); }

private:
  int lowestBit() const { return position & -position; }

  const Team &team;
  int position;
};

} // namespace hpcm::comm

#endif
