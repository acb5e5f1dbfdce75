#ifndef HPCM_OPTIMIZE_REGION_H
#define HPCM_OPTIMIZE_REGION_H

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace hpcm::optimize {

/// The addresses from `lower` up to, but without, `upper`. With a `stride`, only the first `width`
/// bytes of each such step, so that the columns of a grid can be told apart.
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
    return std::max(lower, other.lower) < std::min(upper, other.upper) && !hasGapFor(other) &&
           !other.hasGapFor(*this);
  }
  bool contains(const Region &other) const { return lower <= other.lower && other.upper <= upper; }

  std::uintptr_t lower = 0;
  std::uintptr_t upper = 0;
  std::size_t stride = 0, width = 0;

private:
  /// Whether each block of `other` lies between two of these.
  bool hasGapFor(const Region &other) const {
    if (stride == 0)
      return false;
    const bool inStep = other.stride != 0 && other.stride % stride == 0;
    const std::size_t length = inStep ? other.width : other.upper - other.lower;
    const std::size_t phase = (other.lower % stride + stride - lower % stride) % stride;
    return phase >= width && phase + length <= stride;
  }
};

} // namespace hpcm::optimize

#endif
