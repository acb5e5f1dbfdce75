// The stretches of memory that the program owns at one instant: variables and allocations.
#pragma once

#include "checkpoint/memory/roots.h"

#include <cstdint>
#include <span>

namespace hpcm::checkpoint::memory {

using Address = std::uintptr_t;
/// Regions are compared and saved in chunks of this size.
inline constexpr std::size_t chunkSize = 1 << 16;
inline constexpr std::uint32_t noId = UINT32_MAX;

struct Extent {
  /// The values are part of the format.
  enum class Kind : std::uint8_t { heap, device, managed, pinned, variable };

  std::byte *start;
  std::size_t size;
  Kind kind;
  /// The host cannot read it itself.
  bool isRemote = false;
  /// Of the device's allocations.
  unsigned long long serial = 0;

  std::size_t chunks() const { return (size + chunkSize - 1) / chunkSize; }
  /// `buffer` is used only if it is remote.
  std::span<const std::byte> read(std::size_t offset, std::size_t length,
                                  std::vector<std::byte> &buffer) const;
  /// Leaves alone bytes that have these values already, for they may be constants.
  void write(std::size_t offset, std::span<const std::byte> bytes) const;
};

struct Region : Extent {
  std::uint32_t id = noId;
  /// The first root that led here.
  std::uint32_t root = 0;
  bool isAligned = false, isMarked = false;
  bool isReached = false;
  /// Some pointer that is not `unread`, or not `scratch`, leads here.
  bool isRead = false, isLive = false;
  /// It is saved even if it has not changed, and only its `fixed` numbers are checked.
  bool isAlwaysSaved = false;
  /// A pointer with a type leads here.
  bool isTyped = false;
  /// Any word may be a pointer.
  bool isSuspect = false;
  /// It is a vector's, so what follows its elements is only reserved.
  bool hasSpare = false;
  /// What it holds. With more than one, some are wrong, as a stale pointer's is.
  std::vector<Part> parts = {};
};

class Regions {
public:
  /// A root's id is its index.
  explicit Regions(std::span<const Root> roots);

  /// The one that a pointer leads into, or to an end of.
  Region *find(Address pointer);
  /// Whether the process has memory there.
  bool isMapped(Address pointer) const;

  /// By address.
  std::vector<Region> all;

private:
  std::vector<std::pair<Address, Address>> mappings;
};

} // namespace hpcm::checkpoint::memory
