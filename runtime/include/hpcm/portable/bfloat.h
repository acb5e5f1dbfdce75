// Stands in for cuda_bf16.h.
#ifndef HPCM_PORTABLE_BFLOAT_H
#define HPCM_PORTABLE_BFLOAT_H

#include <hpcm/portable/half.h>

HPCM16_FORMAT(__nv_bfloat16, bfloat16, 7)

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#endif
