#include "comm/api/entry.h"

using namespace hpcm::comm;

namespace {

/// `make(Communicator &parent)` returns the new communicator, or null.
template <class Make>
int derive(const char *function, HPCM_Comm parent, HPCM_Comm *handle, Make make) {
  return call(function, parent, [&] {
    required(handle, "newcomm") = HPCM_COMM_NULL;
    *handle = publish(make(communicators[parent]));
  });
}

int duplicate(const char *function, HPCM_Comm comm, HPCM_Comm *handle) {
  // `handle` may point at the very variable that `comm` was read from.
  return derive(function, comm, handle, [=](Communicator &parent) {
    Ref<Communicator> copy = split(parent, 0, 0);
    copy->cartesian = parent.cartesian;
    copy->attributes = parent.attributes.duplicate(comm);
    return copy;
  });
}

Group &subgroupOf(const Communicator &parent, HPCM_Group handle) {
  Group &group = groups[handle];
  for (const int member : group.members())
    if (!parent.group->contains(member))
      fail(HPCM_ERR_GROUP, "the group holds a process that the communicator does not");
  return group;
}

} // namespace

int HPCM_Comm_rank(HPCM_Comm comm, int *rank) {
  return call(__func__, comm, [&] { required(rank, "rank") = communicators[comm].rank; });
}

int HPCM_Comm_size(HPCM_Comm comm, int *size) {
  return call(__func__, comm, [&] { required(size, "size") = communicators[comm].size(); });
}

int HPCM_Comm_group(HPCM_Comm comm, HPCM_Group *group) {
  return call(__func__, comm,
              [&] { required(group, "group") = groups.add(communicators[comm].group); });
}

int HPCM_Comm_compare(HPCM_Comm comm1, HPCM_Comm comm2, int *result) {
  return call(__func__, comm1, [&] {
    const int members = communicators[comm1].group->compare(*communicators[comm2].group);
    required(result, "result") = members == HPCM_IDENT && comm1 != comm2 ? HPCM_CONGRUENT : members;
  });
}

int HPCM_Comm_test_inter(HPCM_Comm comm, int *flag) {
  return call(__func__, comm, [&] {
    communicators[comm];
    required(flag, "flag") = 0;
  });
}

int HPCM_Comm_dup(HPCM_Comm comm, HPCM_Comm *newcomm) { return duplicate(__func__, comm, newcomm); }

int HPCM_Comm_dup_with_info(HPCM_Comm comm, HPCM_Info, HPCM_Comm *newcomm) {
  return duplicate(__func__, comm, newcomm);
}

int HPCM_Comm_create(HPCM_Comm comm, HPCM_Group group, HPCM_Comm *newcomm) {
  return derive(__func__, comm, newcomm, [&](Communicator &parent) {
    // Ranks may pass different groups, if those are disjoint.
    const Group &members = subgroupOf(parent, group);
    const int rank = members.rankOf(process().rank());
    return split(parent, rank == HPCM_UNDEFINED ? HPCM_UNDEFINED : members.worldRank(0), rank);
  });
}

int HPCM_Comm_create_group(HPCM_Comm comm, HPCM_Group group, int tag, HPCM_Comm *newcomm) {
  return derive(__func__, comm, newcomm, [&](Communicator &parent) {
    if (tag < 0)
      fail(HPCM_ERR_TAG, "the tag %d is negative", tag);
    Group &members = subgroupOf(parent, group);
    return members.contains(process().rank()) ? createAmong(parent, &members, tag) : nullptr;
  });
}

int HPCM_Comm_split(HPCM_Comm comm, int color, int key, HPCM_Comm *newcomm) {
  return derive(__func__, comm, newcomm,
                [&](Communicator &parent) { return split(parent, color, key); });
}

int HPCM_Comm_split_type(HPCM_Comm comm, int split_type, int key, HPCM_Info, HPCM_Comm *newcomm) {
  return derive(__func__, comm, newcomm, [&](Communicator &parent) {
    if (split_type != HPCM_COMM_TYPE_SHARED && split_type != HPCM_UNDEFINED)
      fail(HPCM_ERR_ARG, "%d is no kind of split", split_type);
    const int host = process().hostOf[process().rank()];
    return split(parent, split_type == HPCM_UNDEFINED ? HPCM_UNDEFINED : host, key);
  });
}

int HPCM_Comm_free(HPCM_Comm *comm) {
  return call(__func__, comm ? +*comm : HPCM_COMM_WORLD, [&] {
    const Ref<Communicator> freed(&communicators[required(comm, "comm")]);
    if (!communicators.isPredefined(*comm))
      freed->attributes.clear(*comm);
    communicators.remove(*comm);
    freed->handle = HPCM_COMM_NULL;
  });
}

int HPCM_Comm_set_name(HPCM_Comm comm, const char *comm_name) {
  return call(__func__, comm,
              [&] { communicators[comm].name = &required(comm_name, "comm_name"); });
}

int HPCM_Comm_get_name(HPCM_Comm comm, char *comm_name, int *resultlen) {
  return call(__func__, comm, [&] {
    giveString(communicators[comm].name, HPCM_MAX_OBJECT_NAME, comm_name, resultlen);
  });
}
