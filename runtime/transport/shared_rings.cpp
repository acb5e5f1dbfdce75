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
constexpr std::size_t longestMessage = 1024;
constexpr std::uint32_t slotsInRing = 64;
constexpr std::size_t copiesInRing = 8;
/// Bounds both the memory and the cost of polling. A 3D stencil has 26 neighbours.
constexpr std::size_t ringsInInbox = 32;

std::string fileName(std::uint64_t token) { return "hpcm-" + std::to_string(token); }

void *mapShared(int descriptor, std::size_t size) {
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

} // namespace

// All of these start as the zeros of a new file.
struct alignas(apart) SharedRings::Slot {
  /// One more than the message's position in its ring's stream. Written last.
  std::atomic<std::uint32_t> stamp;
  std::uint16_t size;
  /// For an offer, one more than the index of its copy; otherwise 0.
  std::uint16_t copy;
  Header header;
  std::array<std::byte, longestMessage> data;
};

struct SharedRings::Ring {
  alignas(apart) std::atomic<std::uint32_t> read;
  std::array<Slot, slotsInRing> slots;
  std::array<JointCopy, copiesInRing> copies;
};

struct SharedRings::Inbox {
  alignas(apart) std::atomic<std::uint32_t> ringsClaimed;
  alignas(apart) std::atomic<bool> asleep;
  std::array<Ring, ringsInInbox> rings;
};

SharedRings::SharedRings(int ranks, Listener &listener)
    : listener(listener), positions(ringsInInbox), outlets(ranks) {
  if (getrandom(&own.token, sizeof own.token, 0) != sizeof own.token)
    return;
  own.descriptor = memfd_create(fileName(own.token).c_str(), MFD_CLOEXEC);
  if (own.descriptor >= 0 && ftruncate(own.descriptor, sizeof(Inbox)) == 0)
    inbox = static_cast<Inbox *>(mapShared(own.descriptor, sizeof(Inbox)));
  own.process = inbox ? getpid() : 0;
  own.mapping = reinterpret_cast<std::uintptr_t>(inbox);
  own.mayCopy = JointCopy::isAvailable() ? 1 : 0;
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
  outlet.mayCopy = address.mayCopy != 0 && JointCopy::isPermitted(address.process, address.mapping);
}

SharedRings::Slot *SharedRings::vacantSlot(Outlet &outlet) {
  if (!outlet.ring)
    return nullptr;
  if (outlet.written - outlet.read == slotsInRing)
    outlet.read = outlet.ring->read.load(std::memory_order_acquire);
  if (outlet.written - outlet.read == slotsInRing)
    return nullptr;
  return &outlet.ring->slots[outlet.written % slotsInRing];
}

bool SharedRings::send(int peer, const Header &header, const void *data, std::size_t size) {
  if (size > longestMessage)
    return false;
  Outlet &outlet = outletTo(peer);
  Slot *vacant = vacantSlot(outlet);
  if (!vacant)
    return false;

  Slot &slot = *vacant;
  // The reader polls the first line, so its parts are written together, after the rest.
  const std::size_t inFirstLine = std::min(size, cacheLine - offsetof(Slot, data));
  if (size > inFirstLine)
    std::memcpy(slot.data.data() + inFirstLine, static_cast<const std::byte *>(data) + inFirstLine,
                size - inFirstLine);
  if (size != 0)
    std::memcpy(slot.data.data(), data, inFirstLine);
  slot.size = static_cast<std::uint16_t>(size);
  slot.copy = 0;
  slot.header = header;
  slot.stamp.store(++outlet.written, std::memory_order_release);
  return true;
}

JointCopy *SharedRings::offer(int peer, const Header &header, const void *data, std::size_t size) {
  if (size < JointCopy::shortestMessage)
    return nullptr;
  Outlet &outlet = outletTo(peer);
  Slot *slot = outlet.mayCopy ? vacantSlot(outlet) : nullptr;
  for (std::uint16_t index = 0; slot && index < copiesInRing; ++index) {
    JointCopy &copy = outlet.ring->copies[index];
    if (!copy.offer(header.sender, outlet.address.process, data, size))
      continue;
    slot->copy = index + 1;
    slot->header = header;
    slot->stamp.store(++outlet.written, std::memory_order_release);
    return &copy;
  }
  return nullptr;
}

JointCopy *SharedRings::copyBehind(Offer *offer) const {
  const bool ours = inbox && reinterpret_cast<std::uintptr_t>(offer) - own.mapping < sizeof(Inbox);
  return ours ? reinterpret_cast<JointCopy *>(offer) : nullptr;
}

bool SharedRings::mustWake(int peer) {
  Inbox *theirs = outletTo(peer).inbox;
  if (!theirs)
    return true;
  // Pairs with the fence in prepareToSleep: either we see the flag, or the peer sees our message.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  std::atomic<bool> &asleep = theirs->asleep;
  return asleep.load(std::memory_order_relaxed) && asleep.exchange(false);
}

std::size_t SharedRings::ringsInUse() const {
  return inbox ? std::min<std::size_t>(inbox->ringsClaimed, ringsInInbox) : 0;
}

const SharedRings::Slot *SharedRings::waitingIn(std::size_t ring) const {
  const Slot &slot = inbox->rings[ring].slots[positions[ring] % slotsInRing];
  return slot.stamp.load(std::memory_order_acquire) == positions[ring] + 1 ? &slot : nullptr;
}

bool SharedRings::progress() {
  if (std::exchange(sleeping, false))
    inbox->asleep = false;
  bool received = false;
  // One from each: a look at the slot after it would miss the cache before the caller can reply.
  for (std::size_t ring = 0, count = ringsInUse(); ring < count; ++ring) {
    if (const Slot *slot = waitingIn(ring)) {
      Payload payload{slot->size, slot->data.data()};
      if (slot->copy != 0) {
        JointCopy &copy = inbox->rings[ring].copies[slot->copy - 1];
        payload = {copy.length(), nullptr, reinterpret_cast<Offer *>(&copy)};
      }
      listener.arrived(slot->header, payload);
      inbox->rings[ring].read.store(++positions[ring], std::memory_order_release);
      received = true;
    }
  }
  return received;
}

bool SharedRings::prepareToSleep() {
  if (!inbox)
    return true;
  sleeping = true;
  inbox->asleep = true;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (std::size_t ring = 0, count = ringsInUse(); ring < count; ++ring)
    if (waitingIn(ring))
      return false;
  return true;
}

} // namespace hpcm::transport
