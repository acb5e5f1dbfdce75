#include "comm/communicator.h"

#include "comm/collective/collective.h"
#include "comm/process.h"

#include <algorithm>
#include <numeric>

namespace hpcm::comm {

HandleTable<Communicator> communicators(HandleKind::Communicator, HPCM_ERR_COMM, "communicator");

namespace {

/// Never reused, so a stray message for a freed communicator cannot reach a later one.
std::uint32_t newContext() {
  constexpr auto step = static_cast<std::uint32_t>(Channel::Count);
  static std::uint32_t next = 0;
  if (next > UINT32_MAX - step)
    abortJob(1, "has created more communicators than it can number");
  return std::exchange(next, next + step);
}

void define(HPCM_Comm handle, const char *name, std::vector<int> members) {
  std::vector<std::uint32_t> contexts(members.size(), newContext());
  const Ref<Communicator> communicator(new Communicator(
      new Group(std::move(members)), std::move(contexts), &errorHandlers[HPCM_ERRORS_ARE_FATAL]));
  communicator->handle = handle;
  communicator->name = name;
  communicators.define(handle, communicator);
}

} // namespace

Communicator::Communicator(Ref<Group> members, std::vector<std::uint32_t> contexts,
                           Ref<ErrorHandler> handler)
    : group(std::move(members)), rank(group->rankOf(process().rank())),
      contexts(std::move(contexts)), errorHandler(std::move(handler)) {}

std::vector<int> Communicator::ranks() const {
  std::vector<int> all(size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void defineCommunicators(int worldRank, int worldSize) {
  std::vector<int> everyone(worldSize);
  std::iota(everyone.begin(), everyone.end(), 0);
  define(HPCM_COMM_WORLD, "MPI_COMM_WORLD", std::move(everyone));
  define(HPCM_COMM_SELF, "MPI_COMM_SELF", {worldRank});
  groups.define(HPCM_GROUP_EMPTY, new Group({}));
}

HPCM_Comm publish(const Ref<Communicator> &communicator) {
  if (!communicator)
    return HPCM_COMM_NULL;
  communicator->handle = communicators.add(communicator);
  return communicator->handle;
}

Ref<Communicator> split(Communicator &parent, int colour, int key) {
  struct Entry {
    int colour;
    int key;
    int worldRank;
    std::uint32_t context;
  };
  std::vector<Entry> entries =
      gatherFromAll(Team(parent), Entry{colour, key, process().rank(), newContext()});
  if (colour == HPCM_UNDEFINED)
    return nullptr;
  std::erase_if(entries, [=](const Entry &entry) { return entry.colour != colour; });
  const auto order = [&](const Entry &entry) {
    return std::pair(entry.key, parent.group->rankOf(entry.worldRank));
  };
  std::ranges::sort(entries, {}, order);
  std::vector<int> members;
  std::vector<std::uint32_t> contexts;
  for (const Entry &entry : entries) {
    members.push_back(entry.worldRank);
    contexts.push_back(entry.context);
  }
  return new Communicator(new Group(std::move(members)), std::move(contexts), parent.errorHandler);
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

} // namespace hpcm::comm
