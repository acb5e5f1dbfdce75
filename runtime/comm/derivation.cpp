#include "comm/derivation.h"

#include "comm/collective/collective.h"
#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {
namespace {

/// What a process tells the others of itself.
struct Member {
  int colour = 0;
  int key = 0;
  int rank = 0;
  int worldRank = 0;
  std::uint32_t context = 0;
  /// For the local communicator of an intercommunicator.
  std::uint32_t localContext = 0;
};
using Members = std::vector<Member>;

Member introduce(const Communicator &home, int colour, int key) {
  return {colour, key, home.rank, process().rank(), newContext(), newContext()};
}

Ref<Communicator> assemble(const Members &members, std::uint32_t Member::*context,
                           const Communicator &parent) {
  std::vector<int> worldRanks;
  std::vector<std::uint32_t> contexts;
  for (const Member &member : members) {
    worldRanks.push_back(member.worldRank);
    contexts.push_back(member.*context);
  }
  return new Communicator(new Group(std::move(worldRanks)), std::move(contexts),
                          parent.errorHandler);
}

Ref<Communicator> assembleAcross(const Member &mine, const Members &near, const Members &far,
                                 const Communicator &parent) {
  Ref<Communicator> inter = assemble(far, &Member::context, parent);
  inter->rank = inter->size();
  inter->contexts.push_back(mine.context);
  inter->local = assemble(near, &Member::localContext, parent);
  return inter;
}

Members withColour(Members members, int colour) {
  std::erase_if(members, [=](const Member &member) { return member.colour != colour; });
  std::ranges::sort(members, {},
                    [](const Member &member) { return std::pair(member.key, member.rank); });
  return members;
}

Buffer bytesOf(const Members &members) {
  return Buffer::ofBytes(members.data(), members.size() * sizeof(Member));
}

/// The leaders swap their groups' members, and each tells its own group.
Members learnOtherGroup(Communicator &local, int leader, const std::optional<Envelope> &bridge,
                        const Members &near) {
  Members far(process().job.place.size);
  std::size_t count = 0;
  if (bridge) {
    const Receive receive(bytesOf(far), *bridge);
    wait(Send(bytesOf(near), *bridge));
    complete(receive);
    count = receive.status.hpcm_bytes / sizeof(Member);
  }
  run(broadcast(Team(local), Buffer::ofBytes(&count, sizeof count), leader));
  far.resize(count);
  run(broadcast(Team(local), bytesOf(far), leader));
  return far;
}

Members learnRemoteGroup(Communicator &inter, const Members &near) {
  const Team team(inter);
  return learnOtherGroup(*inter.local, 0,
                         inter.local->rank == 0 ? std::optional(team.with(0)) : std::nullopt, near);
}

/// Holds `copy`, whose contexts the tasks fill.
Task awaitContexts([[maybe_unused]] Ref<Communicator> copy, std::vector<Task> tasks) {
  for (const Task &task : tasks)
    co_await task;
}

Blocks contextsOf(Communicator &comm) {
  Blocks blocks;
  for (const int rank : comm.ranks())
    blocks.push_back(Buffer::ofBytes(&comm.contexts[rank], sizeof(std::uint32_t)));
  return blocks;
}

} // namespace

Ref<Communicator> split(Communicator &parent, int colour, int key) {
  const Member mine = introduce(parent.home(), colour, key);
  const Members near = gatherFromAll(Team(parent.home()), mine);
  const Members far = parent.local ? withColour(learnRemoteGroup(parent, near), colour) : Members();
  if (colour == HPCM_UNDEFINED || (parent.local && far.empty()))
    return nullptr;
  return parent.local ? assembleAcross(mine, withColour(near, colour), far, parent)
                      : assemble(withColour(near, colour), &Member::context, parent);
}

Ref<Communicator> createAmong(const Communicator &parent, const Ref<Group> &group, int tag) {
  std::vector<std::uint32_t> borrowed;
  for (const int member : group->members())
    borrowed.push_back(parent.contexts[parent.group->rankOf(member)]);
  const Ref<Communicator> subgroup(new Communicator(group, borrowed, parent.errorHandler));
  return new Communicator(group,
                          gatherFromAll(Team(*subgroup, Channel::Subgroup, tag), newContext()),
                          parent.errorHandler);
}

Ref<Communicator> blankDuplicate(const Communicator &parent) {
  Ref<Communicator> copy(new Communicator(
      parent.group, std::vector(parent.contexts.size(), newContext()), parent.errorHandler));
  copy->rank = parent.rank;
  copy->topology = parent.topology;
  if (parent.local)
    copy->local = blankDuplicate(*parent.local);
  return copy;
}

Task startDuplicate(Communicator &parent, const Ref<Communicator> &copy) {
  std::vector<Task> tasks;
  tasks.push_back(allgather(Team(parent.home()), std::nullopt, contextsOf(copy->home())));
  if (parent.local) {
    const Buffer own = Buffer::ofBytes(&copy->contexts.back(), sizeof(std::uint32_t));
    tasks.push_back(
        exchange(Team(parent), toEach(Blocks(parent.size(), own)), toEach(contextsOf(*copy))));
  }
  return awaitContexts(copy, std::move(tasks));
}

Ref<Communicator> connect(Communicator &local, int leader, const std::optional<Envelope> &bridge) {
  const Member mine = introduce(local, 0, 0);
  const Members near = gatherFromAll(Team(local), mine);
  const Members far = learnOtherGroup(local, leader, bridge, near);
  for (const Member &member : far)
    if (local.group->contains(member.worldRank))
      fail(HPCM_ERR_COMM, "the groups of an intercommunicator must not overlap");
  return assembleAcross(mine, near, far, local);
}

Ref<Communicator> merge(Communicator &inter, bool high) {
  Members first = gatherFromAll(Team(*inter.local), introduce(*inter.local, 0, high));
  Members second = learnRemoteGroup(inter, first);
  if (std::pair(second[0].key, second[0].worldRank) < std::pair(first[0].key, first[0].worldRank))
    first.swap(second);
  first.insert(first.end(), second.begin(), second.end());
  return assemble(first, &Member::context, inter);
}

} // namespace hpcm::comm
