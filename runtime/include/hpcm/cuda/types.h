/* On cuda the types and constants are the toolkit's, so that they also suit its libraries. */
#ifndef HPCM_CUDA_TYPES_H
#define HPCM_CUDA_TYPES_H

#include <cuda.h>
#include <cuda_runtime.h>
#include <math_constants.h>

#include <hpcm/generated/cuda_native.h>

#endif
