/* Stands in for cuda.h. Code counts on that for these two, unlike on cuda_runtime.h. */
#ifndef HPCM_CUDA_DRIVER_H
#define HPCM_CUDA_DRIVER_H

#include <hpcm/cuda.h>
#include <stdint.h>
#include <stdlib.h>

#endif
