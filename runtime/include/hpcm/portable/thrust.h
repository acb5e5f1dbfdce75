// Comes before each of Thrust's public headers, and chooses its device system.
#ifndef HPCM_PORTABLE_THRUST_H
#define HPCM_PORTABLE_THRUST_H

#include <hpcm/cuda.h>

#ifdef HPCM_DEVICE_HIP
#error                                                                                             \
    "Thrust is not supported on hip: use CUB's device primitives, or build for cpu or cuda [no-hip-thrust]"
#else
// The value may be the name of a macro that Thrust has yet to define.
#define THRUST_DEVICE_SYSTEM_CUDA 1
// A program that chooses one of Thrust's host systems itself keeps it.
#if !defined(THRUST_DEVICE_SYSTEM) || THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
#include <hpcm/cpu/thrust_system.h>
#endif
#endif

#endif
