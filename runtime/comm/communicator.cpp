#include "comm/communicator.h"

#include "comm/process.h"

#include <numeric>

namespace hpcm::comm {

HandleTable<Communicator> communicators(HandleKind::Communicator, HPCM_ERR_COMM, "communicator");

namespace {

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

std::uint32_t newContext() {
  constexpr auto step = static_cast<std::uint32_t>(Channel::Count);
  if (nextContext > UINT32_MAX - step)
    abortJob(1, "has created more communicators than it can number");
  return std::exchange(nextContext, nextContext + step);
}

Communicator &intracommunicator(HPCM_Comm handle) {
  Communicator &comm = communicators[handle];
  if (comm.local)
    fail(HPCM_ERR_COMM, "the call is not defined on an intercommunicator");
  return comm;
}

} // namespace hpcm::comm
