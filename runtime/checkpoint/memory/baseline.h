// The program's memory as its set-up leaves it. A checkpoint holds what differs from this, and a
// restart checks the rest.
#pragma once

#include "checkpoint/memory/survey.h"

#include <set>

namespace hpcm::checkpoint::memory {

struct Baseline {
  struct Chunk {
    /// Of all that it holds, to notice a change within this run.
    std::uint64_t contents;
    /// Of what must be the same in another run.
    std::uint64_t check;
    /// If this differs, the chunk need not be read.
    Address firstWord;
  };
  struct Entry : Extent {
    std::uint32_t root = 0;
    std::size_t firstChunk = 0;
  };
  /// A number that is saved, but is checked too, since it is likely an input.
  struct Setting {
    std::uint32_t id;
    std::size_t offset, size;
    bool isReal;
    std::uint64_t bits;
  };
  /// A region's id, and an offset.
  using Place = std::pair<std::uint32_t, std::size_t>;

  /// Handles of different types may be equal numbers.
  using Word = std::pair<Address, const Type *>;
  static Word wordOf(const Cell &cell) {
    return {cell.value, cell.type && cell.type->kind == Type::Kind::handle ? cell.type : nullptr};
  }

  /// Marks the blocks of the heap that it holds.
  Baseline(const Plan &plan, std::vector<Root> roots);

  /// Gives their ids to the regions that have lived since. Returns which those are, by id.
  std::vector<bool> recognize(Regions &regions) const;
  const Chunk &chunkAt(std::uint32_t id, std::size_t offset) const {
    return chunks[entries[id].firstChunk + offset / chunkSize];
  }
  /// For each root, a hash of the sizes of what it leads to.
  std::vector<std::uint64_t> shapes() const;

  std::vector<Root> roots;
  /// By id.
  std::vector<Entry> entries;
  std::vector<Chunk> chunks;
  std::vector<Setting> settings;
  /// Words that no region explains, such as a function's address, are known by where they were.
  std::map<Word, Place> placeOfWord;
  std::map<Place, Address> wordAtPlace;
  std::set<Place> streams;

private:
  void add(const Survey &survey, const Region &region);
  void addSettings(const Region &region);
};

std::uint64_t hashOfContents(std::span<const std::byte> chunk, std::span<const Cell> cells);
std::uint64_t combined(std::uint64_t hash, std::uint64_t value);

} // namespace hpcm::checkpoint::memory
