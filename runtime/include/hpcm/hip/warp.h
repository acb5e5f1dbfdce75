// CUDA's warp functions on AMD's wavefronts. A wavefront of 64 lanes is two warps of 32, which
// never see each other's lanes, so lane numbers and masks are CUDA's. The functions are templates,
// so that a program's own overloads win rather than clash.
//
// Only hpcm::wavefront touches the hardware, and a test puts a model in its place.
#ifndef HPCM_HIP_WARP_H
#define HPCM_HIP_WARP_H

static constexpr int warpSize = 32;

namespace hpcm {
namespace hip {

__device__ inline unsigned lane() { return wavefront::lane() % warpSize; }
__device__ inline unsigned firstOfWarp() { return wavefront::lane() - lane(); }

__device__ inline unsigned ballot(bool vote) {
  return unsigned(wavefront::ballot(vote) >> firstOfWarp());
}

template <class T>
__device__ T readLane(T value, unsigned source) {
  int words[(sizeof value + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (int &word : words)
    word = wavefront::read(word, firstOfWarp() + source);
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

// The lane that each kind of shuffle reads, in a warp that is cut into segments of `width` lanes.
__device__ inline unsigned laneAt(unsigned index, unsigned width) {
  return (lane() & ~(width - 1)) | (index & (width - 1));
}
__device__ inline unsigned laneBelow(unsigned delta, unsigned width) {
  return (lane() & (width - 1)) >= delta % warpSize ? lane() - delta % warpSize : lane();
}
__device__ inline unsigned laneAbove(unsigned delta, unsigned width) {
  return (lane() & (width - 1)) + delta % warpSize < width ? lane() + delta % warpSize : lane();
}
__device__ inline unsigned laneAcross(unsigned bits, unsigned width) {
  const unsigned other = lane() ^ (bits % warpSize);
  return other <= (lane() | (width - 1)) ? other : lane();
}

// Calls visit(lane, its value) for each active lane of the mask. All lanes make every round, since
// one that has left the loop cannot be read.
template <class T, class Visit>
__device__ void visitLanes(unsigned mask, T value, Visit visit) {
  const unsigned lanes = mask & ballot(true);
  for (unsigned source = 0; source < warpSize; ++source) {
    const T theirs = readLane(value, source);
    if (lanes >> source & 1)
      visit(source, theirs);
  }
}

} // namespace hip
} // namespace hpcm

template <class = void>
__device__ void __syncwarp(unsigned = ~0U) {
  hpcm::wavefront::order();
}

template <class = void>
__device__ unsigned __activemask() {
  return hpcm::hip::ballot(true);
}

// Small types are promoted, as CUDA's overloads promote them.
#define HPCM_SHUFFLE(name, Which, source)                                                          \
  template <class T>                                                                               \
  __device__ auto name##_sync(unsigned, T value, Which which, int width = warpSize)                \
      -> decltype(+value) {                                                                        \
    return hpcm::hip::readLane(+value, hpcm::hip::source(which, width));                           \
  }                                                                                                \
  template <class T>                                                                               \
  __device__ auto name(T value, Which which, int width = warpSize) -> decltype(+value) {           \
    return hpcm::hip::readLane(+value, hpcm::hip::source(which, width));                           \
  }
HPCM_SHUFFLE(__shfl, int, laneAt)
HPCM_SHUFFLE(__shfl_up, unsigned, laneBelow)
HPCM_SHUFFLE(__shfl_down, unsigned, laneAbove)
HPCM_SHUFFLE(__shfl_xor, int, laneAcross)
#undef HPCM_SHUFFLE

#define HPCM_VOTE(Result, name, outcome)                                                           \
  template <class = void>                                                                          \
  __device__ Result name##_sync(unsigned mask, int vote) {                                         \
    return outcome;                                                                                \
  }                                                                                                \
  template <class = void>                                                                          \
  __device__ Result name(int vote) {                                                               \
    return name##_sync<>(~0U, vote);                                                               \
  }
HPCM_VOTE(unsigned, __ballot, hpcm::hip::ballot(vote != 0) & mask)
HPCM_VOTE(int, __any, (hpcm::hip::ballot(vote != 0) & mask) != 0)
HPCM_VOTE(int, __all, (hpcm::hip::ballot(vote == 0) & mask) == 0)
#undef HPCM_VOTE

template <class T>
__device__ unsigned __match_any_sync(unsigned mask, T value) {
  unsigned long long mine = 0;
  __builtin_memcpy(&mine, &value, sizeof value);
  unsigned same = 0;
  hpcm::hip::visitLanes(mask, mine, [&](unsigned lane, unsigned long long theirs) {
    same |= unsigned(theirs == mine) << lane;
  });
  return same;
}

template <class T>
__device__ unsigned __match_all_sync(unsigned mask, T value, int *allSame) {
  const unsigned lanes = mask & hpcm::hip::ballot(true);
  *allSame = __match_any_sync(mask, value) == lanes;
  return *allSame ? mask : 0;
}

#define HPCM_REDUCE(name, combined)                                                                \
  template <class T>                                                                               \
  __device__ auto name(unsigned mask, T value) -> decltype(+value) {                               \
    auto total = +value;                                                                           \
    hpcm::hip::visitLanes(mask, total, [&](unsigned lane, decltype(total) other) {                 \
      if (lane != hpcm::hip::lane())                                                               \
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
