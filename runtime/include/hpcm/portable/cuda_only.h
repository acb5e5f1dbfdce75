// Marks a call that only an NVIDIA GPU can make. Migration reports each use, and a compile fails.
#ifndef HPCM_PORTABLE_CUDA_ONLY_H
#define HPCM_PORTABLE_CUDA_ONLY_H

#define HPCM_CUDA_ONLY_TEXT(advice)                                                                \
  "it builds only with HPCM_DEVICE=cuda; for other devices, " advice " [cuda-only]"
#if defined(__clang__) || __GNUC__ >= 12
#define HPCM_CUDA_ONLY(advice) __attribute__((unavailable(HPCM_CUDA_ONLY_TEXT(advice))))
#else
#define HPCM_CUDA_ONLY(advice) __attribute__((error(HPCM_CUDA_ONLY_TEXT(advice))))
#endif

#endif
