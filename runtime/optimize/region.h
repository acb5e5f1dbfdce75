#ifndef HPCM_OPTIMIZE_REGION_H
#define HPCM_OPTIMIZE_REGION_H

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace hpcm::optimize {

/// The addresses from `lower` up to, but without, `upper`.
struct Region {
  static Region of(const void *start, std::size_t bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    return {address, address + bytes};
  }
  /// For at least one element, whose data lies between the offsets `first` and `end`.
  static Region ofElements(std::uintptr_t address, std::size_t count, std::ptrdiff_t extent,
                           std::ptrdiff_t first, std::ptrdiff_t end) {
    const std::ptrdiff_t reach = static_cast<std::ptrdiff_t>(count - 1) * extent;
    return {address + first + std::min<std::ptrdiff_t>(reach, 0),
            address + end + std::max<std::ptrdiff_t>(reach, 0)};
  }

  bool overlaps(const Region &other) const {
    return std::max(lower, other.lower) < std::min(upper, other.upper);
  }
  bool contains(const Region &other) const { return lower <= other.lower && other.upper <= upper; }

  std::uintptr_t lower = 0;
  std::uintptr_t upper = 0;
};

} // namespace hpcm::optimize

#endif
