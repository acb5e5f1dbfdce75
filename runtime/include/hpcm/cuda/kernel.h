// On cuda a launch is the native one, so kernels compile to the code that they did before.
#ifndef HPCM_CUDA_KERNEL_H
#define HPCM_CUDA_KERNEL_H

// clang-format off
#define HPCM_LAUNCH(kernel, ...) kernel<<<__VA_ARGS__>>>
// clang-format on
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
// The toolkit still declares the votes, but its assembler rejects them.
#define __ballot(vote) __ballot_sync(__activemask(), vote)
#define __any(vote) __any_sync(__activemask(), vote)
#define __all(vote) __all_sync(__activemask(), vote)
#endif

#endif
