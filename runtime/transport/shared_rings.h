// Messages within a host, through rings with one writer and one reader. UCX's queue has many
// writers, and the cache lines that they share about double a short message's latency.
#ifndef HPCM_TRANSPORT_SHARED_RINGS_H
#define HPCM_TRANSPORT_SHARED_RINGS_H

#include "transport/handover.h"
#include "transport/message.h"

#include <vector>

namespace hpcm::transport {

class PieceListener {
public:
  /// `bytes` lasts only until this returns. `lane` is empty unless they lie in it.
  virtual void pieceArrived(Handover &handover, Handover::Claim place, const void *bytes,
                            std::span<std::byte> lane) noexcept = 0;

protected:
  ~PieceListener() = default;
};

/// Only ever a short cut: where the memory cannot be had or shared, send() and offer() decline.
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
  };

  SharedRings(int ranks, Listener &listener, PieceListener &pieces);
  SharedRings(const SharedRings &) = delete;
  ~SharedRings();

  const Address &address() const { return own; }
  void setPeer(int peer, const Address &address) { outlets[peer].address = address; }

  /// Copies the message out. Returns false if it is too long, or the peer has no room for it.
  bool send(int peer, const Header &header, const Data &data);
  /// Null if the peer has no room.
  Handover *offer(int peer, const Header &header, const Data &data);
  bool hasRoomForPiece(int peer, const Handover &handover);
  /// Claims the next piece of an accepted offer, and sends it. There must be room. Returns its
  /// size.
  std::size_t sendPiece(int peer, Handover &handover, const Data &data);
  /// Null if the offer did not come through a ring.
  Handover *handoverBehind(Offer *offer) const;
  /// The peer's process if this rank may read and write its memory; otherwise 0.
  int accessibleProcess(int peer);
  /// After giving a peer work: whether it may be asleep, and it falls to this rank to wake it.
  bool mustWake(int peer);

  bool progress();
  void linger() const;
  /// Asks senders to wake this rank. False if it should look once more before it sleeps.
  bool prepareToSleep();

private:
  struct Inbox;
  struct Ring;
  struct Slot;

  /// How far a stream has come. The counts wrap around.
  struct Position {
    std::uint32_t slots = 0;
    std::uint32_t bytes = 0;
    std::uint32_t lanePieces = 0;
  };

  struct Outlet {
    Address address;
    bool tried = false;
    bool accessible = false;
    Inbox *inbox = nullptr;
    Ring *ring = nullptr;
    Position written;
    /// The reader's position when last looked at, which is only when the ring seems full.
    Position read;
  };

  Outlet &outletTo(int peer);
  static void connect(Outlet &outlet);
  /// Whether there is a slot, and `size` bytes in one block beside it.
  static bool hasRoom(Outlet &outlet, std::size_t size);
  static Slot &nextSlot(const Outlet &outlet);
  static std::byte *takeBytes(Outlet &outlet, std::size_t size);
  void publish(Outlet &outlet);
  /// The next message in a ring of the inbox, or null.
  const Slot *waitingIn(std::size_t ring) const;
  void consume(std::size_t ring, const Slot &slot);
  std::size_t ringsInUse() const;

  Listener &listener;
  PieceListener &pieces;
  Address own;
  Inbox *inbox = nullptr;
  std::vector<Position> positions;
  std::vector<Outlet> outlets;
  bool askedToBeWoken = false;
  bool receivedLastTime = false;
};

} // namespace hpcm::transport

#endif
