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
  tiled,    // As vector, and worth a copy for each usual width of a tile.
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

// How many neighbours in x to run as one block, where the kernel cannot tell. Longer rows let the
// processor prefetch. With deferred sums it does not depend on the number of workers.
HPCM_EXPORT unsigned blocksToJoin(Sums sums);

// A run of blocks, and the state of the one that is running.
class Blocks {
public:
  Blocks(Sums sums, unsigned mostJoined)
      : size(::blockDim), grid(::gridDim), threads(int(size.x * size.y * size.z * mostJoined)),
        sums(sums), mostJoined(mostJoined) {
    everyone.fill(size);
  }

  void start(uint3 first, unsigned long long count) {
    following = first;
    left = count;
  }
  bool next() {
    if (left == 0)
      return false;
    ::blockIdx = index = following;
    if (mostJoined != 1)
      join();
    --left;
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
    if (mark<pace>(fast, which, body).count == 0)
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
    if (failed.count == failed.among)
      which.clear();
    else if (failed.count != 0 && which.trim(marks) != failed.count)
      which.keepUnmarked(marks);
  }

  // For a test that passes one range of each run, which is usually all of it or its start.
  template <Pace pace, class Test>
  HPCM_ALWAYS void keepRange(bool fast, Lanes &which, const Test &test) {
    bool isSettled = fast;
    for (Run *run = which.begin(); isSettled && run != which.end(); ++run) {
      const Run whole = *run;
      const auto passes = [&](int k) __attribute__((always_inline)) {
        return test(whole.first + k, k, whole.x, uint3{whole.x + unsigned(k), whole.y, whole.z});
      };
      isSettled = passes(0);
      if (!isSettled || passes(whole.count - 1))
        continue;
      int last = 0;
      for (int beyond = whole.count - 1; beyond - last > 1;) {
        const int middle = (last + beyond) / 2;
        (passes(middle) ? last : beyond) = middle;
      }
      run->count = static_cast<unsigned short>(last + 1);
    }
    if (!isSettled)
      keep<pace>(fast, which, test);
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
  struct Marked {
    int count, among;
  };

  // GCC takes as many threads at once as a vector holds of the loop's narrowest type. So a store of
  // a narrow one has it work on several vectors together, which hides their latency.
  template <class Narrow, class Body>
  HPCM_ALWAYS void inVectors(const Run run, const Body &body) {
    const int first = run.first, count = run.count;
    const unsigned x = run.x, y = run.y, z = run.z;
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (int k = 0; k < count; ++k) {
      body(first + k, k, x, uint3{x + unsigned(k), y, z});
#ifndef __clang__
      reinterpret_cast<Narrow *>(ballast)[k] = 0;
#endif
    }
  }

  template <Pace pace, class Body>
  HPCM_ALWAYS void along(bool fast, const Run run, const Body &body) {
    if (pace == Pace::tiled && fast && run.x == 0 && run.count == 32)
      return inVectors<char>(Run{run.first, 0, run.y, run.z, 32}, body);
    if (pace == Pace::tiled && fast && run.x == 0 && run.count == 16)
      return inVectors<short>(Run{run.first, 0, run.y, run.z, 16}, body);
    if ((pace == Pace::vector || pace == Pace::tiled) && fast)
      return inVectors<short>(run, body);
    for (int k = 0; k < run.count; ++k) {
      const uint3 at{run.x + unsigned(k), run.y, run.z};
      if (pace == Pace::published)
        ::threadIdx = at;
      body(run.first + k, k, run.x, at);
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
    return {marked, all};
  }

  // Takes the blocks after this one in its row along.
  HPCM_ALWAYS void join() {
    unsigned count = left < mostJoined ? unsigned(left) : mostJoined;
    count = grid.x - index.x < count ? grid.x - index.x : count;
    if (count != joined)
      everyone.fill(dim3(size.x * count, size.y, size.z));
    joined = count;
    following.x += count - 1;
    left -= count - 1;
  }

  HPCM_EXPORT void park(const Lanes &which);

  const unsigned mostJoined;
  unsigned joined = 1;
  uint3 following{};
  unsigned long long left = 0;
  Lanes everyone;
  bool hasParked = false;
  // `parked` means nothing until `hasParked`.
  alignas(64) int marks[mostThreads], parked[mostThreads];
  short ballast[mostThreads] __attribute__((unused));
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

struct Claim {
  Sums sums;
  unsigned long long count;
  unsigned joined;
};

template <class Body>
HPCM_ALWAYS void runClaimed(const Body &original, Claim claim, bool fast) {
  Body body = original;
  Blocks blocks(claim.sums, claim.joined);
  const dim3 grid = blocks.grid;
  const uint3 at = ::blockIdx;
  const unsigned long long all = 1ULL * grid.x * grid.y * grid.z;
  const unsigned long long first = at.x + grid.x * (at.y + 1ULL * grid.y * at.z),
                           end = first + claim.count;
  // The grid is cut into parts: those of deferred sums, or else blocks to join. Each is run by the
  // worker that has claimed its first block.
  const bool defers = claim.sums == Sums::deferred;
  const unsigned long long part = defers ? (all - 1) / mostPartsOfGrid + 1 : claim.joined;
  const unsigned long long start = (first + part - 1) / part * part;
  const unsigned long long step = defers ? part : (end + part - 1) / part * part - start;
  for (unsigned long long next = start; next < end; next += step) {
    if (defers)
      startPartOfGrid(unsigned(next / part));
    blocks.start(uint3{unsigned(next % grid.x), unsigned(next / grid.x % grid.y),
                       unsigned(next / grid.x / grid.y)},
                 all - next < step ? all - next : step);
    body(blocks, fast);
  }
}

// A kernel is compiled once for any machine, and with vector loops, again for each wider vector.
#define HPCM_COPY_FOR(name, ...)                                                                   \
  template <class Body>                                                                            \
  __attribute__((flatten, noinline, ##__VA_ARGS__)) void name(const Body &body, Claim claim) {     \
    runClaimed(body, claim, true);                                                                 \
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
bool runWithVectors(std::false_type, const Body &, Claim) {
  return false;
}

template <class Body>
bool runWithVectors(std::true_type, const Body &body, Claim claim) {
  const int width = vectorWidth();
  if (width == 0 || claim.sums == Sums::direct || !allocationsAreModest() ||
      1ULL * ::gridDim.x * ::blockDim.x > __INT_MAX__)
    return false;
#ifdef __x86_64__
  (width == 512 ? runOnAvx512<Body> : runOnAvx2<Body>)(body, claim);
#else
  runOnVectors(body, claim);
#endif
  return true;
}

// Calls body(blocks, fast), which is to go through the blocks. Only `fast` code uses vectors.
template <bool hasVectorLoops, bool joinsBlocks, class Body>
void runBlocks(Sums sums, const Body &body) {
  const Claim claim{sums, claimBlocks(), joinsBlocks ? blocksToJoin(sums) : 1};
  if (!runWithVectors(std::integral_constant<bool, hasVectorLoops>(), body, claim))
    runClaimed(body, claim, false);
}

} // namespace cpu
} // namespace hpcm

#endif
