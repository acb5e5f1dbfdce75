// The section "memory" of a checkpoint. docs/checkpoint-memory.md gives its layout.
#pragma once

#include "checkpoint/files.h"
#include "checkpoint/memory/baseline.h"

namespace hpcm::checkpoint::memory {

/// What became of a region of the set-up. The values here are part of the format.
enum class Fate : std::uint8_t { unused, freed, kept, count };

/// What stands in the place of a cell.
enum class Patch : std::uint8_t {
  leave,
  pointer,
  wordOfSetUp,
  symbol,
  text,
  file,
  deviceHandle,
  word,
  count
};

/// No process has memory here, so a pointer that led nowhere still does.
inline constexpr Address nowhere = 0x100;

/// Bytes of a region that are saved. Only a piece of one chunk has patches.
struct Piece {
  std::uint32_t id;
  std::size_t offset, size;
};

/// For each root, a hash of the chunks that it leads to and that are left to the set-up.
std::vector<std::uint64_t> hashesOfRest(const Baseline &baseline, std::span<const Fate> fates,
                                        std::span<const Piece> pieces);

void saveMemory(const Plan &plan, const Baseline &baseline, std::span<const Root> roots,
                Writer &section);
void checkMemory(const Baseline &baseline, Reader &section);
void restoreMemory(const Baseline &baseline, Reader &section);

} // namespace hpcm::checkpoint::memory
