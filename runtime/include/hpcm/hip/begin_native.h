// ROCm's own headers go between this header and end_native.h. There the names below mean what HIP
// means by them, with wavefronts of 64 lanes. Everywhere else they mean what CUDA does.
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDA_ARCH__

// Newer versions of HIP would add warp functions with 64-bit masks.
#ifndef HIP_DISABLE_WARP_SYNC_BUILTINS
#define HIP_DISABLE_WARP_SYNC_BUILTINS
#endif

#include <hpcm/generated/hip_begin_vectors.h>

#define warpSize hpcm_hip_warpSize
#define __shfl hpcm_hip_shfl
#define __shfl_up hpcm_hip_shfl_up
#define __shfl_down hpcm_hip_shfl_down
#define __shfl_xor hpcm_hip_shfl_xor
#define __ballot hpcm_hip_ballot
#define __any hpcm_hip_any
#define __all hpcm_hip_all
#define __popc hpcm_hip_popc
#define __popcll hpcm_hip_popcll
#define __ffs hpcm_hip_ffs
#define __ffsll hpcm_hip_ffsll
#define __ldg hpcm_hip_ldg
#define atomicAdd hpcm_hip_atomicAdd
#define atomicAdd_system hpcm_hip_atomicAdd_system
#define atomicSub hpcm_hip_atomicSub
#define atomicSub_system hpcm_hip_atomicSub_system
#define atomicExch hpcm_hip_atomicExch
#define atomicExch_system hpcm_hip_atomicExch_system
#define atomicMin hpcm_hip_atomicMin
#define atomicMin_system hpcm_hip_atomicMin_system
#define atomicMax hpcm_hip_atomicMax
#define atomicMax_system hpcm_hip_atomicMax_system
#define atomicInc hpcm_hip_atomicInc
#define atomicInc_system hpcm_hip_atomicInc_system
#define atomicDec hpcm_hip_atomicDec
#define atomicDec_system hpcm_hip_atomicDec_system
#define atomicCAS hpcm_hip_atomicCAS
#define atomicCAS_system hpcm_hip_atomicCAS_system
#define atomicAnd hpcm_hip_atomicAnd
#define atomicAnd_system hpcm_hip_atomicAnd_system
#define atomicOr hpcm_hip_atomicOr
#define atomicOr_system hpcm_hip_atomicOr_system
#define atomicXor hpcm_hip_atomicXor
#define atomicXor_system hpcm_hip_atomicXor_system
#define threadIdx hpcm_hip_threadIdx
#define blockIdx hpcm_hip_blockIdx
#define blockDim hpcm_hip_blockDim
#define gridDim hpcm_hip_gridDim
