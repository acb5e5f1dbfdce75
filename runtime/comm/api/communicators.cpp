#include "comm/api/collective_entry.h"
#include "comm/derivation.h"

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
    Ref<Communicator> copy = blankDuplicate(parent);
    run(startDuplicate(parent, copy));
    copy->attributes = parent.attributes.duplicate(comm);
    return copy;
  });
}

Group &subgroupOf(Communicator &parent, HPCM_Group handle) {
  Group &group = groups[handle];
  for (const int member : group.members())
    if (!parent.home().group->contains(member))
      fail(HPCM_ERR_GROUP, "the group holds a process that the communicator does not");
  return group;
}

Communicator &intercommunicator(HPCM_Comm handle) {
  if (!communicators[handle].local)
    fail(HPCM_ERR_COMM, "the communicator is no intercommunicator");
  return communicators[handle];
}

void checkLeader(const Communicator &comm, int leader) {
  if (leader < 0 || leader >= comm.size())
    fail(HPCM_ERR_RANK, "there is no rank %d to lead in a communicator of size %d", leader,
         comm.size());
}

} // namespace

int HPCM_Comm_rank(HPCM_Comm comm, int *rank) {
  return call(__func__, comm, [&] { required(rank, "rank") = communicators[comm].home().rank; });
}

int HPCM_Comm_size(HPCM_Comm comm, int *size) {
  return call(__func__, comm, [&] { required(size, "size") = communicators[comm].home().size(); });
}

int HPCM_Comm_group(HPCM_Comm comm, HPCM_Group *group) {
  return call(__func__, comm,
              [&] { required(group, "group") = groups.add(communicators[comm].home().group); });
}

int HPCM_Comm_compare(HPCM_Comm comm1, HPCM_Comm comm2, int *result) {
  return call(__func__, comm1, [&] {
    Communicator &one = communicators[comm1];
    Communicator &other = communicators[comm2];
    static_assert(HPCM_IDENT < HPCM_SIMILAR && HPCM_SIMILAR < HPCM_UNEQUAL);
    const int members =
        std::max(one.group->compare(*other.group), one.home().group->compare(*other.home().group));
    required(result, "result") = members == HPCM_IDENT && comm1 != comm2 ? HPCM_CONGRUENT : members;
  });
}

int HPCM_Comm_test_inter(HPCM_Comm comm, int *flag) {
  return call(__func__, comm,
              [&] { required(flag, "flag") = communicators[comm].local != nullptr; });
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
    if (rank == HPCM_UNDEFINED)
      return split(parent, HPCM_UNDEFINED, 0);
    return split(parent, parent.local ? 0 : members.worldRank(0), rank);
  });
}

int HPCM_Comm_create_group(HPCM_Comm comm, HPCM_Group group, int tag, HPCM_Comm *newcomm) {
  return derive(__func__, comm, newcomm, [&](Communicator &parent) {
    if (tag < 0)
      fail(HPCM_ERR_TAG, "the tag %d is negative", tag);
    Group &members = subgroupOf(intracommunicator(comm), group);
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

int HPCM_Comm_idup(HPCM_Comm comm, HPCM_Comm *newcomm, HPCM_Request *request) {
  return startCollective(__func__, comm, request, [&](Communicator &parent) {
    required(newcomm, "newcomm") = HPCM_COMM_NULL;
    const Ref<Communicator> copy = blankDuplicate(parent);
    copy->attributes = parent.attributes.duplicate(comm);
    *newcomm = publish(copy);
    return startDuplicate(parent, copy);
  });
}

int HPCM_Comm_set_info(HPCM_Comm comm, HPCM_Info) {
  return call(__func__, comm, [&] { communicators[comm]; });
}

int HPCM_Comm_get_info(HPCM_Comm comm, HPCM_Info *info_used) {
  return call(__func__, comm, [&] {
    communicators[comm];
    HPCM_Info_create(&required(info_used, "info_used"));
  });
}

int HPCM_Intercomm_create(HPCM_Comm local_comm, int local_leader, HPCM_Comm peer_comm,
                          int remote_leader, int tag, HPCM_Comm *newintercomm) {
  return derive(__func__, local_comm, newintercomm, [&](Communicator &local) {
    checkLeader(intracommunicator(local_comm), local_leader);
    std::optional<Envelope> bridge;
    together(local, [&] {
      if (local.rank != local_leader)
        return;
      checkLeader(communicators[peer_comm], remote_leader);
      if (tag < 0)
        fail(HPCM_ERR_TAG, "the tag %d is negative", tag);
      if (local.group->contains(communicators[peer_comm].group->worldRank(remote_leader)))
        fail(HPCM_ERR_RANK, "the remote leader is in the local group");
      bridge.emplace(Envelope{communicators[peer_comm], remote_leader, tag, Channel::Bridge});
    });
    return connect(local, local_leader, bridge);
  });
}

int HPCM_Intercomm_merge(HPCM_Comm intercomm, int high, HPCM_Comm *newintracomm) {
  return derive(__func__, intercomm, newintracomm,
                [&](Communicator &) { return merge(intercommunicator(intercomm), high != 0); });
}

int HPCM_Comm_remote_size(HPCM_Comm comm, int *size) {
  return call(__func__, comm, [&] { required(size, "size") = intercommunicator(comm).size(); });
}

int HPCM_Comm_remote_group(HPCM_Comm comm, HPCM_Group *group) {
  return call(__func__, comm,
              [&] { required(group, "group") = groups.add(intercommunicator(comm).group); });
}
