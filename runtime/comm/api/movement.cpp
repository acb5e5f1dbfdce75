// The collectives that move data without combining it.
#include "comm/api/collective_entry.h"

using namespace hpcm::comm;

namespace {

/// The arguments that describe one buffer.
struct Single {
  Buffer checked() const { return Buffer::fromArguments(start, count, type); }
  std::optional<Buffer> unlessInPlace() const {
    return start == HPCM_IN_PLACE ? std::nullopt : std::optional(checked());
  }

  const void *start;
  int count;
  HPCM_Datatype type;
};

/// The arguments that describe a block for each rank: plain, or in the `v` or `w` form.
class Layout {
public:
  Layout(const void *start, int count, HPCM_Datatype type)
      : start(start), count(count), type(type) {}
  Layout(const void *start, const int *counts, const int *displacements, HPCM_Datatype type)
      : sizes(Sizes::Varying), start(start), counts(counts), displacements(displacements),
        type(type) {}
  Layout(const void *start, const int *counts, const int *displacements, const HPCM_Datatype *types)
      : sizes(Sizes::Varying), start(start), counts(counts), displacements(displacements),
        types(types) {}

  bool inPlace() const { return start == HPCM_IN_PLACE; }

  Blocks blocks(const Communicator &comm) const {
    if (sizes == Sizes::Varying) {
      required(counts, "the array of counts");
      required(displacements, "the array of displacements");
    }
    Blocks all;
    all.reserve(comm.size());
    for (int rank = 0; rank < comm.size(); ++rank)
      all.push_back(block(rank));
    return all;
  }

  const Sizes sizes = Sizes::Equal;

private:
  Buffer block(std::ptrdiff_t rank) const {
    if (types)
      return Buffer::fromArguments(start, counts[rank], types[rank], displacements[rank]);
    const int length = counts ? counts[rank] : count;
    const std::ptrdiff_t first = counts ? displacements[rank] : rank * count;
    return Buffer::fromArguments(start, length, type,
                                 length ? first * datatypes[type].extent() : 0);
  }

  const void *start;
  int count = 0;
  const int *counts = nullptr;
  const int *displacements = nullptr;
  HPCM_Datatype type = HPCM_DATATYPE_NULL;
  const HPCM_Datatype *types = nullptr;
};

// Each of these checks its arguments before it makes the Team, which counts as a start.

Task synchronizing(Communicator &comm) { return barrier(Team(comm)); }

auto broadcasting(Single data, int root) {
  return [=](Communicator &comm) {
    checkRoot(comm, root);
    Buffer buffer = data.checked();
    return broadcast(Team(comm), std::move(buffer), root);
  };
}

auto gathering(Single from, Layout to, int root) {
  return [=](Communicator &comm) {
    const bool isRoot = checkRoot(comm, root);
    std::optional<Buffer> mine = isRoot ? from.unlessInPlace() : from.checked();
    Blocks blocks = isRoot ? to.blocks(comm) : Blocks();
    return gather(Team(comm), std::move(mine), std::move(blocks), root, to.sizes);
  };
}

auto scattering(Layout from, Single to, int root) {
  return [=](Communicator &comm) {
    const bool isRoot = checkRoot(comm, root);
    Blocks blocks = isRoot ? from.blocks(comm) : Blocks();
    std::optional<Buffer> mine = isRoot ? to.unlessInPlace() : to.checked();
    return scatter(Team(comm), std::move(blocks), std::move(mine), root, from.sizes);
  };
}

auto gatheringToAll(Single from, Layout to) {
  return [=](Communicator &comm) {
    std::optional<Buffer> mine = from.unlessInPlace();
    Blocks blocks = to.blocks(comm);
    return allgather(Team(comm), std::move(mine), std::move(blocks));
  };
}

auto transposing(Layout from, Layout to) {
  return [=](Communicator &comm) {
    auto outgoing = from.inPlace() ? std::nullopt : std::optional(from.blocks(comm));
    Blocks incoming = to.blocks(comm);
    return alltoall(Team(comm), std::move(outgoing), std::move(incoming));
  };
}

} // namespace

int HPCM_Barrier(HPCM_Comm comm) { return runCollective(__func__, comm, synchronizing); }

int HPCM_Ibarrier(HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(__func__, comm, request, synchronizing);
}

int HPCM_Bcast(void *buffer, int count, HPCM_Datatype datatype, int root, HPCM_Comm comm) {
  return runCollective(__func__, comm, broadcasting({buffer, count, datatype}, root));
}

int HPCM_Ibcast(void *buffer, int count, HPCM_Datatype datatype, int root, HPCM_Comm comm,
                HPCM_Request *request) {
  return startCollective(__func__, comm, request, broadcasting({buffer, count, datatype}, root));
}

int HPCM_Gather(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                int recvcount, HPCM_Datatype recvtype, int root, HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root));
}

int HPCM_Igather(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                 int recvcount, HPCM_Datatype recvtype, int root, HPCM_Comm comm,
                 HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root));
}

int HPCM_Gatherv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], HPCM_Datatype recvtype, int root,
                 HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root));
}

int HPCM_Igatherv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                  const int recvcounts[], const int displs[], HPCM_Datatype recvtype, int root,
                  HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root));
}

int HPCM_Scatter(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                 int recvcount, HPCM_Datatype recvtype, int root, HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      scattering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root));
}

int HPCM_Iscatter(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                  int recvcount, HPCM_Datatype recvtype, int root, HPCM_Comm comm,
                  HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      scattering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root));
}

int HPCM_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                  HPCM_Datatype sendtype, void *recvbuf, int recvcount, HPCM_Datatype recvtype,
                  int root, HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      scattering({sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root));
}

int HPCM_Iscatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                   HPCM_Datatype sendtype, void *recvbuf, int recvcount, HPCM_Datatype recvtype,
                   int root, HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      scattering({sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root));
}

int HPCM_Allgather(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                   int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      gatheringToAll({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Iallgather(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                    int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      gatheringToAll({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Allgatherv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                    const int recvcounts[], const int displs[], HPCM_Datatype recvtype,
                    HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      gatheringToAll({sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}));
}

int HPCM_Iallgatherv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                     const int recvcounts[], const int displs[], HPCM_Datatype recvtype,
                     HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      gatheringToAll({sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}));
}

int HPCM_Alltoall(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                  int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       transposing({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Ialltoall(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, void *recvbuf,
                   int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      transposing({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   HPCM_Datatype sendtype, void *recvbuf, const int recvcounts[],
                   const int rdispls[], HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       transposing({sendbuf, sendcounts, sdispls, sendtype},
                                   {recvbuf, recvcounts, rdispls, recvtype}));
}

int HPCM_Ialltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                    HPCM_Datatype sendtype, void *recvbuf, const int recvcounts[],
                    const int rdispls[], HPCM_Datatype recvtype, HPCM_Comm comm,
                    HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         transposing({sendbuf, sendcounts, sdispls, sendtype},
                                     {recvbuf, recvcounts, rdispls, recvtype}));
}

int HPCM_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   const HPCM_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                   const int rdispls[], const HPCM_Datatype recvtypes[], HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       transposing({sendbuf, sendcounts, sdispls, sendtypes},
                                   {recvbuf, recvcounts, rdispls, recvtypes}));
}

int HPCM_Ialltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                    const HPCM_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                    const int rdispls[], const HPCM_Datatype recvtypes[], HPCM_Comm comm,
                    HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         transposing({sendbuf, sendcounts, sdispls, sendtypes},
                                     {recvbuf, recvcounts, rdispls, recvtypes}));
}
