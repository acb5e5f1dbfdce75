// The four things that warp.h needs of an AMD wavefront.
#ifndef HPCM_HIP_WAVEFRONT_H
#define HPCM_HIP_WAVEFRONT_H

namespace hpcm {
namespace wavefront {

__device__ inline unsigned lane() { return __lane_id(); }

// A bit for each active lane that votes yes.
__device__ inline unsigned long long ballot(bool vote) { return hpcm_hip_ballot(vote); }

// The word that another lane passes.
__device__ inline int read(int word, unsigned source) {
  return __builtin_amdgcn_ds_bpermute(int(source * sizeof word), word);
}

// Lanes run in lockstep, so this only keeps memory accesses on their side of it.
__device__ inline void order() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

} // namespace wavefront
} // namespace hpcm

#endif
