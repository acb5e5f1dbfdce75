// CUDA's kernel language on the hip device.
#ifndef HPCM_HIP_KERNEL_H
#define HPCM_HIP_KERNEL_H

// nvcc gives every CUDA source these headers, and programs rely on it.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// clang-format off
#include <hpcm/hip/begin_native.h>
#include <hip/hip_runtime.h>
#include <hpcm/hip/end_native.h>
// clang-format on

#include <hpcm/device/timed_launch.h>
#include <hpcm/hip/atomics.h>
#include <hpcm/hip/indices.h>
#include <hpcm/hip/math.h>
#include <hpcm/hip/wavefront.h>

#include <hpcm/hip/warp.h>

#ifdef __HIP_DEVICE_COMPILE__
#define __CUDA_ARCH__ HPCM_CUDA_ARCH
#endif

[[noreturn]] __device__ inline void __trap() { __builtin_trap(); }

namespace hpcm {
namespace hip {

struct Configuration {
  dim3 grid, block;
  size_t sharedBytes;
  hipStream_t stream;
};

inline Configuration &configuration() {
  static thread_local Configuration latest;
  return latest;
}

inline dim3 configure(device::TimedLaunch &&launch, dim3 grid, dim3 block, size_t sharedBytes = 0,
                      hipStream_t stream = nullptr) {
  // A launch that succeeds would make HIP forget the error of the one before it.
  (hpcmPeekAtLastError)();
  configuration() = {grid, block, sharedBytes, stream};
  launch.begin(stream);
  return grid;
}

} // namespace hip
} // namespace hpcm

// Clang takes no braces between the chevrons, so a function receives the configuration. Clang
// evaluates the four parts from left to right.
// clang-format off
#define HPCM_LAUNCH(kernel, ...)                                                                   \
  kernel<<<::hpcm::hip::configure({HPCM_SITE, #kernel}, __VA_ARGS__),                              \
           ::hpcm::hip::configuration().block,                                                     \
           ::hpcm::hip::configuration().sharedBytes, ::hpcm::hip::configuration().stream>>>
// clang-format on
#define HPCM_SHARED_ARRAY(name, ...) extern __shared__ __VA_ARGS__ name[]

#endif
