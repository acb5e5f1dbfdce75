// The collective algorithms. Arguments are checked, and are taken by value because a task outlives
// the call that starts it. An absent buffer stands for HPCM_IN_PLACE.
#ifndef HPCM_COMM_COLLECTIVE_COLLECTIVE_H
#define HPCM_COMM_COLLECTIVE_COLLECTIVE_H

#include "comm/collective/team.h"
#include "comm/reduction.h"

namespace hpcm::comm {

/// One buffer for each rank. In a rooted collective, only the root has them.
using Blocks = std::vector<Buffer>;

/// Whether every rank's block has the same size, which all ranks then know.
enum class Sizes { Equal, Varying };

Task barrier(Team team);
Task broadcast(Team team, Buffer data, int root);
/// What broadcast() does with long data between hosts.
Task broadcastInSegments(Team team, Buffer data, int root);

Task gather(Team team, std::optional<Buffer> mine, Blocks blocks, int root, Sizes sizes);
Task scatter(Team team, Blocks blocks, std::optional<Buffer> mine, int root, Sizes sizes);
Task allgather(Team team, std::optional<Buffer> mine, Blocks blocks);
Task alltoall(Team team, std::optional<Blocks> outgoing, Blocks incoming);

// Here `input` may be `result` itself. reduction_tree.h gives the order of the operations.
Task reduce(Team team, Buffer input, Buffer result, Reduction reduction, int root);
Task allreduce(Team team, Buffer input, Buffer result, Reduction reduction);
/// Rank r gets the reduced elements from `starts[r]` up to `starts[r + 1]`.
Task reduceScatter(Team team, Buffer input, Buffer result, std::vector<std::size_t> starts,
                   Reduction reduction);

enum class Prefix { Inclusive, Exclusive };
Task scan(Team team, Buffer input, Buffer result, Reduction reduction, Prefix prefix);

/// A block, and the rank that it goes to or comes from.
struct Parcel {
  int peer;
  Buffer data;
};
using Parcels = std::vector<Parcel>;

/// The first block for rank 0, and so on.
Parcels toEach(const Blocks &blocks);
/// Sends and receives all at once. The parcels between two ranks match in order.
Task exchange(Team team, Parcels outgoing, Parcels incoming);

// On an intercommunicator: `remote` is its team, and `local` that of its local group.
Task barrierAcross(Team remote, Team local);
/// For the group that does not have the root.
Task receiveBroadcast(Team remote, Team local, Buffer data, int root);
Task contributeToReduction(Team remote, Team local, Buffer input, Reduction reduction, int root);
/// `result` gets the part of the other group's reduced data that starts at element `first`.
Task reduceAcross(Team remote, Team local, Buffer input, Buffer result, std::size_t first,
                  Reduction reduction);

/// Waits for every rank's value.
template <class T>
std::vector<T> gatherFromAll(const Team &team, const T &mine) {
  std::vector<T> all(team.size());
  all[team.rank()] = mine;
  Blocks blocks;
  for (T &each : all)
    blocks.push_back(Buffer::ofBytes(&each, sizeof each));
  run(allgather(team, std::nullopt, std::move(blocks)));
  return all;
}

/// Runs `step`. If it throws an Error on any rank, so does this on all, and none is left waiting.
template <class Step>
void together(Communicator &comm, Step step) {
  std::optional<Error> own;
  try {
    step();
  } catch (const Error &error) {
    own = error;
  }
  struct {
    int errorClass;
    int rank;
  } worst{own ? own->errorClass : HPCM_SUCCESS, comm.rank};
  const Buffer verdict(&worst, 1, datatypes[HPCM_2INT]);
  run(allreduce(Team(comm), verdict, verdict, {HPCM_MAXLOC, HPCM_2INT}));
  if (own)
    throw Error(*own);
  if (worst.errorClass != HPCM_SUCCESS)
    fail(worst.errorClass, "the call failed on rank %d", worst.rank);
}

} // namespace hpcm::comm

#endif
