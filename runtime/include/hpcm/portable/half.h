// Stands in for cuda_fp16.h.
#ifndef HPCM_PORTABLE_HALF_H
#define HPCM_PORTABLE_HALF_H

#include <hpcm/portable/narrow_type.h>

HPCM16_FORMAT(__half, half, 10)

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;

#endif
