// Short messages and offers within a host, through rings with one writer and one reader. UCX's
// queue has many writers, and the cache lines that they share about double a short message's
// latency.
#ifndef HPCM_TRANSPORT_SHARED_RINGS_H
#define HPCM_TRANSPORT_SHARED_RINGS_H

#include "transport/joint_copy.h"
#include "transport/message.h"

#include <vector>

namespace hpcm::transport {

/// Only ever a short cut: where the memory cannot be had or shared, send() declines.
class SharedRings {
public:
  /// A rank's inbox is a file with no path, so that none is left behind and /dev/shm may be small.
  struct Address {
    std::int32_t process = 0;
    std::int32_t descriptor = -1;
    /// Tells it from the file of a process with the same number in another container.
    std::uint64_t token = 0;
    /// Where the rank has mapped it.
    std::uintptr_t mapping = 0;
    /// Whether the rank can do its part of a joint copy.
    std::uintptr_t mayCopy = 0;
  };

  SharedRings(int ranks, Listener &listener);
  SharedRings(const SharedRings &) = delete;
  ~SharedRings();

  const Address &address() const { return own; }
  void setPeer(int peer, const Address &address) { outlets[peer].address = address; }

  /// Copies the message out. Returns false if it is too long, or the peer has no room for it.
  bool send(int peer, const Header &header, const void *data, std::size_t size);
  /// Offers a long message. Null if there is no room, or the ranks may not copy from each other.
  JointCopy *offer(int peer, const Header &header, const void *data, std::size_t size);
  /// Null if the offer did not come through a ring.
  JointCopy *copyBehind(Offer *offer) const;
  /// After giving a peer work: whether it may be asleep, and it falls to this rank to wake it.
  bool mustWake(int peer);

  bool progress();
  /// Asks senders to wake this rank, until the next progress(). False if a message is waiting.
  bool prepareToSleep();

private:
  struct Inbox;
  struct Ring;
  struct Slot;

  struct Outlet {
    Address address;
    bool tried = false;
    bool mayCopy = false;
    Inbox *inbox = nullptr;
    Ring *ring = nullptr;
    std::uint32_t written = 0;
    /// The reader's position when last looked at, which is only when the ring seems full.
    std::uint32_t read = 0;
  };

  Outlet &outletTo(int peer);
  static void connect(Outlet &outlet);
  /// Null if the ring is full.
  static Slot *vacantSlot(Outlet &outlet);
  /// The next message in a ring of the inbox, or null.
  const Slot *waitingIn(std::size_t ring) const;
  std::size_t ringsInUse() const;

  Listener &listener;
  Address own;
  Inbox *inbox = nullptr;
  std::vector<std::uint32_t> positions;
  std::vector<Outlet> outlets;
  bool sleeping = false;
};

} // namespace hpcm::transport

#endif
