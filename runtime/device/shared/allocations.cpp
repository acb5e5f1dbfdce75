#include "device/shared/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

namespace hpcm::device {
namespace {

struct Record {
  std::mutex mutex;
  std::map<std::uintptr_t, Allocation> byStart;
  std::atomic<std::size_t> largest = 0;
  unsigned long long serials = 0;
};

// Never destroyed, since programs free memory from the destructors of their own globals.
Record &record() {
  static Record &instance = *new Record;
  return instance;
}

std::uintptr_t addressOf(const void *pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

} // namespace

void recordAllocation(Allocation allocation) {
  const std::scoped_lock lock(record().mutex);
  if (allocation.serial == 0)
    allocation.serial = ++record().serials;
  record().byStart[addressOf(allocation.start)] = allocation;
  record().largest = std::max<std::size_t>(record().largest, allocation.bytes);
}

void markAsRuntimes(const void *start) {
  const std::scoped_lock lock(record().mutex);
  if (const auto found = record().byStart.find(addressOf(start)); found != record().byStart.end())
    found->second.isOfRuntime = true;
}

std::vector<Allocation> allAllocations() {
  const std::scoped_lock lock(record().mutex);
  std::vector<Allocation> all;
  all.reserve(record().byStart.size());
  for (const auto &[start, allocation] : record().byStart)
    all.push_back(allocation);
  return all;
}

std::size_t largestAllocation() { return record().largest; }

std::optional<Allocation> takeAllocation(const void *start,
                                         std::initializer_list<Allocation::Kind> kinds) {
  const std::scoped_lock lock(record().mutex);
  auto found = record().byStart.find(addressOf(start));
  if (found == record().byStart.end() || std::ranges::count(kinds, found->second.kind) == 0)
    return std::nullopt;
  return record().byStart.extract(found).mapped();
}

std::vector<Allocation> takeAllocationsOf(int device) {
  const std::scoped_lock lock(record().mutex);
  std::vector<Allocation> taken;
  for (const auto &[start, allocation] : record().byStart)
    if (allocation.device == device)
      taken.push_back(allocation);
  for (const Allocation &allocation : taken)
    record().byStart.erase(addressOf(allocation.start));
  return taken;
}

std::optional<Allocation> findAllocation(const void *pointer, std::size_t bytes) {
  const std::scoped_lock lock(record().mutex);
  auto after = record().byStart.lower_bound(addressOf(pointer) + bytes);
  if (after == record().byStart.begin())
    return std::nullopt;
  const auto &[start, allocation] = *std::prev(after);
  if (start + allocation.bytes <= addressOf(pointer))
    return std::nullopt;
  return allocation;
}

std::size_t deviceBytesInUse() {
  const std::scoped_lock lock(record().mutex);
  std::size_t total = 0;
  for (const auto &[start, allocation] : record().byStart)
    if (allocation.kind == Allocation::Kind::device || allocation.kind == Allocation::Kind::managed)
      total += allocation.bytes;
  return total;
}

} // namespace hpcm::device
