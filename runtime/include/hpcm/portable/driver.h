/* The few names of the driver API that programs of the runtime API use: they compare errors with
 * CUDA_SUCCESS, and before CUDA 3 only the driver could tell the free memory. */
#ifndef HPCM_PORTABLE_DRIVER_H
#define HPCM_PORTABLE_DRIVER_H

typedef hpcmError_t CUresult;
#define CUDA_SUCCESS hpcmSuccess

HPCM_INLINE CUresult cuMemGetInfo(size_t *available, size_t *total) {
  return (hpcmMemGetInfo)(available, total);
}

#endif
