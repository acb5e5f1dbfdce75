// On cuda a launch is the native one, so kernels compile to the code that they did before.
#ifndef HPCM_CUDA_KERNEL_H
#define HPCM_CUDA_KERNEL_H

// clang-format off
#ifdef __CUDA_ARCH__
#define HPCM_LAUNCH(kernel, ...) kernel<<<__VA_ARGS__>>>
#else
// The assignment takes in the grid, and leaves the rest of the configuration as it is.
#define HPCM_LAUNCH(kernel, ...)                                                                   \
  kernel<<<::hpcm::device::TimedLaunch(HPCM_SITE, #kernel) = __VA_ARGS__>>>
// clang-format on

#include <hpcm/device/timed_launch.h>

namespace hpcm {
namespace device {

// nvcc turns the chevrons into a call of this name, and the host's compiler then finds this
// function by its first argument. If it did not, the launch would be the same, and not timed.
inline unsigned __cudaPushCallConfiguration(TimedLaunch &launch, dim3 block, size_t sharedBytes = 0,
                                            cudaStream_t stream = nullptr) {
  launch.begin(stream);
  return ::__cudaPushCallConfiguration(launch, block, sharedBytes, stream);
}

} // namespace device
} // namespace hpcm
#endif

#define HPCM_SHARED_ARRAY(name, ...) extern __shared__ __VA_ARGS__ name[]

// The warp functions without a mask, which sm_70 and later lack.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define HPCM_SHUFFLE(name, Which)                                                                  \
  template <class T>                                                                               \
  __device__ __forceinline__ auto name(T value, Which which, int width = 32) -> decltype(+value) { \
    return name##_sync(__activemask(), +value, which, width);                                      \
  }
HPCM_SHUFFLE(__shfl, int)
HPCM_SHUFFLE(__shfl_up, unsigned)
HPCM_SHUFFLE(__shfl_down, unsigned)
HPCM_SHUFFLE(__shfl_xor, int)
#undef HPCM_SHUFFLE
#endif

// The toolkit still declares the votes, but its assembler rejects them. libcu++ has classes called
// __any and __all, which survive another name, as long as the host and the device agree on it.
#define HPCM_VOTE(Result, name)                                                                    \
  template <class = void>                                                                          \
  __device__ __forceinline__ Result hpcm_##name(int vote) {                                        \
    return __##name##_sync(__activemask(), vote);                                                  \
  }
HPCM_VOTE(unsigned, ballot)
HPCM_VOTE(int, any)
HPCM_VOTE(int, all)
#undef HPCM_VOTE
#define __ballot hpcm_ballot
#define __any hpcm_any
#define __all hpcm_all

#endif
