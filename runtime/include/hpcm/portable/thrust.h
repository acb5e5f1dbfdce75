// Comes before each of Thrust's public headers, and chooses its device system.
#ifndef HPCM_PORTABLE_THRUST_H
#define HPCM_PORTABLE_THRUST_H

#include <hpcm/cuda.h>

#if defined(HPCM_DEVICE_HIP)
#if !__has_include(<thrust/system/hip/config.h>)
#error "on hip, Thrust must be AMD's: install rocThrust, or name the folder of its headers in CPLUS_INCLUDE_PATH [missing-library]"
#include <thrust/system/hip/config.h>
#endif
#include <thrust/execution_policy.h>
THRUST_NAMESPACE_BEGIN
namespace cuda = hip;
THRUST_NAMESPACE_END

#else
// The value may be the name of a macro that Thrust has yet to define.
#define THRUST_DEVICE_SYSTEM_CUDA 1
// A program that chooses one of Thrust's host systems itself keeps it.
#if !defined(THRUST_DEVICE_SYSTEM) || THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
#include <hpcm/cpu/thrust_system.h>
#endif
#endif

#endif
