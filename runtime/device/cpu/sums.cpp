// Atomic sums that wait for the end of their launch. One launch runs at a time.
#include "device/cpu/sums.h"

#include "device/shared/allocations.h"

#include <hpcm/cpu/sums.h>

#include <algorithm>
#include <array>
#include <atomic>

#include <cstring>
#include <utility>
#include <vector>

namespace hpcm::cpu {
namespace {

template <class T>
void addBits(void *to, const void *from) {
  Summand<T> sum;
  Summand<T> more;
  std::memcpy(&sum, to, sizeof sum);
  std::memcpy(&more, from, sizeof more);
  sum += more;
  std::memcpy(to, &sum, sizeof sum);
}

// The sums of one part of the grid: a hash table with open addressing.
class alignas(64) PartialSums {
public:
  // Returns false if there is no room for a new address.
  template <class T>
  bool add(T *address, T value) {
    if (2 * used >= entries.size() && entries.size() < mostEntries)
      grow();
    Entry &entry = find(address);
    if (entry.address) {
      addBits<T>(&entry.sum, &value);
      return true;
    }
    if (2 * used >= entries.size())
      return false;
    ++used;
    entry = {address, addBits<T>, 0};
    std::memcpy(&entry.sum, &value, sizeof value);
    return true;
  }

  void commit() {
    if (std::exchange(used, 0) == 0)
      return;
    for (const Entry &entry : entries)
      if (entry.address)
        entry.add(entry.address, &entry.sum);
    entries.clear();
  }

private:
  struct Entry {
    void *address;
    void (*add)(void *, const void *);
    std::uint64_t sum;
  };

  // 384 KiB for each part, and at most half of it in use.
  static constexpr std::size_t mostEntries = 16384;

  Entry &find(const void *address) {
    const std::size_t mask = entries.size() - 1;
    std::size_t place =
        (reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15) >> 40 & mask;
    while (entries[place].address && entries[place].address != address)
      place = (place + 1) & mask;
    return entries[place];
  }

  void grow() {
    const std::vector<Entry> old = entries;
    entries.assign(std::clamp<std::size_t>(4 * old.size(), 4, mostEntries), {});
    for (const Entry &entry : old)
      if (entry.address)
        find(entry.address) = entry;
  }

  std::vector<Entry> entries;
  std::size_t used = 0;
};

// Never destroyed: the destructors of a program's globals may launch kernels.
auto &parts() {
  static auto &all = *new std::array<PartialSums, mostPartsOfGrid>;
  return all;
}

std::atomic<bool> anyDeferred = false;
[[gnu::tls_model("initial-exec")]] thread_local constinit PartialSums *currentPart = nullptr;

} // namespace

Sums chooseSums(std::initializer_list<const volatile void *> targets,
                std::initializer_list<const volatile void *> others) {
  const auto allocationOf = [](const volatile void *pointer) {
    return device::findAllocation(const_cast<const void *>(pointer));
  };
  for (const volatile void *other : others) {
    if (!other)
      continue;
    // A pointer outside every allocation may lead anywhere.
    const std::optional<device::Allocation> theirs = allocationOf(other);
    if (!theirs || std::ranges::any_of(targets, [&](const volatile void *target) {
          const std::optional<device::Allocation> ours = allocationOf(target);
          return ours && ours->start == theirs->start;
        }))
      return Sums::direct;
  }
  return Sums::deferred;
}

void startPartOfGrid(unsigned part) {
  currentPart = &parts()[part];
  if (!anyDeferred.load(std::memory_order_relaxed))
    anyDeferred = true;
}

template <class T>
void deferSum(T *address, T value) {
  if (!currentPart->add(address, value))
    atomicAdd(address, value);
}
template void deferSum(int *, int);
template void deferSum(unsigned *, unsigned);
template void deferSum(long long *, long long);
template void deferSum(unsigned long long *, unsigned long long);
template void deferSum(float *, float);
template void deferSum(double *, double);

void addDeferredSums() {
  if (anyDeferred.load(std::memory_order_relaxed) && anyDeferred.exchange(false))
    for (PartialSums &part : parts())
      part.commit();
}

} // namespace hpcm::cpu
