// The collectives that combine data, and their operations.
#include "comm/api/collective_entry.h"
#include "comm/collective/reduction_tree.h"

using namespace hpcm::comm;

namespace {

struct Operands {
  Buffer result() const { return Buffer::fromArguments(recvbuf, count, datatype); }
  Buffer input() const {
    return sendbuf == HPCM_IN_PLACE ? result() : Buffer::fromArguments(sendbuf, count, datatype);
  }
  Reduction reduction() const { return {op, datatype}; }

  const void *sendbuf;
  void *recvbuf;
  int count;
  HPCM_Datatype datatype;
  HPCM_Op op;
};

// Each of these checks its arguments before it makes the Team, which counts as a start.

Task reducingAcross(Communicator &comm, const Operands &operands, Buffer input, Buffer result,
                    std::size_t first) {
  if (operands.sendbuf == HPCM_IN_PLACE)
    fail(HPCM_ERR_BUFFER, "HPCM_IN_PLACE is not allowed on an intercommunicator");
  return reduceAcross(Team(comm), Team(*comm.local), std::move(input), std::move(result), first,
                      operands.reduction());
}

auto reducing(Operands operands, int root) {
  return [=](Communicator &comm) {
    const bool isRoot = checkRoot(comm, root);
    if (root == HPCM_PROC_NULL)
      return exchangeOn(comm, {}, {});
    if (root == HPCM_ROOT)
      return exchangeOn(comm, {}, {{0, operands.result()}});
    if (!isRoot && operands.sendbuf == HPCM_IN_PLACE)
      fail(HPCM_ERR_BUFFER, "only the root may pass HPCM_IN_PLACE");
    Buffer input = operands.input();
    Buffer result = isRoot ? operands.result() : Buffer();
    const Reduction reduction = operands.reduction();
    if (comm.local)
      return contributeToReduction(Team(comm), Team(*comm.local), std::move(input), reduction,
                                   root);
    return reduce(Team(comm), std::move(input), std::move(result), reduction, root);
  };
}

auto reducingToAll(Operands operands) {
  return [=](Communicator &comm) {
    Buffer input = operands.input();
    Buffer result = operands.result();
    const Reduction reduction = operands.reduction();
    if (comm.local)
      return reducingAcross(comm, operands, std::move(input), std::move(result), 0);
    return allreduce(Team(comm), std::move(input), std::move(result), reduction);
  };
}

auto scanning(Operands operands, Prefix prefix) {
  return [=](Communicator &comm) {
    intracommunicator(comm.handle);
    Buffer input = operands.input();
    Buffer result = prefix == Prefix::Exclusive && comm.rank == 0 ? Buffer() : operands.result();
    const Reduction reduction = operands.reduction();
    return scan(Team(comm), std::move(input), std::move(result), reduction, prefix);
  };
}

/// Without `counts`, every rank gets `operands.count` elements.
auto reducingInParts(Operands operands, std::optional<const int *> counts = std::nullopt) {
  return [=](Communicator &comm) mutable {
    const Communicator &home = comm.home();
    const std::vector<int> equal(counts ? 0 : home.size(), operands.count);
    const auto parts = array(counts.value_or(equal.data()), home.size(), "recvcounts");
    std::vector<std::size_t> starts(home.size() + 1);
    for (int rank = 0; rank < home.size(); ++rank)
      starts[rank + 1] = starts[rank] + checkedCount(parts[rank]);
    const std::size_t total = starts.back();
    operands.count = total > 0 ? 1 : 0;
    Buffer input = operands.input().slice(0, total);
    operands.count = parts[home.rank];
    Buffer result = operands.result();
    const Reduction reduction = operands.reduction();
    if (comm.local)
      return reducingAcross(comm, operands, std::move(input), std::move(result), starts[home.rank]);
    return reduceScatter(Team(comm), std::move(input), std::move(result), std::move(starts),
                         reduction);
  };
}

} // namespace

int HPCM_Reduce(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype, HPCM_Op op,
                int root, HPCM_Comm comm) {
  return runCollective(__func__, comm, reducing({sendbuf, recvbuf, count, datatype, op}, root));
}

int HPCM_Ireduce(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype, HPCM_Op op,
                 int root, HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         reducing({sendbuf, recvbuf, count, datatype, op}, root));
}

int HPCM_Allreduce(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype,
                   HPCM_Op op, HPCM_Comm comm) {
  return runCollective(__func__, comm, reducingToAll({sendbuf, recvbuf, count, datatype, op}));
}

int HPCM_Iallreduce(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype,
                    HPCM_Op op, HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         reducingToAll({sendbuf, recvbuf, count, datatype, op}));
}

int HPCM_Scan(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype, HPCM_Op op,
              HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       scanning({sendbuf, recvbuf, count, datatype, op}, Prefix::Inclusive));
}

int HPCM_Iscan(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype, HPCM_Op op,
               HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         scanning({sendbuf, recvbuf, count, datatype, op}, Prefix::Inclusive));
}

int HPCM_Exscan(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype, HPCM_Op op,
                HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       scanning({sendbuf, recvbuf, count, datatype, op}, Prefix::Exclusive));
}

int HPCM_Iexscan(const void *sendbuf, void *recvbuf, int count, HPCM_Datatype datatype, HPCM_Op op,
                 HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         scanning({sendbuf, recvbuf, count, datatype, op}, Prefix::Exclusive));
}

int HPCM_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                        HPCM_Datatype datatype, HPCM_Op op, HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       reducingInParts({sendbuf, recvbuf, 0, datatype, op}, recvcounts));
}

int HPCM_Ireduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                         HPCM_Datatype datatype, HPCM_Op op, HPCM_Comm comm,
                         HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         reducingInParts({sendbuf, recvbuf, 0, datatype, op}, recvcounts));
}

int HPCM_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                              HPCM_Datatype datatype, HPCM_Op op, HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       reducingInParts({sendbuf, recvbuf, recvcount, datatype, op}));
}

int HPCM_Ireduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                               HPCM_Datatype datatype, HPCM_Op op, HPCM_Comm comm,
                               HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         reducingInParts({sendbuf, recvbuf, recvcount, datatype, op}));
}

int HPCM_Reduce_local(const void *inbuf, void *inoutbuf, int count, HPCM_Datatype datatype,
                      HPCM_Op op) {
  return call(__func__, [&] {
    const Buffer left = Buffer::fromArguments(inbuf, count, datatype);
    const Buffer right = Buffer::fromArguments(inoutbuf, count, datatype);
    const Reduction reduction(op, datatype);
    Accumulator sum(right, &right, reduction);
    sum.add(left, true);
    right.copyFrom(sum.value());
  });
}

int HPCM_Op_create(HPCM_User_function *user_fn, int commute, HPCM_Op *op) {
  return call(__func__, [&] {
    const Ref<Op> created(new Op);
    created->function = required(user_fn, "the function");
    created->commutative = commute != 0;
    required(op, "op") = ops.add(created);
  });
}

int HPCM_Op_free(HPCM_Op *op) {
  return call(__func__, [&] { ops.remove(required(op, "op")); });
}

int HPCM_Op_commutative(HPCM_Op op, int *commute) {
  return call(__func__, [&] { required(commute, "commute") = ops[op].commutative; });
}
