// Barriers, fences and warp functions. Each needs a row in api/kernel.txt. The shuffles and votes
// are templates, so that a program's own overloads win rather than clash.
#ifndef HPCM_CPU_COOPERATION_H
#define HPCM_CPU_COOPERATION_H

#include <hpcm/cpu/runtime.h>

namespace hpcm {
namespace cpu {

inline unsigned lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}

template <class T>
unsigned long long toBits(T value) {
  static_assert(sizeof(T) <= 8, "a lane can pass at most 8 bytes");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T fromBits(unsigned long long bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// The lane that each kind of shuffle reads, in a warp that is cut into segments of `width` lanes.
inline unsigned laneAt(unsigned lane, unsigned index, unsigned width) {
  return (lane & ~(width - 1)) | (index & (width - 1));
}
inline unsigned laneBelow(unsigned lane, unsigned delta, unsigned width) {
  return (lane & (width - 1)) >= delta % warpSize ? lane - delta % warpSize : lane;
}
inline unsigned laneAbove(unsigned lane, unsigned delta, unsigned width) {
  return (lane & (width - 1)) + delta % warpSize < width ? lane + delta % warpSize : lane;
}
inline unsigned laneAcross(unsigned lane, unsigned bits, unsigned width) {
  const unsigned other = lane ^ (bits % warpSize);
  return other <= (lane | (width - 1)) ? other : lane;
}

// Calls visit(lane, its value) for each lane of the mask.
template <class T, class Visit>
void visitLanes(unsigned mask, T value, Visit visit) {
  for (unsigned left = warpExchange(mask, 0, 0).lanes; left != 0; left &= left - 1) {
    const unsigned source = __builtin_ctz(left);
    visit(source, fromBits<T>(warpExchange(mask, toBits(value), source).value));
  }
}

} // namespace cpu
} // namespace hpcm

inline void __syncthreads() { hpcm::cpu::blockBarrier(false); }
inline int __syncthreads_count(int vote) { return hpcm::cpu::blockBarrier(vote != 0).yes; }
inline int __syncthreads_or(int vote) { return hpcm::cpu::blockBarrier(vote != 0).yes != 0; }
inline int __syncthreads_and(int vote) { return hpcm::cpu::blockBarrier(vote == 0).yes == 0; }

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

[[noreturn]] inline void __trap() { hpcm::cpu::trap(); }

inline void __syncwarp(unsigned mask = ~0U) { hpcm::cpu::warpExchange(mask, 0, 0); }
inline unsigned __activemask(int line = __builtin_LINE()) {
  return hpcm::cpu::convergedExchange(line, 0, 0).lanes;
}

// Small types are promoted, as CUDA's overloads promote them.
#define HPCM_SHUFFLE(name, Which, source)                                                          \
  template <class T>                                                                               \
  auto name##_sync(unsigned mask, T value, Which which, int width = warpSize)                      \
      -> decltype(+value) {                                                                        \
    using namespace hpcm::cpu;                                                                     \
    return fromBits<decltype(+value)>(                                                             \
        warpExchange(mask, toBits(+value), source(lane(), which, width)).value);                   \
  }                                                                                                \
  template <class T>                                                                               \
  auto name(T value, Which which, int width = warpSize, int line = __builtin_LINE())               \
      -> decltype(+value) {                                                                        \
    using namespace hpcm::cpu;                                                                     \
    return fromBits<decltype(+value)>(                                                             \
        convergedExchange(line, toBits(+value), source(lane(), which, width)).value);              \
  }
HPCM_SHUFFLE(__shfl, int, laneAt)
HPCM_SHUFFLE(__shfl_up, unsigned, laneBelow)
HPCM_SHUFFLE(__shfl_down, unsigned, laneAbove)
HPCM_SHUFFLE(__shfl_xor, int, laneAcross)
#undef HPCM_SHUFFLE

#define HPCM_VOTE(Result, name, outcome)                                                           \
  template <class = void>                                                                          \
  Result name##_sync(unsigned mask, int vote) {                                                    \
    const hpcm::cpu::WarpResult votes = hpcm::cpu::warpExchange(mask, vote != 0, 0);               \
    return outcome;                                                                                \
  }                                                                                                \
  template <class = void>                                                                          \
  Result name(int vote, int line = __builtin_LINE()) {                                             \
    const hpcm::cpu::WarpResult votes = hpcm::cpu::convergedExchange(line, vote != 0, 0);          \
    return outcome;                                                                                \
  }
HPCM_VOTE(unsigned, __ballot, votes.nonzero)
HPCM_VOTE(int, __any, votes.nonzero != 0)
HPCM_VOTE(int, __all, votes.nonzero == votes.lanes)
#undef HPCM_VOTE

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  unsigned same = 0;
  const unsigned long long mine = hpcm::cpu::toBits(value);
  hpcm::cpu::visitLanes(mask, mine, [&](unsigned lane, unsigned long long theirs) {
    same |= unsigned(theirs == mine) << lane;
  });
  return same;
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int *allSame) {
  const unsigned lanes = hpcm::cpu::warpExchange(mask, 0, 0).lanes;
  *allSame = __match_any_sync(mask, value) == lanes;
  return *allSame ? mask : 0;
}

#define HPCM_REDUCE(name, combined)                                                                \
  template <class T>                                                                               \
  auto name(unsigned mask, T value) -> decltype(+value) {                                          \
    auto total = +value;                                                                           \
    hpcm::cpu::visitLanes(mask, total, [&](unsigned lane, decltype(total) other) {                 \
      if (lane != hpcm::cpu::lane())                                                               \
        total = combined;                                                                          \
    });                                                                                            \
    return total;                                                                                  \
  }
HPCM_REDUCE(__reduce_add_sync, unsigned(total) + unsigned(other))
HPCM_REDUCE(__reduce_min_sync, other < total ? other : total)
HPCM_REDUCE(__reduce_max_sync, other > total ? other : total)
HPCM_REDUCE(__reduce_and_sync, (total & other))
HPCM_REDUCE(__reduce_or_sync, (total | other))
HPCM_REDUCE(__reduce_xor_sync, (total ^ other))
#undef HPCM_REDUCE

#endif
