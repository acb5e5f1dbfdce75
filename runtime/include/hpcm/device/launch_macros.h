// What migration writes for the two pieces of CUDA syntax that are not C++.
#ifndef HPCM_DEVICE_LAUNCH_MACROS_H
#define HPCM_DEVICE_LAUNCH_MACROS_H

// hpcmLaunch(kernel, grid, block[, sharedBytes[, stream]])(arguments) is
// kernel<<<grid, block, sharedBytes, stream>>>(arguments). A kernel name that holds a comma goes in
// parentheses. Macros are expanded before the kernel is split from its configuration.
#define hpcmLaunch(...) HPCM_LAUNCH(__VA_ARGS__)

// HPCM_DYNAMIC_SHARED(T, name) is extern __shared__ T name[]. T may hold up to three commas.
#define HPCM_DYNAMIC_SHARED(...)                                                                   \
  HPCM_SIXTH(__VA_ARGS__, HPCM_SHARED_4, HPCM_SHARED_3, HPCM_SHARED_2, HPCM_SHARED_1, )(__VA_ARGS__)
#define HPCM_SIXTH(a, b, c, d, e, sixth, ...) sixth
#define HPCM_SHARED_1(a, name) HPCM_SHARED_ARRAY(name, a)
#define HPCM_SHARED_2(a, b, name) HPCM_SHARED_ARRAY(name, a, b)
#define HPCM_SHARED_3(a, b, c, name) HPCM_SHARED_ARRAY(name, a, b, c)
#define HPCM_SHARED_4(a, b, c, d, name) HPCM_SHARED_ARRAY(name, a, b, c, d)

#endif
