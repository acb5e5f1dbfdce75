// Checks the ranks and tags of point-to-point calls.
#ifndef HPCM_COMM_API_ENVELOPE_H
#define HPCM_COMM_API_ENVELOPE_H

#include "comm/api/entry.h"
#include "comm/transfer.h"

namespace hpcm::comm {

enum class Direction { Send, Receive };

/// What a rank outside the communicator stands for. Throws if it stands for nothing.
int specialRank(const Communicator &comm, int rank, Direction direction);

inline Envelope checkedEnvelope(HPCM_Comm handle, int rank, int tag, Direction direction) {
  const Communicator &comm = communicators[handle];
  if (rank < 0 || rank >= comm.size())
    rank = specialRank(comm, rank, direction);
  if (tag < 0 && !(tag == HPCM_ANY_TAG && direction == Direction::Receive))
    fail(HPCM_ERR_TAG, "the tag %d is negative", tag);
  return {comm, rank, tag};
}

} // namespace hpcm::comm

#endif
