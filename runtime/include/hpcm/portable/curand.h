/* Stands in for curand.h and curand_kernel.h. */
#ifndef HPCM_PORTABLE_CURAND_H
#define HPCM_PORTABLE_CURAND_H

#ifndef __cplusplus
#error "except with HPCM_DEVICE=cuda, cuRAND needs C++"
#else
extern "C++" {
#include <hpcm/portable/curand/host.h>
}
#endif

#endif
