// The collectives that move data without combining it.
#include "comm/api/collective_entry.h"
#include "comm/api/layout.h"

using namespace hpcm::comm;

namespace {

/// What this rank gives or takes in a gather or scatter on an intercommunicator.
Parcels partAcross(Single single, int root) {
  return root < 0 ? Parcels() : Parcels{{root, single.checked()}};
}

Parcels rootsPartAcross(const Communicator &comm, const Layout &layout, int root) {
  return root == HPCM_ROOT ? toEach(layout.blocks(comm.size())) : Parcels();
}

// Each of these checks its arguments before it makes the Team, which counts as a start.

Task synchronizing(Communicator &comm) {
  return comm.local ? barrierAcross(Team(comm), Team(*comm.local)) : barrier(Team(comm));
}

auto broadcasting(Single data, int root) {
  return [=](Communicator &comm) {
    checkRoot(comm, root);
    if (root == HPCM_PROC_NULL)
      return exchangeOn(comm, {}, {});
    Buffer buffer = data.checked();
    if (root == HPCM_ROOT)
      return exchangeOn(comm, {{0, buffer}}, {});
    if (comm.local)
      return receiveBroadcast(Team(comm), Team(*comm.local), std::move(buffer), root);
    return broadcast(Team(comm), std::move(buffer), root);
  };
}

auto gathering(Single from, Layout to, int root) {
  return [=](Communicator &comm) {
    const bool isRoot = checkRoot(comm, root);
    if (comm.local)
      return exchangeOn(comm, partAcross(from, root), rootsPartAcross(comm, to, root));
    std::optional<Buffer> mine = isRoot ? from.unlessInPlace() : from.checked();
    Blocks blocks = isRoot ? to.blocks(comm.size()) : Blocks();
    return gather(Team(comm), std::move(mine), std::move(blocks), root, to.sizes);
  };
}

auto scattering(Layout from, Single to, int root) {
  return [=](Communicator &comm) {
    const bool isRoot = checkRoot(comm, root);
    if (comm.local)
      return exchangeOn(comm, rootsPartAcross(comm, from, root), partAcross(to, root));
    Blocks blocks = isRoot ? from.blocks(comm.size()) : Blocks();
    std::optional<Buffer> mine = isRoot ? to.unlessInPlace() : to.checked();
    return scatter(Team(comm), std::move(blocks), std::move(mine), root, from.sizes);
  };
}

auto gatheringToAll(Single from, Layout to) {
  return [=](Communicator &comm) {
    if (comm.local)
      return exchangeOn(comm, toEach(Blocks(comm.size(), from.checked())),
                        toEach(to.blocks(comm.size())));
    std::optional<Buffer> mine = from.unlessInPlace();
    Blocks blocks = to.blocks(comm.size());
    return allgather(Team(comm), std::move(mine), std::move(blocks));
  };
}

auto transposing(Layout from, Layout to) {
  return [=](Communicator &comm) {
    if (comm.local)
      return exchangeOn(comm, toEach(from.blocks(comm.size())), toEach(to.blocks(comm.size())));
    auto outgoing = from.inPlace() ? std::nullopt : std::optional(from.blocks(comm.size()));
    Blocks incoming = to.blocks(comm.size());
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
