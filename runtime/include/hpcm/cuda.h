/* The CUDA runtime API under the prefix hpcm, and CUDA's kernel language. Each call has the
 * contract of its CUDA namesake. The back end is cpu unless HPCM_DEVICE_CUDA or HPCM_DEVICE_HIP
 * is defined. */
#ifndef HPCM_CUDA_H
#define HPCM_CUDA_H

#include <hpcm/call_site.h>
#include <stddef.h>

/* The __CUDA_ARCH__ of device code on cpu and hip. */
#define HPCM_CUDA_ARCH 750

#ifdef HPCM_DEVICE_CUDA
#include <hpcm/cuda/types.h>
#elif defined(HPCM_DEVICE_HIP)
#include <hpcm/hip/types.h>
#else
#include <hpcm/cpu/types.h>
#endif

#include <hpcm/device/structs.h>

#include <hpcm/generated/cuda_functions.h>

#ifdef __cplusplus
extern "C++" {
#include <hpcm/device/overloads.h>
}
#endif

#include <hpcm/device/resources.h>

#if defined(__HPCMCC__) && defined(__cplusplus)
extern "C++" {
#ifdef HPCM_DEVICE_CUDA
#include <hpcm/cuda/kernel.h>
#elif defined(HPCM_DEVICE_HIP)
#include <hpcm/hip/kernel.h>
#else
#include <hpcm/cpu/kernel.h>
#endif
#include <hpcm/device/launch_macros.h>
#ifndef HPCM_DEVICE_CUDA
#include <hpcm/portable/intrinsics.h>
#endif
#include <hpcm/device/ptx.h>
#include <hpcm/device/shifts.h>
#include <hpcm/device/texture_fetch.h>
}
#endif

/* Only one library defines each of these symbols, so objects built for two back ends cannot link.
 */
HPCM_BEGIN_C
#ifdef HPCM_DEVICE_CUDA
extern HPCM_EXPORT const char hpcm_object_needs_device_cuda;
static const char *const hpcm_device_check __attribute__((used)) = &hpcm_object_needs_device_cuda;
#elif defined(HPCM_DEVICE_HIP)
extern HPCM_EXPORT const char hpcm_object_needs_device_hip;
#ifndef __HIP_DEVICE_COMPILE__
static const char *const hpcm_device_check __attribute__((used)) = &hpcm_object_needs_device_hip;
#endif
#else
extern HPCM_EXPORT const char hpcm_object_needs_device_cpu;
static const char *const hpcm_device_check __attribute__((used)) = &hpcm_object_needs_device_cpu;
#endif
HPCM_END_C

#endif
