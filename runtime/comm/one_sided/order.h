// What an origin asks of a target, in messages on their window's communicator.
#ifndef HPCM_COMM_ONE_SIDED_ORDER_H
#define HPCM_COMM_ONE_SIDED_ORDER_H

#include "comm/transfer.h"

namespace hpcm::comm {

enum class Action {
  Put,
  Get,
  Accumulate,
  CompareAndSwap,
  Flush,
  LockShared,
  LockExclusive,
  LockAll,
  Unlock,
  Stop
};

enum class WindowTag {
  Order,
  /// The runs, then the data, of an order that is too long to hold them.
  Body,
  /// A target answers each origin's orders in the order that they were sent.
  Reply,
  Grant,
  Post,
  Complete,
};

inline Envelope windowEnvelope(const Communicator &comm, int peer, WindowTag tag) {
  return {comm, peer, static_cast<int>(tag)};
}

/// The start of a message. The runs of the target's datatype follow, then the origin's data.
struct Order {
  static constexpr std::size_t longestMessage = 4096;

  std::size_t layoutSize() const { return runs * sizeof(Run); }
  bool holdsBody() const { return sizeof(Order) + layoutSize() + dataSize <= longestMessage; }

  Action action = Action::Flush;
  HPCM_Op op = HPCM_OP_NULL;
  HPCM_Datatype basis = HPCM_DATATYPE_NULL;
  /// Whether the origin wants what the target's buffer held.
  int fetches = 0;
  std::size_t dataSize = 0;

  // The buffer at the target.
  void *address = nullptr;
  std::size_t count = 0;
  std::size_t elementSize = 0;
  std::ptrdiff_t extent = 0;
  Bounds trueBounds{};
  std::size_t runs = 0;
};

} // namespace hpcm::comm

#endif
