// What the portable CUB and cooperative groups need of a warp, which has 32 lanes on every device.
#ifndef HPCM_PORTABLE_LANES_H
#define HPCM_PORTABLE_LANES_H

#include <hpcm/cuda.h>

namespace hpcm {
namespace portable {

__device__ inline unsigned threadRank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline unsigned blockSize() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline unsigned lane() { return threadRank() % 32; }

// The mask of `count` lanes from `first` on.
__device__ inline unsigned laneRange(unsigned first, unsigned count) {
  return (count >= 32 ? ~0U : (1U << count) - 1) << first;
}

// The value of any trivially copyable type that the source lane passes.
template <class T>
__device__ T readLane(unsigned mask, T value, unsigned source) {
  unsigned long long words[(sizeof value + 7) / 8] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (unsigned long long &word : words)
    word = __shfl_sync(mask, word, int(source));
  __builtin_memcpy(static_cast<void *>(&value), words, sizeof value);
  return value;
}

} // namespace portable
} // namespace hpcm

#endif
