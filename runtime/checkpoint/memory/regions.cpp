#include "checkpoint/memory/regions.h"

#include "checkpoint/heap.h"
#include "common/device_state.h"

#include <cstring>
#include <fstream>

namespace hpcm::checkpoint::memory {
namespace {

Address startOf(const Region &region) { return Address(region.start); }

std::vector<std::pair<Address, Address>> readMappings() {
  std::vector<std::pair<Address, Address>> mappings;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    mappings.emplace_back(std::stoull(line, nullptr, 16),
                          std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  return mappings;
}

} // namespace

std::span<const std::byte> Extent::read(std::size_t offset, std::size_t length,
                                        std::vector<std::byte> &buffer) const {
  length = std::min(length, size - offset);
  if (!isRemote)
    return {start + offset, length};
  buffer.resize(length);
  deviceState->copy(buffer.data(), start + offset, length);
  return buffer;
}

void Extent::write(std::size_t offset, std::span<const std::byte> bytes) const {
  if (isRemote)
    deviceState->copy(start + offset, bytes.data(), bytes.size());
  else if (std::memcmp(start + offset, bytes.data(), bytes.size()) != 0)
    std::memcpy(start + offset, bytes.data(), bytes.size());
}

Regions::Regions(std::span<const Root> roots) : mappings(readMappings()) {
  for (std::uint32_t index = 0; index < roots.size(); ++index) {
    const Root &root = roots[index];
    Region region = {{root.start, root.size, Extent::Kind::variable, root.isRemote}, index, index};
    all.push_back(std::move(region));
  }
  for (const heap::Block &block : heap::blocks()) {
    Region &region = all.emplace_back(Extent{block.start, block.size, Extent::Kind::heap});
    region.isAligned = block.isAligned;
    region.isMarked = block.isMarked;
  }
  if (deviceState)
    for (const DeviceState::Allocation &each : deviceState->allocations())
      all.emplace_back(Extent{
          static_cast<std::byte *>(each.start), each.size, static_cast<Extent::Kind>(each.kind),
          each.kind == DeviceState::Kind::device && !deviceState->isOnHost(), each.serial});

  // What a reference stands for, or what each thread shows, may lie within another.
  const auto order = [&](const Region &region) {
    const bool isReferent = region.id != noId && (roots[region.id].variable->traits & referent);
    return std::tuple(region.start, isReferent, SIZE_MAX - region.size, region.id);
  };
  std::ranges::sort(all, {}, order);
  const std::byte *covered = nullptr;
  std::erase_if(all, [&](const Region &region) {
    const bool isWithin = region.start < covered;
    covered = isWithin ? covered : region.start + region.size;
    return isWithin;
  });
}

Region *Regions::find(Address pointer) {
  const auto next = std::ranges::upper_bound(all, pointer, {}, startOf);
  if (next != all.begin() && pointer - startOf(next[-1]) <= next[-1].size)
    return &next[-1];
  const bool isJustBefore = next != all.end() && next->kind != Extent::Kind::variable &&
                            startOf(*next) - pointer <= heap::leadingGap;
  return isJustBefore ? &*next : nullptr;
}

bool Regions::isMapped(Address pointer) const {
  const auto next =
      std::ranges::upper_bound(mappings, pointer, {}, &std::pair<Address, Address>::first);
  return next != mappings.begin() && pointer < next[-1].second;
}

} // namespace hpcm::checkpoint::memory
