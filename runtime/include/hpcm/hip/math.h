// The device functions that HIP lacks, or has with another meaning than CUDA's.
#ifndef HPCM_HIP_MATH_H
#define HPCM_HIP_MATH_H

// HIP's are unsigned, so that `__ffs(x) - 1 < 0` would never hold.
__device__ inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
__device__ inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
__device__ inline int __ffs(int bits) { return __builtin_ffs(bits); }
__device__ inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

template <class T>
__device__ T __ldg(const T *address) {
  return *address;
}

// On the host HIP has only min(int, int), which would truncate any other argument. On the device it
// takes arguments of two types for doubles.
#define HPCM_EXTREME(name, comparison)                                                             \
  __host__ inline float name(float a, float b) { return __builtin_f##name##f(a, b); }              \
  __host__ inline double name(double a, double b) { return __builtin_f##name(a, b); }              \
  HPCM_PICK(__host__, unsigned, name, comparison)                                                  \
  HPCM_PICK(__host__, long, name, comparison)                                                      \
  HPCM_PICK(__host__, unsigned long, name, comparison)                                             \
  HPCM_PICK(__host__, long long, name, comparison)                                                 \
  HPCM_PICK(__host__, unsigned long long, name, comparison)                                        \
  HPCM_PICK(__host__ __device__, unsigned, u##name, comparison)                                    \
  HPCM_PICK(__host__ __device__, long long, ll##name, comparison)                                  \
  HPCM_PICK(__host__ __device__, unsigned long long, ull##name, comparison)                        \
  HPCM_MIXED(name, unsigned, int)                                                                  \
  HPCM_MIXED(name, unsigned long, long)                                                            \
  HPCM_MIXED(name, unsigned long long, long long)                                                  \
  HPCM_MIXED(name, double, float)                                                                  \
  HPCM_MIXED(name, int, char)                                                                      \
  HPCM_MIXED(name, int, signed char)                                                               \
  HPCM_MIXED(name, int, unsigned char)                                                             \
  HPCM_MIXED(name, int, short)                                                                     \
  HPCM_MIXED(name, int, unsigned short)
#define HPCM_MIXED(name, Common, Other)                                                            \
  __host__ __device__ inline Common name(Common a, Other b) { return name(a, (Common)b); }         \
  __host__ __device__ inline Common name(Other a, Common b) { return name((Common)a, b); }
#define HPCM_PICK(side, T, name, comparison)                                                       \
  side inline T name(T a, T b) { return b comparison a ? b : a; }
HPCM_EXTREME(min, <)
HPCM_EXTREME(max, >)
#undef HPCM_EXTREME
#undef HPCM_MIXED
#undef HPCM_PICK

#endif
