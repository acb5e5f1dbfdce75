// The threads of a block that have come to one place in a kernel's block form.
#ifndef HPCM_CPU_LANES_H
#define HPCM_CPU_LANES_H

#include <hpcm/cpu/runtime.h>

namespace hpcm {
namespace cpu {

constexpr int mostThreads = 1024;

// Neighbours in x. A loop over them needs no mask, and a guard usually leaves few, long runs.
struct Run {
  // The number in the block of its first thread, whose index follows.
  unsigned short first, x, y, z;
  unsigned short count;
};

class Lanes {
public:
  Lanes() = default;
  Lanes(const Lanes &other) { *this = other; }
  // Those of `all` that are not among `some`, which is a part of it.
  HPCM_EXPORT Lanes(const Lanes &all, const Lanes &some);
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): moving the runs onto themselves is safe.
  Lanes &operator=(const Lanes &other) {
    size = other.size;
    if (size == 1)
      runs[0] = other.runs[0];
    else
      __builtin_memmove(runs, other.runs, size * sizeof(Run));
    return *this;
  }

  HPCM_EXPORT void fill(dim3 block);
  // Leaves the threads whose mark is 0, of those that it has.
  HPCM_EXPORT void keepUnmarked(const int *marks);

  // Takes the marked threads off the ends of the runs, where a boundary puts them. Returns how
  // many.
  HPCM_EXPORT int trim(const int *marks);

  bool empty() const { return size == 0; }
  bool isWholeWarps() const {
    return size == 1 && runs[0].first % warpSize == 0 && runs[0].count % warpSize == 0;
  }
  void clear() { size = 0; }
  Run *begin() { return runs; }
  Run *end() { return runs + size; }
  const Run *begin() const { return runs; }
  const Run *end() const { return runs + size; }

private:
  void append(const Run &within, int first, int end);

  int size = 0;
  Run runs[mostThreads];
};

} // namespace cpu
} // namespace hpcm

#endif
