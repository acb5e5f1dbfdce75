#include "comm/api/entry.h"

#include <algorithm>

using namespace hpcm::comm;

namespace {

using Ranks = std::vector<int>;

/// `members` returns the world ranks of the new group.
template <class Members>
int makeGroup(const char *function, HPCM_Group *handle, Members members) {
  return call(function, [&] {
    Ranks ranks = members();
    required(handle, "newgroup") =
        ranks.empty() ? HPCM_GROUP_EMPTY : groups.add(new Group(std::move(ranks)));
  });
}

int checkedRank(const Group &group, long rank) {
  if (rank < 0 || rank >= group.size())
    fail(HPCM_ERR_RANK, "there is no rank %ld in a group of size %d", rank, group.size());
  return static_cast<int>(rank);
}

/// The members of `group` that `other` contains, or those that it does not.
Ranks filter(const Group &group, const Group &other, bool contained) {
  Ranks members = group.members();
  std::erase_if(members, [&](int member) { return other.contains(member) != contained; });
  return members;
}

Ranks include(const Group &group, std::span<const int> ranks) {
  std::vector<bool> seen(group.size());
  Ranks members;
  for (const int rank : ranks) {
    if (seen[checkedRank(group, rank)])
      fail(HPCM_ERR_RANK, "rank %d is listed twice", rank);
    seen[rank] = true;
    members.push_back(group.worldRank(rank));
  }
  return members;
}

Ranks exclude(const Group &group, std::span<const int> ranks) {
  return filter(group, Group(include(group, ranks)), false);
}

Ranks expand(const Group &group, int count, int ranges[][3]) {
  Ranks ranks;
  for (const auto &[first, last, stride] : array(ranges, count, "ranges")) {
    if (stride == 0 || (stride > 0 ? first > last : first < last))
      fail(HPCM_ERR_ARG, "steps of %d do not lead from %d to %d", stride, first, last);
    for (long rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
      ranks.push_back(checkedRank(group, rank));
  }
  return ranks;
}

} // namespace

int HPCM_Group_size(HPCM_Group group, int *size) {
  return call(__func__, [&] { required(size, "size") = groups[group].size(); });
}

int HPCM_Group_rank(HPCM_Group group, int *rank) {
  return call(__func__, [&] { required(rank, "rank") = groups[group].rankOf(process().rank()); });
}

int HPCM_Group_compare(HPCM_Group group1, HPCM_Group group2, int *result) {
  return call(__func__,
              [&] { required(result, "result") = groups[group1].compare(groups[group2]); });
}

int HPCM_Group_translate_ranks(HPCM_Group group1, int n, const int ranks1[], HPCM_Group group2,
                               int ranks2[]) {
  return call(__func__, [&] {
    const Group &from = groups[group1];
    const Group &to = groups[group2];
    std::ranges::transform(
        array(ranks1, n, "ranks1"), array(ranks2, n, "ranks2").begin(), [&](int rank) {
          return rank == HPCM_PROC_NULL ? rank : to.rankOf(from.worldRank(checkedRank(from, rank)));
        });
  });
}

int HPCM_Group_union(HPCM_Group group1, HPCM_Group group2, HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup, [&] {
    Ranks members = groups[group1].members();
    for (const int member : filter(groups[group2], groups[group1], false))
      members.push_back(member);
    return members;
  });
}

int HPCM_Group_intersection(HPCM_Group group1, HPCM_Group group2, HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup,
                   [&] { return filter(groups[group1], groups[group2], true); });
}

int HPCM_Group_difference(HPCM_Group group1, HPCM_Group group2, HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup,
                   [&] { return filter(groups[group1], groups[group2], false); });
}

int HPCM_Group_incl(HPCM_Group group, int n, const int ranks[], HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup,
                   [&] { return include(groups[group], array(ranks, n, "ranks")); });
}

int HPCM_Group_excl(HPCM_Group group, int n, const int ranks[], HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup,
                   [&] { return exclude(groups[group], array(ranks, n, "ranks")); });
}

int HPCM_Group_range_incl(HPCM_Group group, int n, int ranges[][3], HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup,
                   [&] { return include(groups[group], expand(groups[group], n, ranges)); });
}

int HPCM_Group_range_excl(HPCM_Group group, int n, int ranges[][3], HPCM_Group *newgroup) {
  return makeGroup(__func__, newgroup,
                   [&] { return exclude(groups[group], expand(groups[group], n, ranges)); });
}

int HPCM_Group_free(HPCM_Group *group) {
  return call(__func__, [&] {
    // Constructors return the empty group, so programs free it like any other.
    if (required(group, "group") == HPCM_GROUP_EMPTY)
      *group = HPCM_GROUP_NULL;
    else
      groups.remove(*group);
  });
}
