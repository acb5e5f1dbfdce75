/* On hip streams, events and dim3 are HIP's, so that they also suit its libraries. Enumerations
 * keep CUDA's numbers. Vectors are CUDA's plain structs: HIP's have operators that clash with a
 * program's own, and members that are not numbers. */
#ifndef HPCM_HIP_TYPES_H
#define HPCM_HIP_TYPES_H

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif

#ifdef __cplusplus
extern "C++" {
#endif
/* clang-format off */
#include <hpcm/generated/hip_begin_vectors.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hpcm/generated/hip_end_vectors.h>
/* clang-format on */
#ifdef __cplusplus
}
#endif

#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif
#ifndef __HIP__
#define __managed__
#define __launch_bounds__(...)
#endif
#define __grid_constant__

#include <hpcm/cpu/vector_types.h>

#define CUstream_st ihipStream_t
#define CUevent_st ihipEvent_t
#include <hpcm/generated/cuda_types.h>
#undef CUstream_st
#undef CUevent_st

/* HIP's null stream is always the legacy one here. */
#undef hpcmStreamLegacy
#define hpcmStreamLegacy ((hpcmStream_t)0)

#endif
