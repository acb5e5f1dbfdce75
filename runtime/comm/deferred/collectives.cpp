// A deferred collective runs the plain one's algorithm, in the same place of the sequence.
#include "comm/api/collective_entry.h"
#include "comm/api/layout.h"
#include "comm/deferred/deferred_call.h"

using namespace hpcm::comm;

namespace {

class Collective : public DeferredCall {
protected:
  explicit Collective(Communicator &comm) : comm(&comm) {}

  bool isDone() const final { return task->operation().done(); }
  /// Two ranks have one round.
  bool needsProgress() const final {
    return !deferral.merges || comm->size() > 2 || process().bundles.areLeaving() ||
           bytes >= process().settings.eagerLimit;
  }
  void end() final {
    run(*task);
    task.reset();
  }
  Team team() { return Team(*comm, &deferral); }

  Ref<Communicator> comm;
  std::optional<Task> task;
};

/// `algorithm(team, source, target)` returns the Task. A buffer that this rank lacks is empty.
template <class Algorithm>
class Movement final : public Collective {
public:
  Movement(Communicator &comm, Buffer source, Buffer target, Algorithm algorithm)
      : Collective(comm), source(std::move(source)), target(std::move(target)),
        algorithm(algorithm) {
    reads = this->source.region();
    writes = this->target.region();
  }

private:
  void begin() override {
    task.emplace(algorithm(team(), source.moved(reads.distance), target.moved(writes.distance)));
  }

  Buffer source, target;
  Algorithm algorithm;
};

/// It works on a copy of its input, since the program may go on to use that.
template <class Algorithm>
class Combination final : public Collective {
public:
  Combination(Communicator &comm, const Buffer &original, Buffer result, const Reduction &reduction,
              Algorithm algorithm)
      : Collective(comm), input(original), result(std::move(result)), reduction(reduction),
        algorithm(algorithm) {
    input.buffer().copyFrom(original);
    writes = this->result.region();
    bytes = original.size();
    deferral.merges = bytes <= Bundles::longestPart;
  }

private:
  void begin() override {
    task.emplace(algorithm(team(), input.buffer(), result.moved(writes.distance), reduction));
  }

  Workspace input;
  Buffer result;
  Reduction reduction;
  Algorithm algorithm;
};

/// Null where the collective is to block.
Communicator *forMovement(HPCM_Comm handle) {
  Communicator &comm = communicators[handle];
  return overlapsCalls() && !comm.local ? &comm : nullptr;
}

template <class Algorithm>
DeferredCall *movement(Communicator &comm, Buffer source, Buffer target, Algorithm algorithm) {
  return new Movement(comm, std::move(source), std::move(target), algorithm);
}

/// One buffer for the blocks of all ranks.
Buffer whole(const Communicator &comm, const Single &block) {
  const Buffer first = block.checked();
  return first.slice(0, first.count() * comm.size());
}

Blocks split(const Team &team, const Buffer &all) {
  const std::size_t count = all.count() / team.size();
  Blocks blocks;
  blocks.reserve(team.size());
  for (int rank = 0; rank < team.size(); ++rank)
    blocks.push_back(all.slice(rank * count, count));
  return blocks;
}

std::optional<Buffer> unless(bool inPlace, const Buffer &buffer) {
  return inPlace ? std::nullopt : std::optional(buffer);
}

DeferredCall *broadcasting(Single data, int root, HPCM_Comm handle) {
  Communicator *comm = forMovement(handle);
  if (!comm)
    return nullptr;
  const bool isRoot = checkRoot(*comm, root);
  return movement(*comm, isRoot ? data.checked() : Buffer(), isRoot ? Buffer() : data.checked(),
                  [=](const Team &team, const Buffer &source, const Buffer &target) {
                    return broadcast(team, isRoot ? source : target, root);
                  });
}

DeferredCall *gathering(Single from, Single to, int root, HPCM_Comm handle) {
  Communicator *comm = forMovement(handle);
  if (!comm)
    return nullptr;
  const bool isRoot = checkRoot(*comm, root);
  const bool inPlace = isRoot && from.start == HPCM_IN_PLACE;
  return movement(*comm, inPlace ? Buffer() : from.checked(), isRoot ? whole(*comm, to) : Buffer(),
                  [=](const Team &team, const Buffer &source, const Buffer &target) {
                    return gather(team, unless(inPlace, source),
                                  isRoot ? split(team, target) : Blocks(), root, Sizes::Equal);
                  });
}

DeferredCall *scattering(Single from, Single to, int root, HPCM_Comm handle) {
  Communicator *comm = forMovement(handle);
  if (!comm)
    return nullptr;
  const bool isRoot = checkRoot(*comm, root);
  const bool inPlace = isRoot && to.start == HPCM_IN_PLACE;
  return movement(*comm, isRoot ? whole(*comm, from) : Buffer(), inPlace ? Buffer() : to.checked(),
                  [=](const Team &team, const Buffer &source, const Buffer &target) {
                    return scatter(team, isRoot ? split(team, source) : Blocks(),
                                   unless(inPlace, target), root, Sizes::Equal);
                  });
}

DeferredCall *gatheringToAll(Single from, Single to, HPCM_Comm handle) {
  Communicator *comm = forMovement(handle);
  if (!comm)
    return nullptr;
  const bool inPlace = from.start == HPCM_IN_PLACE;
  return movement(*comm, inPlace ? Buffer() : from.checked(), whole(*comm, to),
                  [=](const Team &team, const Buffer &source, const Buffer &target) {
                    return allgather(team, unless(inPlace, source), split(team, target));
                  });
}

DeferredCall *transposing(Single from, Single to, HPCM_Comm handle) {
  Communicator *comm = forMovement(handle);
  // In place, it holds a copy of all the data.
  if (!comm || from.start == HPCM_IN_PLACE)
    return nullptr;
  return movement(*comm, whole(*comm, from), whole(*comm, to),
                  [](const Team &team, const Buffer &source, const Buffer &target) {
                    return alltoall(team, split(team, source), split(team, target));
                  });
}

struct Operands {
  const void *sendbuf;
  void *recvbuf;
  int count;
  HPCM_Datatype datatype;
  HPCM_Op op;
  HPCM_Comm comm;
};

/// Finishes the calls that write the input, which is to be copied at once.
void awaitInput(const Operands &operands) {
  if (!mayDefer() || !hpcm::optimize::hasDeferred())
    return;
  hpcm::optimize::Region input;
  {
    const RuntimeLock lock;
    if (const Datatype *type = datatypes.find(operands.datatype); type && operands.count > 0)
      input = Buffer(operands.sendbuf == HPCM_IN_PLACE ? operands.recvbuf : operands.sendbuf,
                     operands.count, *type)
                  .region();
  }
  hpcm::optimize::finishClashes(input, {});
}

/// Whether reductions have lately come several to a pair. Deferring a lone one merges nothing.
bool expectsCompany() {
  constexpr int patience = 4;
  static thread_local unsigned lastPair = 0;
  static thread_local int hope = 0;
  const unsigned pair = hpcm::optimize::pairsBegun;
  hope = std::exchange(lastPair, pair) == pair ? patience : std::max(hope - 1, 0);
  return hope > 0;
}

/// `hasResult(comm)` says whether this rank gets one.
template <class HasResult, class Algorithm>
DeferredCall *combining(const Operands &operands, HasResult hasResult, Algorithm algorithm) {
  Communicator &comm = communicators[operands.comm];
  const bool overlaps = overlapsCalls();
  if (comm.local || (!overlaps && (comm.size() == 1 || !expectsCompany())))
    return nullptr;
  const auto bufferAt = [&](const void *start) {
    return Buffer::fromArguments(start, operands.count, operands.datatype);
  };
  const Buffer input =
      bufferAt(operands.sendbuf == HPCM_IN_PLACE ? operands.recvbuf : operands.sendbuf);
  const Reduction reduction(operands.op, operands.datatype);
  // The copy of the input is on the host, where the arithmetic would then be too.
  const std::size_t longest =
      overlaps && !input.onDevice() ? hpcm::optimize::mostDeferredBytes / 2 : Bundles::longestPart;
  if (!reduction.predefined() || input.size() > longest)
    return nullptr;
  return new Combination(comm, input, hasResult(comm) ? bufferAt(operands.recvbuf) : Buffer(),
                         reduction, algorithm);
}

bool always(const Communicator &) { return true; }

DeferredCall *reducing(const Operands &operands, int root) {
  // Only its root waits, so there are no turns on a core to save.
  if (!overlapsCalls())
    return nullptr;
  const auto isRoot = [&](const Communicator &comm) {
    if (!checkRoot(comm, root) && operands.sendbuf == HPCM_IN_PLACE)
      fail(HPCM_ERR_BUFFER, "only the root may pass HPCM_IN_PLACE");
    return root == comm.rank;
  };
  return combining(
      operands, isRoot,
      [=](const Team &team, const Buffer &input, const Buffer &result, const Reduction &reduction) {
        return reduce(team, input, result, reduction, root);
      });
}

DeferredCall *scanning(const Operands &operands, Prefix prefix) {
  return combining(
      operands,
      [&](const Communicator &comm) { return prefix == Prefix::Inclusive || comm.rank > 0; },
      [=](const Team &team, const Buffer &input, const Buffer &result, const Reduction &reduction) {
        return scan(team, input, result, reduction, prefix);
      });
}

} // namespace

int HPCM_Bcast_deferred(void *buffer, int count, HPCM_Datatype datatype, int root, HPCM_Comm comm) {
  return deferOr(
      __func__, [&] { return broadcasting({buffer, count, datatype}, root, comm); },
      [&] { return HPCM_Bcast(buffer, count, datatype, root, comm); });
}

int HPCM_Gather_deferred(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                         int recvcount, HPCM_Datatype recvtype, int root, HPCM_Comm comm) {
  return deferOr(
      __func__,
      [&] {
        return gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root,
                         comm);
      },
      [&] {
        return HPCM_Gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
      });
}

int HPCM_Scatter_deferred(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                          int recvcount, HPCM_Datatype recvtype, int root, HPCM_Comm comm) {
  return deferOr(
      __func__,
      [&] {
        return scattering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root,
                          comm);
      },
      [&] {
        return HPCM_Scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
      });
}

int HPCM_Allgather_deferred(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                            void *recvbuf, int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm) {
  return deferOr(
      __func__,
      [&] {
        return gatheringToAll({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, comm);
      },
      [&] {
        return HPCM_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
      });
}

int HPCM_Alltoall_deferred(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                           void *recvbuf, int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm) {
  return deferOr(
      __func__,
      [&] {
        return transposing({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, comm);
      },
      [&] {
        return HPCM_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
      });
}

int HPCM_Reduce_deferred(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype,
                         HPCM_Op op, int root, HPCM_Comm comm) {
  const Operands operands{sendbuf, recvbuf, count, datatype, op, comm};
  awaitInput(operands);
  return deferOr(
      __func__, [&] { return reducing(operands, root); },
      [&] { return HPCM_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm); });
}

int HPCM_Allreduce_deferred(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype,
                            HPCM_Op op, HPCM_Comm comm) {
  const Operands operands{sendbuf, recvbuf, count, datatype, op, comm};
  awaitInput(operands);
  return deferOr(
      __func__, [&] { return combining(operands, always, allreduce); },
      [&] { return HPCM_Allreduce(sendbuf, recvbuf, count, datatype, op, comm); });
}

int HPCM_Scan_deferred(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype,
                       HPCM_Op op, HPCM_Comm comm) {
  const Operands operands{sendbuf, recvbuf, count, datatype, op, comm};
  awaitInput(operands);
  return deferOr(
      __func__, [&] { return scanning(operands, Prefix::Inclusive); },
      [&] { return HPCM_Scan(sendbuf, recvbuf, count, datatype, op, comm); });
}

int HPCM_Exscan_deferred(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype,
                         HPCM_Op op, HPCM_Comm comm) {
  const Operands operands{sendbuf, recvbuf, count, datatype, op, comm};
  awaitInput(operands);
  return deferOr(
      __func__, [&] { return scanning(operands, Prefix::Exclusive); },
      [&] { return HPCM_Exscan(sendbuf, recvbuf, count, datatype, op, comm); });
}
