// The block form of a kernel, which `hpc-migrate lower` writes: the block goes through the kernel
// as a whole, and what its threads do between two barriers is a loop.
#ifndef HPCM_CPU_BLOCKS_H
#define HPCM_CPU_BLOCKS_H

#include <hpcm/cpu/atomics.h>
#include <hpcm/cpu/lanes.h>
#include <hpcm/cpu/thread_loop.h>
#include <initializer_list>
#include <stdlib.h>
#include <type_traits>

#define HPCM_ALWAYS inline __attribute__((always_inline))

namespace hpcm {
namespace cpu {

enum class Pace {
  vector,   // The threads are independent.
  scalar,   // They run one after another.
  published // As scalar, and the thread-local index is kept current.
};

// What becomes of the atomic sums that a kernel never reads.
enum class Sums { none, deferred, direct };
// Defers them, unless a pointer of `others` may lead to the same memory as one of `targets`.
HPCM_EXPORT Sums chooseSums(std::initializer_list<const volatile void *> targets,
                            std::initializer_list<const volatile void *> others);
// Adds to the calling worker's sums, and through them to `*address` once the launch ends.
template <class T>
HPCM_EXPORT void deferSum(T *address, T value);
// Sums are kept apart for each of a fixed number of parts of the grid, and joined in their order.
constexpr unsigned long long mostPartsOfGrid = 256;
HPCM_EXPORT void startPartOfGrid(unsigned part);

// Whether every index into an allocation is far from the end of 32 bits: see consecutive().
HPCM_EXPORT bool allocationsAreModest();

// A run of blocks, and the state of the one that is running.
class Blocks {
public:
  explicit Blocks(Sums sums)
      : size(::blockDim), grid(::gridDim), threads(int(size.x * size.y * size.z)), sums(sums) {
    everyone.fill(size);
  }

  void start(uint3 first, unsigned long long count) {
    following = first;
    left = count;
  }
  bool next() {
    if (left == 0)
      return false;
    --left;
    ::blockIdx = index = following;
    advance(following, grid);
    lanes = everyone;
    hasParked = false;
    return true;
  }

  // Calls body(number in the block, place in the run, x of the run's first thread, index).
  template <Pace pace, class Body>
  HPCM_ALWAYS void each(bool fast, const Lanes &which, const Body &body) {
    for (const Run &run : which)
      along<pace>(fast, run, body);
  }

  // A thread for which `body` returns a code other than 0 is parked under that code.
  template <Pace pace, class Body>
  HPCM_ALWAYS void eachMayLeave(bool fast, Lanes &which, const Body &body) {
    if (mark<pace>(fast, which, body) == Marked::none)
      return;
    park(which);
    which.keepUnmarked(marks);
  }

  template <Pace pace, class Test>
  HPCM_ALWAYS void keep(bool fast, Lanes &which, const Test &test) {
    const Marked failed =
        mark<pace>(fast, which,
                   [&](int t, int k, unsigned x, uint3 at)
                       __attribute__((always_inline)) { return int(!test(t, k, x, at)); });
    if (failed == Marked::all)
      which.clear();
    else if (failed == Marked::some)
      which.keepUnmarked(marks);
  }

  void dropParked(Lanes &which) const {
    if (hasParked)
      which.keepUnmarked(parked);
  }
  HPCM_EXPORT void resume(const Lanes &among, int code);

  template <class T>
  void addLater(T *address, typename std::common_type<T>::type value) const {
    if (sums == Sums::deferred)
      deferSum(address, value);
    else
      atomicAdd(address, value);
  }

  uint3 index{};
  const dim3 size, grid;
  const int threads;
  const Sums sums;
  Lanes lanes;

private:
  enum class Marked { none, some, all };

  template <Pace pace, class Body>
  static HPCM_ALWAYS void along(bool fast, const Run run, const Body &body) {
    const int first = run.first, count = run.count;
    const unsigned x = run.x, y = run.y, z = run.z;
    if (pace == Pace::vector && fast) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
      for (int k = 0; k < count; ++k)
        body(first + k, k, x, uint3{x + unsigned(k), y, z});
      return;
    }
    for (int k = 0; k < count; ++k) {
      if (pace == Pace::published)
        ::threadIdx = uint3{x + unsigned(k), y, z};
      body(first + k, k, x, uint3{x + unsigned(k), y, z});
    }
  }

  template <Pace pace, class Body>
  HPCM_ALWAYS Marked mark(bool fast, const Lanes &which, const Body &body) {
    int marked = 0, all = 0;
    int *const results = marks;
    for (const Run &run : which) {
      all += run.count;
      along<pace>(fast, run,
                  [&](int t, int k, unsigned x, uint3 at) __attribute__((always_inline)) {
                    const int result = body(t, k, x, at);
                    results[t] = result;
                    marked += result != 0;
                  });
    }
    return marked == 0 ? Marked::none : marked == all ? Marked::all : Marked::some;
  }

  HPCM_EXPORT void park(const Lanes &which);

  uint3 following{};
  unsigned long long left = 0;
  Lanes everyone;
  bool hasParked = false;
  // `parked` means nothing until `hasParked`.
  alignas(64) int marks[mostThreads], parked[mostThreads];
};

// An index that is `index` in this thread, and was `first` in the thread `k` places before. As a
// signed sum it cannot wrap around, so the compiler sees consecutive elements. An earlier thread's
// unsigned index may be just below 0, where a guard keeps that thread from using it.
HPCM_ALWAYS long unwrapped(unsigned first) {
  return long(first + unsigned(mostThreads)) - mostThreads;
}
template <class First>
HPCM_ALWAYS long unwrapped(First first) {
  return long(first);
}
template <class Index, class First>
HPCM_ALWAYS long consecutive(bool fast, Index index, First first, int k) {
  return fast ? unwrapped(first) + k : long(index);
}

template <class T>
HPCM_ALWAYS void stepBy(long long sum, T &variable) {
  variable = T(static_cast<unsigned long long>(variable) + sum);
}
template <class T>
HPCM_ALWAYS void stepBy(long long sum, T &variable, T &first) {
  stepBy(sum, variable);
  stepBy(sum, first);
}

template <class Body>
HPCM_ALWAYS void runClaimed(const Body &original, Sums sums, unsigned long long count, bool fast) {
  Body body = original;
  Blocks blocks(sums);
  const dim3 grid = blocks.grid;
  const uint3 at = ::blockIdx;
  const unsigned long long all = 1ULL * grid.x * grid.y * grid.z;
  const unsigned long long first = at.x + grid.x * (at.y + 1ULL * grid.y * at.z),
                           end = first + count;
  // With deferred sums, a part of the grid is run by the worker that has claimed its first block.
  const bool inParts = sums == Sums::deferred;
  const unsigned long long part = inParts ? (all - 1) / mostPartsOfGrid + 1 : count;
  for (unsigned long long next = inParts ? (first + part - 1) / part * part : first; next < end;
       next += part) {
    if (inParts)
      startPartOfGrid(unsigned(next / part));
    blocks.start(uint3{unsigned(next % grid.x), unsigned(next / grid.x % grid.y),
                       unsigned(next / grid.x / grid.y)},
                 all - next < part ? all - next : part);
    body(blocks, fast);
  }
}

// A kernel is compiled once for any machine, and with vector loops, again for each wider vector.
#define HPCM_COPY_FOR(name, ...)                                                                   \
  template <class Body>                                                                            \
  __attribute__((flatten, noinline, ##__VA_ARGS__)) void name(const Body &body, Sums sums,         \
                                                              unsigned long long count) {          \
    runClaimed(body, sums, count, true);                                                           \
  }
#ifdef __x86_64__
HPCM_COPY_FOR(runOnAvx2, target("avx2"))
#ifdef __clang__
HPCM_COPY_FOR(runOnAvx512, target("avx512f,avx512vl,avx512bw,avx512dq"))
#else
HPCM_COPY_FOR(runOnAvx512, target("avx512f,avx512vl,avx512bw,avx512dq,prefer-vector-width=512"))
#endif
#else
HPCM_COPY_FOR(runOnVectors)
#endif
#undef HPCM_COPY_FOR

// The widest vectors that kernels use, in bits; 0 for none.
HPCM_EXPORT int vectorWidth();

template <class Body>
bool runWithVectors(std::false_type, const Body &, Sums, unsigned long long) {
  return false;
}

template <class Body>
bool runWithVectors(std::true_type, const Body &body, Sums sums, unsigned long long count) {
  const int width = vectorWidth();
  if (width == 0 || sums == Sums::direct || !allocationsAreModest() ||
      1ULL * ::gridDim.x * ::blockDim.x > __INT_MAX__)
    return false;
#ifdef __x86_64__
  (width == 512 ? runOnAvx512<Body> : runOnAvx2<Body>)(body, sums, count);
#else
  runOnVectors(body, sums, count);
#endif
  return true;
}

// Calls body(blocks, fast), which is to go through the blocks. Only `fast` code uses vectors.
template <bool hasVectorLoops, class Body>
void runBlocks(Sums sums, const Body &body) {
  const unsigned long long count = claimBlocks();
  if (!runWithVectors(std::integral_constant<bool, hasVectorLoops>(), body, sums, count))
    runClaimed(body, sums, count, false);
}

} // namespace cpu
} // namespace hpcm

#endif
