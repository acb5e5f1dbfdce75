#include "optimize/stand_ins.h"

#include "optimize/setting.h"
#include "optimize/unstaging.h"

#include <algorithm>

namespace hpcm::optimize {
namespace {

/// A short message passes through the host anyway, so a stand-in would only add a copy.
constexpr std::size_t fewestBytes = std::size_t(64) << 10;
constexpr std::size_t mostBytes = std::size_t(256) << 20, mostBlocks = 256;

} // namespace

std::atomic<bool> StandIns::exist = false;

// Never destroyed, since programs make calls from the destructors of their own globals.
StandIns &standIns() {
  static StandIns &instance = *new StandIns;
  return instance;
}

StandIns::Address StandIns::placeFor(Address host, std::size_t bytes) {
  if (bytes == 0 || isStopped)
    return host;
  std::size_t size = bytes;
  for (std::size_t index = blocks.size(); index-- > 0;) {
    const Range &block = blocks[index];
    if (Region::of(block.host, block.bytes).contains(Region::of(host, bytes)))
      return block.place + (host - block.host);
    // So that messages which keep growing need few blocks.
    if (block.host == host)
      size = std::max(size, 2 * block.bytes);
  }
  if ((bytes < fewestBytes && setting() != Setting::Always) || blocks.size() == mostBlocks ||
      size > mostBytes - bytesInBlocks)
    return host;
  const auto *place = static_cast<Address>(unstaging::device->allocate(size));
  // The program needs what memory is left more than we do.
  bytesInBlocks = place ? bytesInBlocks + size : mostBytes;
  if (!place)
    return host;
  blocks.push_back({host, size, place});
  exist = true;
  return place;
}

std::vector<StandIns::Piece> StandIns::find(Address host, std::size_t bytes) const {
  std::vector<Piece> pieces;
  Address at = host;
  const Address end = host + bytes;
  auto addUpTo = [&](Address stop, Address place) {
    if (stop <= at)
      return;
    pieces.push_back({std::size_t(at - host), std::size_t(stop - at), place});
    at = stop;
  };
  auto next = held.upper_bound(host);
  for (next = next == held.begin() ? next : std::prev(next);
       next != held.end() && next->first < end; ++next) {
    const Range &range = next->second;
    addUpTo(range.host, at);
    if (range.host + range.bytes > at)
      addUpTo(std::min(range.host + range.bytes, end), range.place + (at - range.host));
  }
  addUpTo(end, at);
  return pieces;
}

void StandIns::record(Address host, std::size_t bytes, Address place) {
  if (bytes == 0)
    return;
  auto splitAt = [&](Address cut) {
    const auto next = held.lower_bound(cut);
    if (next == held.begin())
      return;
    Range &range = std::prev(next)->second;
    if (const std::size_t kept = cut - range.host; kept < range.bytes) {
      held[cut] = {cut, range.bytes - kept, range.place + kept};
      range.bytes = kept;
    }
  };
  splitAt(host);
  splitAt(host + bytes);
  held.erase(held.lower_bound(host), held.lower_bound(host + bytes));
  if (place == host)
    return;
  // Neighbours in one block become one, so that a copy of them stays one copy.
  auto isOneWith = [&](const Range &first, const Range &second) {
    return first.host + first.bytes == second.host && first.place + first.bytes == second.place &&
           std::ranges::none_of(blocks,
                                [&](const Range &each) { return each.place == second.place; });
  };
  const auto added = held.emplace(host, Range{host, bytes, place}).first;
  if (const auto next = std::next(added);
      next != held.end() && isOneWith(added->second, next->second)) {
    added->second.bytes += next->second.bytes;
    held.erase(next);
  }
  if (added != held.begin() && isOneWith(std::prev(added)->second, added->second)) {
    std::prev(added)->second.bytes += added->second.bytes;
    held.erase(added);
  }
}

void *StandIns::placeToWrite(const void *host, std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  return const_cast<std::byte *>(placeFor(static_cast<Address>(host), bytes));
}

void StandIns::written(const void *place, std::size_t bytes) {
  if (!exist)
    return;
  const std::scoped_lock lock(mutex);
  const auto *start = static_cast<Address>(place);
  const auto block = std::ranges::find_if(blocks, [&](const Range &each) {
    return Region::of(each.place, each.bytes).overlaps(Region::of(place, 1));
  });
  record(block == blocks.end() ? start : block->host + (start - block->place), bytes, start);
}

std::vector<StandIns::Piece> StandIns::piecesOf(const void *host, std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  return find(static_cast<Address>(host), bytes);
}

void *StandIns::gather(const void *host, std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  const auto *start = static_cast<Address>(host);
  const std::vector<Piece> pieces = find(start, bytes);
  if (pieces.size() == 1 && !isStopped)
    return const_cast<std::byte *>(pieces.front().place);
  auto *place = const_cast<std::byte *>(placeFor(start, bytes));
  for (const Piece &piece : pieces)
    if (piece.place != place + piece.offset &&
        !unstaging::device->copy(place + piece.offset, piece.place, piece.bytes))
      fail("the device failed to copy the buffer of an unstaged message");
  record(start, bytes, place);
  return place;
}

void StandIns::leaveDevice() {
  const std::scoped_lock lock(mutex);
  for (Range &block : blocks) {
    // Not to the host buffer itself, which may be gone.
    std::byte *copy = evacuated.emplace_back(new std::byte[block.bytes]).get();
    for (auto &[host, range] : held) {
      if (!Region::of(block.place, block.bytes).contains(Region::of(range.place, range.bytes)))
        continue;
      std::byte *place = copy + (range.place - block.place);
      // A device that has failed for good has told the program so, and its data is lost anyway.
      unstaging::device->copy(place, range.place, range.bytes);
      range.place = place;
    }
    block.place = copy;
  }
  isStopped |= !blocks.empty();
}

bool StandIns::stopFor(Region region) {
  const std::scoped_lock lock(mutex);
  isStopped = true;
  return std::ranges::any_of(held, [&](const auto &each) {
    return region.overlaps(Region::of(each.first, each.second.bytes));
  });
}

} // namespace hpcm::optimize
