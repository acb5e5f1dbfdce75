#ifndef HPCM_COMM_GROUP_H
#define HPCM_COMM_GROUP_H

#include "comm/handle_table.h"

namespace hpcm::comm {

/// An ordered set of processes, each known by its rank in the world.
class Group : public Counted<Group> {
public:
  explicit Group(std::vector<int> worldRanks);

  int size() const { return static_cast<int>(ordered.size()); }
  const std::vector<int> &members() const { return ordered; }
  int worldRank(int rank) const { return ordered[rank]; }
  /// HPCM_UNDEFINED for a process that is not a member.
  int rankOf(int worldRank) const {
    return worldRank < std::ssize(ranks) ? ranks[worldRank] : HPCM_UNDEFINED;
  }
  bool contains(int worldRank) const { return rankOf(worldRank) != HPCM_UNDEFINED; }
  /// HPCM_IDENT, HPCM_SIMILAR or HPCM_UNEQUAL.
  int compare(const Group &other) const;

private:
  std::vector<int> ordered;
  std::vector<int> ranks;
};

extern HandleTable<Group> groups;

} // namespace hpcm::comm

#endif
