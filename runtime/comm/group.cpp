#include "comm/group.h"

#include <algorithm>

namespace hpcm::comm {

HandleTable<Group> groups(HandleKind::Group, HPCM_ERR_GROUP, "group");

Group::Group(std::vector<int> worldRanks) : ordered(std::move(worldRanks)) {
  if (!ordered.empty())
    ranks.assign(*std::max_element(ordered.begin(), ordered.end()) + 1, HPCM_UNDEFINED);
  for (int rank = 0; rank < size(); ++rank)
    ranks[ordered[rank]] = rank;
}

int Group::compare(const Group &other) const {
  if (ordered == other.ordered)
    return HPCM_IDENT;
  const auto shared = [&](int member) { return other.contains(member); };
  return size() == other.size() && std::all_of(ordered.begin(), ordered.end(), shared)
             ? HPCM_SIMILAR
             : HPCM_UNEQUAL;
}

} // namespace hpcm::comm
