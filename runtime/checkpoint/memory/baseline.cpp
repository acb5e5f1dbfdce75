#include "checkpoint/memory/baseline.h"

#include "checkpoint/heap.h"

#include <xxhash.h>

namespace hpcm::checkpoint::memory {
namespace {

/// More than this many are the program's data, and not its settings.
constexpr std::size_t mostSettings = 4096;

/// Leaves out padding, what is not read, and all addresses but where they lead.
std::uint64_t hashForCheck(const Region &region, std::size_t offset,
                           std::span<const std::byte> chunk, std::span<const Cell> cells) {
  if (!region.isRead || !region.isLive)
    return 0;
  std::vector<std::byte> shown(chunk.begin(), chunk.end());
  if (region.parts.size() == 1) {
    const Part &part = region.parts[0];
    const auto within = [&](std::size_t at) {
      return std::ptrdiff_t(std::clamp(at, offset, offset + chunk.size()) - offset);
    };
    std::fill(shown.begin() + within(part.offset),
              region.hasSpare ? shown.end() : shown.begin() + within(part.end()), std::byte{});
    forEachLeaf(part, offset, offset + chunk.size(), true, [&](const Part &leaf) {
      if (!(leaf.traits & (unread | varies)))
        std::copy(chunk.begin() + within(leaf.offset), chunk.begin() + within(leaf.end()),
                  shown.begin() + within(leaf.offset));
    });
  }
  std::uint64_t hash = 0;
  for (const Cell &cell : cells) {
    std::fill_n(shown.begin() + std::ptrdiff_t(cell.offset), cell.size, std::byte{});
    if (cell.target && !(cell.traits & unread))
      hash = combined(combined(hash, cell.target->id), cell.value - Address(cell.target->start));
  }
  return XXH3_64bits_withSeed(shown.data(), shown.size(), hash);
}

bool isDense(const Region &region) {
  return region.isRead && region.isLive && std::ranges::all_of(region.parts, [](const Part &part) {
           return part.type->isDense && !(part.traits & (unread | varies));
         });
}

} // namespace

std::uint64_t combined(std::uint64_t hash, std::uint64_t value) {
  return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

std::uint64_t hashOfContents(std::span<const std::byte> chunk, std::span<const Cell> cells) {
  // A new block may have the address of an old one.
  std::uint64_t hash = 0;
  for (const Cell &cell : cells)
    if (cell.target)
      hash = combined(hash, cell.target->id);
  return XXH3_64bits_withSeed(chunk.data(), chunk.size(), hash);
}

Baseline::Baseline(const Plan &plan, std::vector<Root> shown) : roots(std::move(shown)) {
  Regions regions(roots);
  const Survey survey(plan, roots, regions, roots.size(), text);
  for (const Region &region : regions.all)
    if (region.kind == Extent::Kind::heap && region.isMarked != region.isReached)
      heap::mark(region.start, region.isReached);
  // A variable that nothing leads to yet has no chunks, so all of it counts as changed.
  for (std::uint32_t index = 0; index < roots.size(); ++index)
    entries.push_back(
        {{roots[index].start, roots[index].size, Extent::Kind::variable, roots[index].isRemote},
         index,
         SIZE_MAX});
  for (const Region *region : survey.reached)
    add(survey, *region);
}

void Baseline::add(const Survey &survey, const Region &region) {
  entries.resize(std::max<std::size_t>(entries.size(), region.id + 1));
  entries[region.id] = {region, region.root, chunks.size()};
  std::vector<std::byte> buffer;
  for (std::size_t offset = 0; offset < region.size; offset += chunkSize) {
    const std::span<const std::byte> chunk = region.read(offset, chunkSize, buffer);
    const std::vector<Cell> cells = survey.cellsOf(region, offset, chunk);
    const std::uint64_t contents = hashOfContents(chunk, cells);
    chunks.push_back(
        {contents,
         cells.empty() && isDense(region) ? contents : hashForCheck(region, offset, chunk, cells),
         wordAt(chunk, 0)});
    for (const Cell &cell : cells) {
      const Place place(region.id, offset + cell.offset);
      if (cell.kind == Cell::Kind::stream && wordAt(chunk, cell.offset))
        streams.insert(place);
      if (cell.value && (cell.kind == Cell::Kind::unsure || !cell.target)) {
        placeOfWord.try_emplace(wordOf(cell), place);
        wordAtPlace[place] = cell.value;
      }
    }
  }
  if (region.isAlwaysSaved && !region.isRemote && region.parts.size() == 1)
    addSettings(region);
}

void Baseline::addSettings(const Region &region) {
  forEachLeaf(region.parts[0], 0, region.size, true, [&](const Part &leaf) {
    const std::size_t size = leaf.type->size;
    if ((leaf.traits & (fixed | unread | varies | address | ignored)) != fixed ||
        !leaf.type->isPlain || size > sizeof(Address) || settings.size() >= mostSettings)
      return;
    settings.push_back({region.id, leaf.offset, size, leaf.type->kind == Type::Kind::real,
                        wordAt({region.start + leaf.offset, size}, 0)});
  });
}

std::vector<bool> Baseline::recognize(Regions &regions) const {
  std::vector<bool> lives(entries.size(), true);
  for (std::uint32_t id = roots.size(); id < entries.size(); ++id) {
    const Entry &entry = entries[id];
    Region *region = regions.find(Address(entry.start));
    lives[id] =
        region && region->start == entry.start && region->kind == entry.kind &&
        (entry.kind == Extent::Kind::heap ? region->isMarked : region->serial == entry.serial);
    if (lives[id])
      region->id = id;
  }
  return lives;
}

std::vector<std::uint64_t> Baseline::shapes() const {
  std::vector<std::uint64_t> hashes(roots.size());
  for (const Entry &entry : entries)
    hashes[entry.root] = combined(hashes[entry.root], entry.size);
  return hashes;
}

} // namespace hpcm::checkpoint::memory
