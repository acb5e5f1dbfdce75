// The loop forms of a kernel. `hpc-migrate lower` wraps the body of a kernel whose threads do not
// cooperate in a call of threadLoop, which then runs many blocks in the one call.
#ifndef HPCM_CPU_THREAD_LOOP_H
#define HPCM_CPU_THREAD_LOOP_H

#include <hpcm/cpu/runtime.h>

namespace hpcm {
namespace cpu {

enum class Form {
  simd,     // The threads are independent.
  serial,   // They run one after another.
  published // As serial, and the thread-local indices are kept current.
};

inline void advance(uint3 &index, const dim3 &size) {
  if (++index.x < size.x)
    return;
  index.x = 0;
  if (++index.y < size.y)
    return;
  index.y = 0;
  ++index.z;
}

template <bool Publish, class Body>
void serialLoop(const Body &body, unsigned long long blocks) {
  const dim3 size = ::blockDim, grid = ::gridDim;
  const Body original = body;
  for (uint3 block = ::blockIdx; blocks != 0; --blocks, advance(block, grid)) {
    if (Publish)
      ::blockIdx = block;
    for (unsigned z = 0; z < size.z; ++z)
      for (unsigned y = 0; y < size.y; ++y)
        for (unsigned x = 0; x < size.x; ++x) {
          if (Publish)
            ::threadIdx = uint3{x, y, z};
          Body thread = original;
          thread(uint3{x, y, z}, block, size, grid);
        }
  }
}

// A guard such as `if (i < n)` needs masked stores, which plain x86-64 lacks.
#if defined(__x86_64__) && !defined(__AVX2__)
#define HPCM_VECTOR_TARGET __attribute__((target("avx2")))
#define HPCM_HAS_VECTOR_TARGET __builtin_cpu_supports("avx2")
#else
#define HPCM_VECTOR_TARGET
#define HPCM_HAS_VECTOR_TARGET true
#endif

// The loop counts a signed global x, to which blockIdx.x * blockDim.x + threadIdx.x folds back.
// Compilers will not vectorize over an unsigned index, since it might wrap.
template <class Body>
HPCM_VECTOR_TARGET __attribute__((flatten)) void vectorLoop(const Body &body,
                                                            unsigned long long blocks) {
  const dim3 size = ::blockDim, grid = ::gridDim;
  const Body original = body;
  for (uint3 block = ::blockIdx; blocks != 0; --blocks, advance(block, grid)) {
    const unsigned start = block.x * size.x;
    const int first = int(start), end = int(start + size.x);
    if (first < 0 || end <= first)
      __builtin_unreachable();
    for (unsigned z = 0; z < size.z; ++z)
      for (unsigned y = 0; y < size.y; ++y) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
        for (int x = first; x < end; ++x) {
          Body thread = original;
          thread(uint3{unsigned(x) - start, y, z}, block, size, grid);
        }
      }
  }
}

template <Form form>
struct Loop {
  template <class Body>
  static void run(const Body &body, unsigned long long blocks) {
    serialLoop<form == Form::published>(body, blocks);
  }
};

template <>
struct Loop<Form::simd> {
  template <class Body>
  static void run(const Body &body, unsigned long long blocks) {
    if ((unsigned long long)::gridDim.x * ::blockDim.x <= __INT_MAX__ && HPCM_HAS_VECTOR_TARGET)
      vectorLoop(body, blocks);
    else
      serialLoop<false>(body, blocks);
  }
};

// Calls body(threadIdx, blockIdx, blockDim, gridDim) for each thread, on a fresh copy of the body.
template <Form form, class Body>
inline void threadLoop(const Body &body) {
  Loop<form>::run(body, claimBlocks());
}

#undef HPCM_VECTOR_TARGET
#undef HPCM_HAS_VECTOR_TARGET

} // namespace cpu
} // namespace hpcm

#endif
