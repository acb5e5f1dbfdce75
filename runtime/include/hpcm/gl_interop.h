/* Stands for cuda_gl_interop.h, which programs often include without using it. Its calls work only
 * on the cuda device. */
#ifndef HPCM_GL_INTEROP_H
#define HPCM_GL_INTEROP_H

#include <hpcm/cuda.h>

#ifdef HPCM_DEVICE_CUDA
#include <cuda_gl_interop.h>
#endif

#endif
