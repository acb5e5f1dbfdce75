// Follows the program's pointers from its variables, and finds out what each region holds.
#pragma once

#include "checkpoint/memory/regions.h"

#include <cstring>
#include <queue>

namespace hpcm::checkpoint::memory {

/// Something in a chunk that cannot be saved as the bytes that it is.
struct Cell {
  enum class Kind { ignored, stream, pointer, unsure };

  /// Within the chunk.
  std::size_t offset;
  Kind kind;
  std::size_t size;
  /// What a pointer points to, or the stream's type. Null for one that is unsure.
  const Type *type;
  unsigned traits;
  Address value = 0;
  Region *target = nullptr;
};

class Survey {
public:
  /// The regions that have no id get one, from `nextId` on, in the order that they are reached.
  /// A pointer with one of the traits `passedOver` is not followed.
  Survey(const Plan &plan, std::span<const Root> roots, Regions &regions, std::uint32_t nextId,
         unsigned passedOver = 0);

  /// In order, without null pointers and without the unsure words that are no addresses.
  std::vector<Cell> cellsOf(const Region &region, std::size_t offset,
                            std::span<const std::byte> chunk) const;
  /// Whether the chunk holds something that is saved even if it has not changed.
  static bool mustSave(const Region &region, std::size_t offset);

  std::vector<Region *> reached;

private:
  /// That a region holds a type. The surest are settled first, so that the others can give way.
  struct Claim {
    bool isSure;
    std::size_t sequence;
    Region *region;
    Part part;
    /// Its count is not a guess.
    bool isExact = false;

    bool operator<(const Claim &other) const {
      return std::tuple(isSure, part.type->size, other.sequence) <
             std::tuple(other.isSure, other.part.type->size, sequence);
    }
  };

  void reach(Region &region, std::uint32_t root, unsigned traits);
  void follow(const Region &from, Address pointer, const Type *type, unsigned traits,
              std::size_t most = SIZE_MAX);
  void claimOwnAddress(Region &region, std::size_t offset);
  bool claimPolymorphic(Region &region, std::size_t offset);
  void claimArray(Region &region, std::size_t offset, const Type &type, unsigned traits);
  void claim(bool isSure, Region &region, const Part &part);
  void settle(const Claim &claim);
  void scan(Region &region, const Part &part);
  void scanSuspect(Region &region);

  const Plan &plan;
  std::span<const Root> roots;
  Regions &regions;
  std::uint32_t nextId;
  unsigned passedOver;
  std::priority_queue<Claim> claims;
  std::size_t claimsMade = 0;
  std::vector<Region *> suspects;
};

inline Address wordAt(std::span<const std::byte> bytes, std::size_t offset) {
  Address word = 0;
  std::memcpy(&word, bytes.data() + offset, std::min(sizeof word, bytes.size() - offset));
  return word;
}

} // namespace hpcm::checkpoint::memory
