/* Stands in for cuComplex.h. */
#ifndef HPCM_PORTABLE_COMPLEX_H
#define HPCM_PORTABLE_COMPLEX_H

#include <hpcm/cuda.h>
#include <math.h>

typedef float2 cuFloatComplex;
typedef float2 cuComplex;
typedef double2 cuDoubleComplex;

#define HPCM_FUNCTION __host__ __device__ HPCM_INLINE
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define HPCM_COMPLEX(Complex, Real, f)                                                             \
  HPCM_FUNCTION Complex make_##Complex(Real x, Real y) { return make_##Real##2(x, y); }            \
  HPCM_FUNCTION Real cuCreal##f(Complex z) { return z.x; }                                         \
  HPCM_FUNCTION Real cuCimag##f(Complex z) { return z.y; }                                         \
  HPCM_FUNCTION Real cuCabs##f(Complex z) { return hypot##f(z.x, z.y); }                           \
  HPCM_FUNCTION Complex cuConj##f(Complex z) { return make_##Complex(z.x, -z.y); }                 \
  HPCM_FUNCTION Complex cuCadd##f(Complex a, Complex b) {                                          \
    return make_##Complex(a.x + b.x, a.y + b.y);                                                   \
  }                                                                                                \
  HPCM_FUNCTION Complex cuCsub##f(Complex a, Complex b) {                                          \
    return make_##Complex(a.x - b.x, a.y - b.y);                                                   \
  }                                                                                                \
  HPCM_FUNCTION Complex cuCmul##f(Complex a, Complex b) {                                          \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                           \
  }                                                                                                \
  HPCM_FUNCTION Complex cuCfma##f(Complex a, Complex b, Complex c) {                               \
    return cuCadd##f(cuCmul##f(a, b), c);                                                          \
  }                                                                                                \
  /* Scaled first, so that the squares do not overflow. */                                         \
  HPCM_FUNCTION Complex cuCdiv##f(Complex a, Complex b) {                                          \
    const Real scale = fabs##f(b.x) + fabs##f(b.y), x = b.x / scale, y = b.y / scale;              \
    const Complex top =                                                                            \
        cuCmul##f(make_##Complex(a.x / scale, a.y / scale), make_##Complex(x, -y));                \
    return make_##Complex(top.x / (x * x + y * y), top.y / (x * x + y * y));                       \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
HPCM_COMPLEX(cuFloatComplex, float, f)
HPCM_COMPLEX(cuDoubleComplex, double, )

HPCM_FUNCTION cuComplex make_cuComplex(float x, float y) { return make_float2(x, y); }
HPCM_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuComplex z) { return make_double2(z.x, z.y); }
HPCM_FUNCTION cuComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return make_float2((float)z.x, (float)z.y);
}
#undef HPCM_COMPLEX
#undef HPCM_FUNCTION

#endif
