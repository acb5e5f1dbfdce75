// The C++ bindings' groups.
#ifndef HPCM_CXX_GROUPS_H
#define HPCM_CXX_GROUPS_H

#include <hpcm/cxx/environment.h>

namespace HPCM {

class Group : public detail::Handle<HPCM_Group> {
public:
  Group(HPCM_Group handle = HPCM_GROUP_NULL) : detail::Handle<HPCM_Group>(handle) {}

  int Get_size() const { HPCM_CXX_RETURN(int, HPCM_Group_size(handle, &out)); }
  int Get_rank() const { HPCM_CXX_RETURN(int, HPCM_Group_rank(handle, &out)); }
  static void Translate_ranks(const Group &from, int count, const int ranks[], const Group &to,
                              int translated[]) {
    detail::check(HPCM_Group_translate_ranks(from, count, ranks, to, translated));
  }
  static int Compare(const Group &first, const Group &second) {
    HPCM_CXX_RETURN(int, HPCM_Group_compare(first, second, &out));
  }
  static Group Union(const Group &first, const Group &second) {
    HPCM_CXX_RETURN(HPCM_Group, HPCM_Group_union(first, second, &out));
  }
  static Group Intersect(const Group &first, const Group &second) {
    HPCM_CXX_RETURN(HPCM_Group, HPCM_Group_intersection(first, second, &out));
  }
  static Group Difference(const Group &first, const Group &second) {
    HPCM_CXX_RETURN(HPCM_Group, HPCM_Group_difference(first, second, &out));
  }
  Group Incl(int count, const int ranks[]) const {
    HPCM_CXX_RETURN(HPCM_Group, HPCM_Group_incl(handle, count, ranks, &out));
  }
  Group Excl(int count, const int ranks[]) const {
    HPCM_CXX_RETURN(HPCM_Group, HPCM_Group_excl(handle, count, ranks, &out));
  }
  Group Range_incl(int count, const int ranges[][3]) const {
    HPCM_CXX_RETURN(HPCM_Group,
                    HPCM_Group_range_incl(handle, count, const_cast<int (*)[3]>(ranges), &out));
  }
  Group Range_excl(int count, const int ranges[][3]) const {
    HPCM_CXX_RETURN(HPCM_Group,
                    HPCM_Group_range_excl(handle, count, const_cast<int (*)[3]>(ranges), &out));
  }
  void Free() { detail::check(HPCM_Group_free(&handle)); }
};

} // namespace HPCM

#endif
