#include "transport/shared_rings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <string_view>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>
#include <utility>

namespace hpcm::transport {
namespace {

constexpr std::size_t cacheLine = 64;
/// Processors fetch lines in pairs, so what different ranks write is kept this far apart.
constexpr std::size_t apart = 2 * cacheLine;
constexpr std::uint32_t slotsInRing = 256;
constexpr std::uint32_t bytesInRing = 128 * 1024;
constexpr std::size_t longestMessage = bytesInRing / 4;
constexpr std::size_t longestPiece = 16 * 1024;
/// A copy to or from a device costs microseconds whatever its size, so these pieces are longer.
constexpr std::size_t longestLanePiece = 256 * 1024;
constexpr std::uint32_t piecesInLane = 4;
constexpr std::size_t handoversInRing = 64;
/// Bounds both the memory and the cost of polling. A 3D stencil has 26 neighbours.
constexpr std::size_t ringsInInbox = 32;

std::string fileName(std::uint64_t token) { return "hpcm-" + std::to_string(token); }

void *mapShared(int descriptor, std::size_t size) {
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

/// Where a block of `size` bytes starts, if the last ended at `end`. None straddles the ring's end.
std::uint32_t blockAfter(std::uint32_t end, std::size_t size) {
  const std::uint32_t start = (end + apart - 1) & ~static_cast<std::uint32_t>(apart - 1);
  const std::uint32_t rest = bytesInRing - start % bytesInRing;
  return size <= rest ? start : start + rest;
}

} // namespace

// All of these start as the zeros of a new file.
struct alignas(cacheLine) SharedRings::Slot {
  enum class Form : std::uint8_t {
    /// A message whose data is in the slot.
    Short,
    /// A message whose data is the ring's next block.
    Long,
    Offer,
    /// Part of an offer's data, in the ring's next block. The slot holds its offset and size.
    Piece,
    /// The same, in the lane's next place.
    LanePiece,
  };

  /// One more than the slot's position in its ring's stream. Written last.
  std::atomic<std::uint32_t> stamp;
  std::uint16_t size;
  Form form;
  std::uint8_t handover;
  Header header;
  std::array<std::byte, 40> data;
};

struct SharedRings::Ring {
  alignas(apart) std::atomic<std::uint32_t> slotsRead;
  std::atomic<std::uint32_t> bytesRead;
  std::atomic<std::uint32_t> lanePiecesRead;
  alignas(apart) std::array<Slot, slotsInRing> slots;
  std::array<Handover, handoversInRing> handovers;
  std::array<std::byte, bytesInRing> bytes;
};

struct SharedRings::Inbox {
  alignas(apart) std::atomic<std::uint32_t> ringsClaimed;
  alignas(apart) std::atomic<bool> asleep;
  std::array<Ring, ringsInInbox> rings;
  /// One for each ring. Most programs never touch them, and so they take no memory.
  alignas(
      4096) std::array<std::array<std::byte, piecesInLane * longestLanePiece>, ringsInInbox> lanes;
};

SharedRings::SharedRings(int ranks, Listener &listener, PieceListener &pieces)
    : listener(listener), pieces(pieces), positions(ringsInInbox), outlets(ranks) {
  if (getrandom(&own.token, sizeof own.token, 0) != sizeof own.token)
    return;
  own.descriptor = memfd_create(fileName(own.token).c_str(), MFD_CLOEXEC);
  if (own.descriptor >= 0 && ftruncate(own.descriptor, sizeof(Inbox)) == 0)
    inbox = static_cast<Inbox *>(mapShared(own.descriptor, sizeof(Inbox)));
  own.process = inbox ? getpid() : 0;
  own.mapping = reinterpret_cast<std::uintptr_t>(inbox);
}

SharedRings::~SharedRings() {
  for (const Outlet &outlet : outlets)
    if (outlet.inbox)
      munmap(outlet.inbox, sizeof(Inbox));
  if (inbox)
    munmap(inbox, sizeof(Inbox));
  if (own.descriptor >= 0)
    close(own.descriptor);
}

SharedRings::Outlet &SharedRings::outletTo(int peer) {
  Outlet &outlet = outlets[peer];
  if (!outlet.tried && outlet.address.process != 0)
    connect(outlet);
  return outlet;
}

void SharedRings::connect(Outlet &outlet) {
  outlet.tried = true;
  const Address &address = outlet.address;
  const std::string path =
      "/proc/" + std::to_string(address.process) + "/fd/" + std::to_string(address.descriptor);
  std::array<char, 128> target{};
  if (readlink(path.c_str(), target.data(), target.size() - 1) < 0 ||
      !std::string_view(target.data()).starts_with("/memfd:" + fileName(address.token)))
    return;
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0)
    return;
  outlet.inbox = static_cast<Inbox *>(mapShared(descriptor, sizeof(Inbox)));
  close(descriptor);
  if (!outlet.inbox)
    return;
  if (const std::uint32_t index = outlet.inbox->ringsClaimed++; index < ringsInInbox)
    outlet.ring = &outlet.inbox->rings[index];
  std::byte probe{};
  outlet.accessible = readProcess(address.process, address.mapping, &probe, 1) &&
                      writeProcess(address.process, &probe, address.mapping, 0);
}

bool SharedRings::hasRoom(Outlet &outlet, std::size_t size) {
  if (!outlet.ring)
    return false;
  const std::uint32_t end =
      size == 0 ? outlet.written.bytes : blockAfter(outlet.written.bytes, size) + size;
  const auto fits = [&] {
    return outlet.written.slots - outlet.read.slots < slotsInRing &&
           end - outlet.read.bytes <= bytesInRing;
  };
  if (fits())
    return true;
  outlet.read = {outlet.ring->slotsRead.load(std::memory_order_acquire),
                 outlet.ring->bytesRead.load(std::memory_order_acquire), outlet.read.lanePieces};
  return fits();
}

SharedRings::Slot &SharedRings::nextSlot(const Outlet &outlet) {
  return outlet.ring->slots[outlet.written.slots % slotsInRing];
}

std::byte *SharedRings::takeBytes(Outlet &outlet, std::size_t size) {
  const std::uint32_t start = blockAfter(outlet.written.bytes, size);
  outlet.written.bytes = start + size;
  return &outlet.ring->bytes[start % bytesInRing];
}

void SharedRings::publish(Outlet &outlet) {
  receivedLastTime = false;
  Slot &slot = nextSlot(outlet);
  slot.stamp.store(++outlet.written.slots, std::memory_order_release);
}

bool SharedRings::send(int peer, const Header &header, const Data &data) {
  const bool isShort = data.size <= sizeof Slot::data;
  Outlet &outlet = outletTo(peer);
  if (data.size > longestMessage || !hasRoom(outlet, isShort ? 0 : data.size))
    return false;
  // The reader polls the slot, so its parts are written together, after the rest.
  Slot &slot = nextSlot(outlet);
  data.pack(0, isShort ? slot.data.data() : takeBytes(outlet, data.size), data.size);
  slot.size = static_cast<std::uint16_t>(data.size);
  slot.form = isShort ? Slot::Form::Short : Slot::Form::Long;
  slot.header = header;
  publish(outlet);
  return true;
}

Handover *SharedRings::offer(int peer, const Header &header, const Data &data) {
  Outlet &outlet = outletTo(peer);
  if (!hasRoom(outlet, 0))
    return nullptr;
  for (std::size_t index = 0; index < handoversInRing; ++index) {
    Handover &handover = outlet.ring->handovers[index];
    if (!handover.offer(header.sender, data))
      continue;
    Slot &slot = nextSlot(outlet);
    slot.form = Slot::Form::Offer;
    slot.handover = static_cast<std::uint8_t>(index);
    slot.header = header;
    publish(outlet);
    return &handover;
  }
  return nullptr;
}

bool SharedRings::hasRoomForPiece(int peer, const Handover &handover) {
  Outlet &outlet = outlets[peer];
  if (!handover.goesThroughLane())
    return hasRoom(outlet, longestPiece);
  outlet.read.lanePieces = outlet.ring->lanePiecesRead.load(std::memory_order_acquire);
  return outlet.written.lanePieces - outlet.read.lanePieces < piecesInLane && hasRoom(outlet, 0);
}

std::size_t SharedRings::sendPiece(int peer, Handover &handover, const Data &data) {
  // The receiver starts when the first piece is in, so a shorter message has shorter ones.
  const std::size_t usual = data.size > 8 * longestPiece ? longestPiece : longestPiece / 2;
  const Handover::Claim piece =
      handover.claim(handover.goesThroughLane() ? longestLanePiece : usual);
  if (piece.size == 0)
    return 0;
  Outlet &outlet = outlets[peer];
  Slot &slot = nextSlot(outlet);
  if (handover.goesThroughLane()) {
    auto &lane = outlet.inbox->lanes[outlet.ring - outlet.inbox->rings.data()];
    if (data.device)
      data.device->willUse(lane);
    data.pack(piece.offset, &lane[outlet.written.lanePieces++ % piecesInLane * longestLanePiece],
              piece.size);
    slot.form = Slot::Form::LanePiece;
  } else {
    data.pack(piece.offset, takeBytes(outlet, piece.size), piece.size);
    slot.size = static_cast<std::uint16_t>(piece.size);
    slot.form = Slot::Form::Piece;
  }
  slot.handover = static_cast<std::uint8_t>(&handover - outlet.ring->handovers.data());
  std::memcpy(slot.data.data(), &piece, sizeof piece);
  publish(outlet);
  return piece.size;
}

Handover *SharedRings::handoverBehind(Offer *offer) const {
  const bool ours = inbox && reinterpret_cast<std::uintptr_t>(offer) - own.mapping < sizeof(Inbox);
  return ours ? reinterpret_cast<Handover *>(offer) : nullptr;
}

int SharedRings::accessibleProcess(int peer) {
  const Outlet &outlet = outletTo(peer);
  return outlet.accessible ? outlet.address.process : 0;
}

bool SharedRings::mustWake(int peer) {
  Inbox *theirs = outletTo(peer).inbox;
  // A fence here would halve the message rate: prepareToSleep makes up for its absence.
  return !theirs ||
         (theirs->asleep.load(std::memory_order_relaxed) && theirs->asleep.exchange(false));
}

std::size_t SharedRings::ringsInUse() const {
  return inbox ? std::min<std::size_t>(inbox->ringsClaimed, ringsInInbox) : 0;
}

const SharedRings::Slot *SharedRings::waitingIn(std::size_t ring) const {
  const std::uint32_t position = positions[ring].slots;
  const Slot &slot = inbox->rings[ring].slots[position % slotsInRing];
  return slot.stamp.load(std::memory_order_acquire) == position + 1 ? &slot : nullptr;
}

void SharedRings::consume(std::size_t index, const Slot &slot) {
  Ring &ring = inbox->rings[index];
  Position &position = positions[index];
  const auto nextBlock = [&] {
    const std::uint32_t start = blockAfter(position.bytes, slot.size);
    position.bytes = start + slot.size;
    return &ring.bytes[start % bytesInRing];
  };
  const auto placeOfPiece = [&] {
    Handover::Claim place;
    std::memcpy(static_cast<void *>(&place), slot.data.data(), sizeof place);
    return place;
  };
  switch (slot.form) {
  case Slot::Form::Short:
    listener.arrived(slot.header, {slot.size, slot.data.data()});
    break;
  case Slot::Form::Long:
    listener.arrived(slot.header, {slot.size, nextBlock()});
    break;
  case Slot::Form::Offer: {
    Handover &handover = ring.handovers[slot.handover];
    listener.arrived(slot.header, {handover.size(), nullptr, reinterpret_cast<Offer *>(&handover)});
    break;
  }
  case Slot::Form::Piece:
    pieces.pieceArrived(ring.handovers[slot.handover], placeOfPiece(), nextBlock(), {});
    break;
  case Slot::Form::LanePiece: {
    auto &lane = inbox->lanes[index];
    pieces.pieceArrived(ring.handovers[slot.handover], placeOfPiece(),
                        &lane[position.lanePieces % piecesInLane * longestLanePiece], lane);
    ring.lanePiecesRead.store(++position.lanePieces, std::memory_order_release);
    break;
  }
  }
  ring.bytesRead.store(position.bytes, std::memory_order_release);
  ring.slotsRead.store(++position.slots, std::memory_order_release);
}

bool SharedRings::progress() {
  // At first one from each: a look at the slot after it would miss the cache before the caller can
  // reply. A caller that comes straight back is probably taking in a burst.
  const int most = receivedLastTime ? 16 : 1;
  bool received = false;
  for (std::size_t ring = 0, count = ringsInUse(); ring < count; ++ring) {
    for (int taken = 0; taken < most; ++taken) {
      const Slot *slot = waitingIn(ring);
      if (!slot)
        break;
      // Between pieces this rank has its own to send.
      const bool isPiece = slot->form >= Slot::Form::Piece;
      consume(ring, *slot);
      received = true;
      if (isPiece)
        break;
    }
  }
  receivedLastTime = received;
  if (received && std::exchange(askedToBeWoken, false))
    inbox->asleep = false;
  return received;
}

void SharedRings::linger() const {
  constexpr std::size_t mostLooks = 128;
  const std::size_t count = ringsInUse();
  for (std::size_t looks = 0; count != 0 && looks < mostLooks; looks += count)
    for (std::size_t ring = 0; ring < count; ++ring)
      if (waitingIn(ring))
        return;
}

bool SharedRings::prepareToSleep() {
  if (!inbox)
    return true;
  // A sender that has just missed the flag may have a message that is not yet visible here. It is
  // after the caller's next round; and if it were not, no sleep lasts more than some milliseconds.
  askedToBeWoken = true;
  if (!inbox->asleep.exchange(true))
    return false;
  for (std::size_t ring = 0, count = ringsInUse(); ring < count; ++ring)
    if (waitingIn(ring))
      return false;
  return true;
}

} // namespace hpcm::transport
