// Stands in for the public headers of thrust/system/cuda.
#ifndef HPCM_PORTABLE_THRUST_CUDA_H
#define HPCM_PORTABLE_THRUST_CUDA_H

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/system_error.h>

#endif
