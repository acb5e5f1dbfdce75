// Runs a library's device-wide algorithm as kernels whose threads each take a run of items.
#ifndef HPCM_PORTABLE_CHUNKS_H
#define HPCM_PORTABLE_CHUNKS_H

#include <hpcm/cuda.h>
#ifndef HPCM_DEVICE_HIP
#include <hpcm/cpu/bound_kernel.h>
#endif

namespace hpcm {
namespace portable {

// Cuts items into runs. The cuts depend on the count alone, so that a sum has the same bits
// whatever the number of workers.
struct Chunks {
#ifdef HPCM_DEVICE_HIP
  static constexpr size_t most = 4096;
#else
  static constexpr size_t most = 256;
#endif
  size_t items, each, count;

  Chunks(size_t total, size_t fewestItems)
      : items(total), each(total / most >= fewestItems ? total / most + 1 : fewestItems),
        count((total + each - 1) / each) {}
  __host__ __device__ size_t begin(size_t chunk) const { return chunk * each; }
  __host__ __device__ size_t end(size_t chunk) const {
    return chunk + 1 < count ? (chunk + 1) * each : items;
  }
};

#if !defined(HPCM_DEVICE_HIP)

// Calls work(index) on the device for each index below the count, in the order of the stream.
template <class Work>
hpcmError_t forEachIndex(hpcmStream_t stream, size_t count, Work work) {
  if (count == 0)
    return hpcmSuccess;
  const auto kernel = [](Work own) { own(size_t(::blockIdx.x)); };
  return cpu::launchBound<Work>(
      {nullptr, "Thrust or CUB", dim3(unsigned(count)), dim3(1), 0, stream},
      static_cast<void (*)(Work)>(kernel), work);
}

#elif defined(__HPCMCC__)

template <class Work>
__global__ void indexKernel(size_t count, Work work) {
  const size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count)
    work(index);
}

template <class Work>
hpcmError_t forEachIndex(hpcmStream_t stream, size_t count, Work work) {
  if (count == 0)
    return hpcmSuccess;
  hpcmLaunch(indexKernel<Work>, unsigned((count + 63) / 64), 64, 0, stream)(count, work);
  return hpcmPeekAtLastError();
}

#endif

} // namespace portable
} // namespace hpcm

#endif
