// Collectives between a rank and its neighbours in a topology.
#include "comm/api/collective_entry.h"
#include "comm/api/layout.h"

using namespace hpcm::comm;

namespace {

const Neighbours &neighboursOf(const Communicator &comm) {
  if (comm.topology.kind == HPCM_UNDEFINED)
    fail(HPCM_ERR_TOPOLOGY, "the communicator has no topology");
  return comm.topology.neighbours;
}

Parcels addressed(const Blocks &blocks, const std::vector<int> &peers) {
  Parcels parcels = toEach(blocks);
  for (Parcel &parcel : parcels)
    parcel.peer = peers[parcel.peer];
  return parcels;
}

Task exchangeWithNeighbours(Communicator &comm, const Blocks &outgoing, const Layout &to) {
  const Neighbours &mine = neighboursOf(comm);
  Parcels incoming = addressed(to.blocks(static_cast<int>(mine.sources.size())), mine.sources);
  // What a rank sends down an axis arrives from above, even where both neighbours are one rank.
  if (comm.topology.kind == HPCM_CART)
    for (std::size_t below = 0; below < incoming.size(); below += 2)
      std::swap(incoming[below], incoming[below + 1]);
  return exchangeOn(comm, addressed(outgoing, mine.destinations), std::move(incoming));
}

auto gathering(Single from, Layout to) {
  return [=](Communicator &comm) {
    const std::size_t copies = neighboursOf(comm).destinations.size();
    return exchangeWithNeighbours(comm, copies == 0 ? Blocks() : Blocks(copies, from.checked()),
                                  to);
  };
}

auto swapping(Layout from, Layout to) {
  return [=](Communicator &comm) {
    return exchangeWithNeighbours(
        comm, from.blocks(static_cast<int>(neighboursOf(comm).destinations.size())), to);
  };
}

} // namespace

int HPCM_Neighbor_allgather(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                            void *recvbuf, int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Ineighbor_allgather(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                             void *recvbuf, int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm,
                             HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Neighbor_allgatherv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                             void *recvbuf, const int recvcounts[], const int displs[],
                             HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}));
}

int HPCM_Ineighbor_allgatherv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                              void *recvbuf, const int recvcounts[], const int displs[],
                              HPCM_Datatype recvtype, HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      gathering({sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}));
}

int HPCM_Neighbor_alltoall(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                           void *recvbuf, int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       swapping({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Ineighbor_alltoall(const void *sendbuf, int sendcount, HPCM_Datatype sendtype,
                            void *recvbuf, int recvcount, HPCM_Datatype recvtype, HPCM_Comm comm,
                            HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         swapping({sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}));
}

int HPCM_Neighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                            HPCM_Datatype sendtype, void *recvbuf, const int recvcounts[],
                            const int rdispls[], HPCM_Datatype recvtype, HPCM_Comm comm) {
  return runCollective(
      __func__, comm,
      swapping({sendbuf, sendcounts, sdispls, sendtype}, {recvbuf, recvcounts, rdispls, recvtype}));
}

int HPCM_Ineighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                             HPCM_Datatype sendtype, void *recvbuf, const int recvcounts[],
                             const int rdispls[], HPCM_Datatype recvtype, HPCM_Comm comm,
                             HPCM_Request *request) {
  return startCollective(
      __func__, comm, request,
      swapping({sendbuf, sendcounts, sdispls, sendtype}, {recvbuf, recvcounts, rdispls, recvtype}));
}

int HPCM_Neighbor_alltoallw(const void *sendbuf, const int sendcounts[], const HPCM_Aint sdispls[],
                            const HPCM_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                            const HPCM_Aint rdispls[], const HPCM_Datatype recvtypes[],
                            HPCM_Comm comm) {
  return runCollective(__func__, comm,
                       swapping({sendbuf, sendcounts, sdispls, sendtypes},
                                {recvbuf, recvcounts, rdispls, recvtypes}));
}

int HPCM_Ineighbor_alltoallw(const void *sendbuf, const int sendcounts[], const HPCM_Aint sdispls[],
                             const HPCM_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                             const HPCM_Aint rdispls[], const HPCM_Datatype recvtypes[],
                             HPCM_Comm comm, HPCM_Request *request) {
  return startCollective(__func__, comm, request,
                         swapping({sendbuf, sendcounts, sdispls, sendtypes},
                                  {recvbuf, recvcounts, rdispls, recvtypes}));
}
