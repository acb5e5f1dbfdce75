// The record of the memory that the program has allocated or registered. Any thread may use it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <vector>

namespace hpcm::device {

struct Allocation {
  enum class Kind { device, managed, pinned, registered };

  void *start = nullptr;
  std::size_t bytes = 0;
  Kind kind = Kind::device;
  int device = 0;
  // "FILE:LINE" of the call that made it, or null.
  const char *site = nullptr;
  // The record gives it one, unless it has one.
  unsigned long long serial = 0;
  // It is the runtime's own working space.
  bool isOfRuntime = false;
};

void recordAllocation(Allocation allocation);
void markAsRuntimes(const void *start);

// In the order of their addresses.
std::vector<Allocation> allAllocations();

// Removes the allocation that starts exactly there, if it is of one of these kinds.
std::optional<Allocation> takeAllocation(const void *start,
                                         std::initializer_list<Allocation::Kind> kinds);

std::vector<Allocation> takeAllocationsOf(int device);

// An allocation that shares a byte with the range.
std::optional<Allocation> findAllocation(const void *pointer, std::size_t bytes = 1);

// Of all that have ever been recorded.
std::size_t largestAllocation();

// The total size of device and managed memory.
std::size_t deviceBytesInUse();

} // namespace hpcm::device
