/* The qualifiers and types that every file sees on the cpu device. */
#ifndef HPCM_CPU_TYPES_H
#define HPCM_CPU_TYPES_H

/* The compiler reads these annotations to find kernels and shared memory. __device__ has none,
 * since C++ allows no attribute where a device lambda has it. */
#ifdef HPCM_ANNOTATE
#define HPCM_ANNOTATION(text) __attribute__((annotate(text)))
#else
#define HPCM_ANNOTATION(text)
#endif

/* Portable headers often define these as nothing for host compilers. */
#if defined(__HPCMCC__) || !defined(__host__)
#define __host__
#endif
#if defined(__HPCMCC__) || !defined(__device__)
#define __device__
#endif
#if defined(__HPCMCC__) || !defined(__global__)
#define __global__ HPCM_ANNOTATION("hpcm.kernel")
#endif
/* The wrapper reads these marks to find device code and variables, and removes them. */
#ifdef HPCM_MARK_SIDES
#undef __host__
#undef __device__
#undef __global__
#define __host__ __hpcm_host__
#define __device__ __hpcm_device__
#define __global__ __hpcm_device__ HPCM_ANNOTATION("hpcm.kernel")
#define __constant__ __hpcm_device__
#define __managed__ __hpcm_device__
#else
#define __constant__
#define __managed__
#endif
#ifdef __HPCMCC__
/* A worker runs one block at a time, so what is the worker's own is the block's. */
#define __shared__ thread_local HPCM_ANNOTATION("hpcm.shared")
#else
#define __shared__
#endif
#ifndef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#define __grid_constant__

#include <hpcm/cpu/vector_types.h>
#include <hpcm/generated/cuda_types.h>

#endif
