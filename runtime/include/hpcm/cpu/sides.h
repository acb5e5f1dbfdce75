// What the wrapper needs in order to give a __host__ __device__ function a body for each side.
#ifndef HPCM_CPU_SIDES_H
#define HPCM_CPU_SIDES_H

#include <hpcm/call_site.h>

namespace hpcm {
namespace cpu {

// Whether a kernel made this call. The answer is the same throughout any one function, so the
// compiler may take it out of loops.
HPCM_EXPORT __attribute__((const)) bool onDevice();

} // namespace cpu
} // namespace hpcm

#endif
