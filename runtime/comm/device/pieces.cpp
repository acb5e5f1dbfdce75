#include "comm/device/pieces.h"

#include "comm/process.h"

#include <cstring>

namespace hpcm::comm {
namespace {

using Route = DevicePaths::Route;

constexpr std::size_t chunkBytes = 256 << 10;
constexpr std::size_t mostChunks = 64;

/// Pinning is slow and takes memory from the whole host, so chunks are kept, and are few.
class ChunkPool {
public:
  bool hasPair() const { return unused.size() >= 2 || made + 2 <= mostChunks; }
  std::byte *take() {
    if (unused.empty()) {
      unused.push_back(new (std::align_val_t(64 << 10)) std::byte[chunkBytes]);
      ++made;
    }
    std::byte *chunk = unused.back();
    unused.pop_back();
    deviceMemory->pin(chunk, chunkBytes);
    return chunk;
  }
  void giveBack(std::byte *chunk) { unused.push_back(chunk); }

private:
  std::vector<std::byte *> unused;
  std::size_t made = 0;
};

ChunkPool &pool() {
  // Never destroyed, like the process.
  static auto &chunks = *new ChunkPool;
  return chunks;
}

const char *stepOf(Direction direction) {
  return direction == Direction::pack ? "sends by" : "receives by";
}

} // namespace

DevicePieces::DevicePieces(Buffer buffer, std::size_t size, const Call &origin)
    : side(std::move(buffer), origin), length(size) {}

DevicePieces::~DevicePieces() {
  for (Slot &slot : slots) {
    await(slot);
    if (slot.bytes)
      pool().giveBack(slot.bytes);
  }
}

void DevicePieces::log(Direction direction, const char *path) {
  if (std::exchange(logged, path) != path)
    logPath(side.origin, stepOf(direction), path, length);
}

transport::Data DevicePieces::forTransport(Direction direction, int peer, bool mayUseNetwork) {
  const Process &self = process();
  const DeviceMemory::Vendor vendor = deviceMemory->vendor();
  const bool isWanted =
      devicePaths().route == Route::Network ||
      (devicePaths().route == Route::Auto && vendor != DeviceMemory::Vendor::none &&
       self.hostOf[peer] != self.hostOf[self.rank()]);
  if (!mayUseNetwork || !isWanted || !side.fixedBlock() || length > side.buffer.size() ||
      !self.transport->carries(vendor))
    return transport::Data(*this);
  side.noteUse(0, length);
  log(direction, "network");
  return {deviceMemory->forNetwork(side.fixedBlock()), length, vendor};
}

bool DevicePieces::describe(Passport &passport) noexcept {
  if (!devicePaths().allows(Route::Ipc) || !side.fixedBlock() ||
      !deviceMemory->describe(side.fixedBlock(), passport))
    return false;
  side.noteUse(0, length);
  return true;
}

bool DevicePieces::copyFrom(const Passport &passport) noexcept {
  const void *source = devicePaths().allows(Route::Ipc) ? side.queue.open(passport) : nullptr;
  if (!source)
    return false;
  log(Direction::unpack, "ipc");
  side.copy(Direction::unpack, 0, source, std::min(length, side.buffer.size()));
  return true;
}

bool DevicePieces::wantsLane() const noexcept { return devicePaths().route != Route::Staged; }

void DevicePieces::willUse(std::span<std::byte> area) noexcept {
  if (lane.data() != area.data())
    deviceMemory->pin(area.data(), area.size());
  lane = area;
}

bool DevicePieces::copiedDirectly(Direction direction, std::size_t offset, const void *place,
                                  std::size_t size) {
  const bool isInLane =
      reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(lane.data()) <
      lane.size();
  const bool isWhole = size == std::min(length, side.buffer.size());
  if (!isInLane && !isWhole && (slots[0].bytes || pool().hasPair())) {
    for (Slot &slot : slots)
      slot.bytes = slot.bytes ? slot.bytes : pool().take();
    log(direction, "staged");
    return false;
  }
  log(direction, isInLane ? "shared" : "copy");
  side.copy(direction, offset, place, size);
  return true;
}

void DevicePieces::await(Slot &slot) {
  if (slot.ticket != 0)
    side.queue.wait(std::exchange(slot.ticket, 0));
}

void DevicePieces::load(Slot &slot, std::size_t begin) {
  if (begin >= length || (slot.begin == begin && slot.end != 0))
    return;
  slot.begin = begin;
  slot.end = std::min(begin + chunkBytes, length);
  side.start(Direction::pack, begin, slot.bytes, slot.end - begin);
  slot.ticket = side.queue.mark();
}

void DevicePieces::pack(std::size_t offset, void *to, std::size_t size) noexcept {
  if (size == 0 || copiedDirectly(Direction::pack, offset, to, size))
    return;
  for (const std::size_t end = offset + size; offset < end;) {
    const std::size_t chunk = offset / chunkBytes;
    Slot &slot = slots[chunk % 2];
    load(slot, chunk * chunkBytes);
    load(slots[(chunk + 1) % 2], (chunk + 1) * chunkBytes);
    await(slot);
    const std::size_t part = std::min(end, slot.end) - offset;
    std::memcpy(to, slot.bytes + (offset - slot.begin), part);
    to = static_cast<std::byte *>(to) + part;
    offset += part;
  }
}

void DevicePieces::flush() {
  Slot &slot = slots[filling];
  if (slot.begin == slot.end)
    return;
  side.start(Direction::unpack, slot.begin, slot.bytes, slot.end - slot.begin);
  slot.ticket = side.queue.mark();
  slot.begin = slot.end;
  filling = 1 - filling;
}

void DevicePieces::unpack(std::size_t offset, const void *from, std::size_t size) noexcept {
  const std::size_t wanted = std::min(length, side.buffer.size());
  const std::size_t end = std::min(offset + size, wanted);
  if (offset >= end)
    return;
  unpacked += end - offset;
  const bool isStaged = !copiedDirectly(Direction::unpack, offset, from, end - offset);
  while (isStaged && offset < end) {
    // A network with several paths may deliver the pieces in any order.
    if (slots[filling].end != offset)
      flush();
    Slot &slot = slots[filling];
    await(slot);
    if (slot.begin == slot.end)
      slot.begin = slot.end = offset;
    const std::size_t part = std::min(end - offset, chunkBytes - (slot.end - slot.begin));
    std::memcpy(slot.bytes + (slot.end - slot.begin), from, part);
    from = static_cast<const std::byte *>(from) + part;
    slot.end = offset += part;
    if (slot.end - slot.begin == chunkBytes)
      flush();
  }
  if (unpacked == wanted)
    flush();
}

} // namespace hpcm::comm
