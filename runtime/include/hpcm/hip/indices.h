// threadIdx and its kin. In HIP 5 their members are empty objects that convert to a number, which
// printf, `auto` and templates take for something else. Here they are numbers.
#ifndef HPCM_HIP_INDICES_H
#define HPCM_HIP_INDICES_H

#define HPCM_COMPONENT(name, axis)                                                                 \
  __declspec(property(get = get_##axis)) unsigned axis;                                            \
  __device__ static unsigned get_##axis() { return hpcm_hip_##name.axis; }
#define HPCM_INDEX(name)                                                                           \
  struct hpcm_##name##_t {                                                                         \
    HPCM_COMPONENT(name, x)                                                                        \
    HPCM_COMPONENT(name, y)                                                                        \
    HPCM_COMPONENT(name, z)                                                                        \
    __device__ operator dim3() const { return dim3(x, y, z); }                                     \
    __device__ operator uint3() const { return uint3{x, y, z}; }                                   \
  };                                                                                               \
  static constexpr hpcm_##name##_t name {}
HPCM_INDEX(threadIdx);
HPCM_INDEX(blockIdx);
HPCM_INDEX(blockDim);
HPCM_INDEX(gridDim);
#undef HPCM_INDEX
#undef HPCM_COMPONENT

#endif
