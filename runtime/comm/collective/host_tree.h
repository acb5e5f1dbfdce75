// A tree for data that flows through it in segments, and enters each host once.
#ifndef HPCM_COMM_COLLECTIVE_HOST_TREE_H
#define HPCM_COMM_COLLECTIVE_HOST_TREE_H

#include <algorithm>
#include <bit>
#include <cstddef>
#include <unordered_set>
#include <vector>

namespace hpcm::comm {

/// A rank's place in it. The first rank of each host, counted from the root, is its leader. The
/// leaders form a chain, or a binary tree if a chain would take longer to fill than it saves. Each
/// passes the data on to its host through a binary tree.
struct HostTree {
  /// `hostOf` has a number for each rank, which is the same for those of one host.
  HostTree(const std::vector<int> &hostOf, int root, int rank, std::size_t segments) {
    const int size = static_cast<int>(hostOf.size());
    std::vector<int> leaders;
    std::vector<int> neighbours;
    std::unordered_set<int> seen;
    for (int step = 0; step < size; ++step) {
      const int each = (root + step) % size;
      if (seen.insert(hostOf[each]).second)
        leaders.push_back(each);
      if (hostOf[each] == hostOf[rank])
        neighbours.push_back(each);
    }
    // In the time of a segment, which is taken to equal the latency too.
    const std::size_t chainTime = segments + 2 * (leaders.size() - 1);
    const std::size_t treeTime = 2 * segments + 3 * (std::bit_width(leaders.size()) - 1);
    if (rank == neighbours.front())
      join(leaders, rank, chainTime <= treeTime ? 1 : 2);
    join(neighbours, rank, 2);
  }

  /// The root has none.
  int parent = -1;
  /// Those on other hosts come first.
  std::vector<int> children;

private:
  void join(const std::vector<int> &members, int rank, std::size_t width) {
    const auto place = static_cast<std::size_t>(std::ranges::find(members, rank) - members.begin());
    if (place != 0)
      parent = members[(place - 1) / width];
    const std::size_t end = std::min(members.size(), (place + 1) * width + 1);
    for (std::size_t child = place * width + 1; child < end; ++child)
      children.push_back(members[child]);
  }
};

} // namespace hpcm::comm

#endif
