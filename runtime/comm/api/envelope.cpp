#include "comm/api/envelope.h"

namespace hpcm::comm {

int specialRank(const Communicator &comm, int rank, Direction direction) {
  if (rank == -1) {
    const Settings::MinusOne meaning = process().settings.rankMinusOne;
    if (meaning == Settings::MinusOne::Error)
      fail(HPCM_ERR_RANK,
           "rank -1 means nobody in MPICH and anybody in Open MPI; write HPCM_PROC_NULL or "
           "HPCM_ANY_SOURCE, or run with HPCM_RANK_MINUS_ONE=nobody or =anybody");
    rank = meaning == Settings::MinusOne::Nobody ? HPCM_PROC_NULL : HPCM_ANY_SOURCE;
  }
  if (rank == HPCM_ANY_SOURCE && direction == Direction::Send)
    fail(HPCM_ERR_RANK, "the destination of a send cannot be any rank");
  if (rank != HPCM_PROC_NULL && rank != HPCM_ANY_SOURCE)
    fail(HPCM_ERR_RANK, "there is no rank %d in a communicator of size %d", rank, comm.size());
  return rank;
}

} // namespace hpcm::comm
