/* CUDA's vector types, with its sizes and alignments. */
#ifndef HPCM_CPU_VECTOR_TYPES_H
#define HPCM_CPU_VECTOR_TYPES_H

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define HPCM_VECTORS(name, T)                                                                      \
  typedef struct name##1 { T x; }                                                                  \
  name##1;                                                                                         \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; }                                      \
  name##2;                                                                                         \
  typedef struct name##3 { T x, y, z; }                                                            \
  name##3;                                                                                         \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }           \
  name##4;                                                                                         \
  HPCM_MAKE_VECTOR(name##1, (T x), x)                                                              \
  HPCM_MAKE_VECTOR(name##2, (T x, T y), x, y)                                                      \
  HPCM_MAKE_VECTOR(name##3, (T x, T y, T z), x, y, z)                                              \
  HPCM_MAKE_VECTOR(name##4, (T x, T y, T z, T w), x, y, z, w)
#define HPCM_MAKE_VECTOR(Vector, parameters, ...)                                                  \
  __host__ __device__ HPCM_INLINE Vector make_##Vector parameters {                                \
    Vector made = {__VA_ARGS__};                                                                   \
    return made;                                                                                   \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

HPCM_VECTORS(char, signed char)
HPCM_VECTORS(uchar, unsigned char)
HPCM_VECTORS(short, short)
HPCM_VECTORS(ushort, unsigned short)
HPCM_VECTORS(int, int)
HPCM_VECTORS(uint, unsigned int)
HPCM_VECTORS(long, long)
HPCM_VECTORS(ulong, unsigned long)
HPCM_VECTORS(longlong, long long)
HPCM_VECTORS(ulonglong, unsigned long long)
HPCM_VECTORS(float, float)
HPCM_VECTORS(double, double)

/* CUDA 13 names the alignment of the widest vectors. */
#define HPCM_ALIGNED_VECTOR(name, T, bytes)                                                        \
  typedef struct __align__(bytes) name##4_##bytes##a { T x, y, z, w; }                             \
  name##4_##bytes##a;                                                                              \
  HPCM_MAKE_VECTOR(name##4_##bytes##a, (T x, T y, T z, T w), x, y, z, w)
#define HPCM_ALIGNED_VECTORS(name, T)                                                              \
  HPCM_ALIGNED_VECTOR(name, T, 16) HPCM_ALIGNED_VECTOR(name, T, 32)
HPCM_ALIGNED_VECTORS(long, long)
HPCM_ALIGNED_VECTORS(ulong, unsigned long)
HPCM_ALIGNED_VECTORS(longlong, long long)
HPCM_ALIGNED_VECTORS(ulonglong, unsigned long long)
HPCM_ALIGNED_VECTORS(double, double)

#undef HPCM_ALIGNED_VECTOR
#undef HPCM_ALIGNED_VECTORS
#undef HPCM_VECTORS
#undef HPCM_MAKE_VECTOR

#ifndef HPCM_DEVICE_HIP
typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned int width = 1, unsigned int height = 1, unsigned int depth = 1)
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
#endif

#endif
