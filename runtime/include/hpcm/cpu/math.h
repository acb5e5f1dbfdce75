// The device functions that the C library lacks. The fast ones have the library's full accuracy.
#ifndef HPCM_CPU_MATH_H
#define HPCM_CPU_MATH_H

#include <hpcm/cpu/rounding.h>
#include <hpcm/cpu/special_functions.h>
#include <limits.h>
#include <math.h>
#include <time.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
// Not templates, so that they win over std::min and std::max, as CUDA's do.
#define HPCM_MIN_MAX(Result, A, B)                                                                 \
  inline Result min(A a, B b) { return (Result)b < (Result)a ? (Result)b : (Result)a; }            \
  inline Result max(A a, B b) { return (Result)b > (Result)a ? (Result)b : (Result)a; }
#define HPCM_MIN_MAX_INTEGER(T)                                                                    \
  HPCM_MIN_MAX(T, T, T)                                                                            \
  HPCM_MIN_MAX(unsigned T, unsigned T, unsigned T)                                                 \
  HPCM_MIN_MAX(unsigned T, T, unsigned T)                                                          \
  HPCM_MIN_MAX(unsigned T, unsigned T, T)
// As fmin and fmax: a NaN loses.
#define HPCM_MIN_MAX_REAL(Result, A, B)                                                            \
  inline Result min(A a, B b) { return Result(b) < Result(a) || a != a ? Result(b) : Result(a); }  \
  inline Result max(A a, B b) { return Result(b) > Result(a) || a != a ? Result(b) : Result(a); }
HPCM_MIN_MAX_INTEGER(int)
HPCM_MIN_MAX_INTEGER(long)
HPCM_MIN_MAX_INTEGER(long long)
HPCM_MIN_MAX_REAL(float, float, float)
HPCM_MIN_MAX_REAL(double, double, double)
HPCM_MIN_MAX_REAL(double, float, double)
HPCM_MIN_MAX_REAL(double, double, float)
#undef HPCM_MIN_MAX
#undef HPCM_MIN_MAX_INTEGER
#undef HPCM_MIN_MAX_REAL

namespace hpcm {
namespace cpu {

template <class To, class From>
inline To bitCast(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// A GPU's conversions clamp, where C's are undefined.
template <class Integer>
inline Integer clampTo(double whole, Integer lowest, Integer highest) {
  if (whole != whole)
    return 0;
  return whole <= double(lowest) ? lowest : whole >= double(highest) ? highest : Integer(whole);
}

// sin(pi x), reduced first so that it is exact at whole and half numbers.
inline double sinPi(double x) {
  const double turn = remainder(x, 2.0);
  return sin(3.14159265358979323846 * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
inline double cosPi(double x) { return sinPi(0.5 - fabs(remainder(x, 2.0))); }

} // namespace cpu
} // namespace hpcm

// glibc declares these names but does not export them, so the definitions must match its own.
#define HPCM_FAST extern "C" inline __attribute__((always_inline))
HPCM_FAST float __expf(float x) noexcept { return expf(x); }
HPCM_FAST float __exp10f(float x) noexcept { return exp10f(x); }
HPCM_FAST float __logf(float x) noexcept { return logf(x); }
HPCM_FAST float __log2f(float x) noexcept { return log2f(x); }
HPCM_FAST float __log10f(float x) noexcept { return log10f(x); }
HPCM_FAST float __sinf(float x) noexcept { return sinf(x); }
HPCM_FAST float __cosf(float x) noexcept { return cosf(x); }
HPCM_FAST float __tanf(float x) noexcept { return tanf(x); }
HPCM_FAST float __powf(float x, float y) noexcept { return powf(x, y); }
HPCM_FAST void __sincosf(float x, float *s, float *c) noexcept { sincosf(x, s, c); }
#undef HPCM_FAST

template <class T>
inline T __ldg(const T *address) {
  return *address;
}

// Templates, so that a function of the same name in the program or a newer C library wins.
#define HPCM_MATH(signature, ...)                                                                  \
  template <class = void>                                                                          \
  inline signature {                                                                               \
    return __VA_ARGS__;                                                                            \
  }
// clang-format off
HPCM_MATH(unsigned umin(unsigned a, unsigned b), min(a, b))
HPCM_MATH(unsigned umax(unsigned a, unsigned b), max(a, b))
HPCM_MATH(long long llmin(long long a, long long b), min(a, b))
HPCM_MATH(long long llmax(long long a, long long b), max(a, b))
HPCM_MATH(unsigned long long ullmin(unsigned long long a, unsigned long long b), min(a, b))
HPCM_MATH(unsigned long long ullmax(unsigned long long a, unsigned long long b), max(a, b))

HPCM_MATH(int __popc(unsigned x), __builtin_popcount(x))
HPCM_MATH(int __popcll(unsigned long long x), __builtin_popcountll(x))
HPCM_MATH(int __ffs(int x), __builtin_ffs(x))
HPCM_MATH(int __ffsll(long long x), __builtin_ffsll(x))
HPCM_MATH(int __clz(int x), x ? __builtin_clz(x) : 32)
HPCM_MATH(int __clzll(long long x), x ? __builtin_clzll(x) : 64)
HPCM_MATH(int __mul24(int a, int b),
          int(unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8)))
HPCM_MATH(unsigned __umul24(unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
HPCM_MATH(int __mulhi(int a, int b), int((long long)a * b >> 32))
HPCM_MATH(unsigned __umulhi(unsigned a, unsigned b), unsigned((unsigned long long)a * b >> 32))
HPCM_MATH(long long __mul64hi(long long a, long long b), (long long)(__int128_t(a) * b >> 64))
HPCM_MATH(unsigned long long __umul64hi(unsigned long long a, unsigned long long b),
          (unsigned long long)(__uint128_t(a) * b >> 64))
HPCM_MATH(int __hadd(int a, int b), int(((long long)a + b) >> 1))
HPCM_MATH(int __rhadd(int a, int b), int(((long long)a + b + 1) >> 1))
HPCM_MATH(unsigned __uhadd(unsigned a, unsigned b), unsigned(((long long)a + b) >> 1))
HPCM_MATH(unsigned __urhadd(unsigned a, unsigned b), unsigned(((long long)a + b + 1) >> 1))
HPCM_MATH(unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift),
          unsigned(((unsigned long long)high << 32 | low) << min(shift, 32U) >> 32))
HPCM_MATH(unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift),
          unsigned(((unsigned long long)high << 32 | low) >> min(shift, 32U)))
HPCM_MATH(unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift),
          __funnelshift_lc(low, high, shift % 32))
HPCM_MATH(unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift),
          __funnelshift_rc(low, high, shift % 32))
HPCM_MATH(unsigned __sad(int a, int b, unsigned c), unsigned(max(a, b)) - unsigned(min(a, b)) + c)
HPCM_MATH(unsigned __usad(unsigned a, unsigned b, unsigned c), max(a, b) - min(a, b) + c)

HPCM_MATH(int __float_as_int(float x), hpcm::cpu::bitCast<int>(x))
HPCM_MATH(unsigned __float_as_uint(float x), hpcm::cpu::bitCast<unsigned>(x))
HPCM_MATH(float __int_as_float(int x), hpcm::cpu::bitCast<float>(x))
HPCM_MATH(float __uint_as_float(unsigned x), hpcm::cpu::bitCast<float>(x))
HPCM_MATH(long long __double_as_longlong(double x), hpcm::cpu::bitCast<long long>(x))
HPCM_MATH(double __longlong_as_double(long long x), hpcm::cpu::bitCast<double>(x))
HPCM_MATH(int __double2hiint(double x), int(hpcm::cpu::bitCast<long long>(x) >> 32))
HPCM_MATH(int __double2loint(double x), int(hpcm::cpu::bitCast<long long>(x)))
HPCM_MATH(double __hiloint2double(int high, int low),
          hpcm::cpu::bitCast<double>((unsigned long long)high << 32 | unsigned(low)))

HPCM_MATH(float __fdividef(float a, float b), a / b)
HPCM_MATH(float fdividef(float a, float b), a / b)
HPCM_MATH(float __saturatef(float x), x > 0 ? (x < 1 ? x : 1.0F) : 0.0F)
HPCM_MATH(double rsqrt(double x), 1 / sqrt(x))
HPCM_MATH(float rsqrtf(float x), 1 / sqrtf(x))
HPCM_MATH(double rcbrt(double x), 1 / cbrt(x))
HPCM_MATH(float rcbrtf(float x), 1 / cbrtf(x))
HPCM_MATH(double sinpi(double x), hpcm::cpu::sinPi(x))
HPCM_MATH(float sinpif(float x), float(hpcm::cpu::sinPi(x)))
HPCM_MATH(double cospi(double x), hpcm::cpu::cosPi(x))
HPCM_MATH(float cospif(float x), float(hpcm::cpu::cosPi(x)))
HPCM_MATH(double normcdf(double x), erfc(-x * 0.70710678118654752440) / 2)
HPCM_MATH(float normcdff(float x), float(normcdf(x)))
HPCM_MATH(double norm3d(double x, double y, double z), hypot(hypot(x, y), z))
HPCM_MATH(float norm3df(float x, float y, float z), float(norm3d(x, y, z)))
HPCM_MATH(double rnorm3d(double x, double y, double z), 1 / norm3d(x, y, z))
HPCM_MATH(float rnorm3df(float x, float y, float z), float(rnorm3d(x, y, z)))
HPCM_MATH(double norm4d(double x, double y, double z, double w), hypot(hypot(x, y), hypot(z, w)))
HPCM_MATH(float norm4df(float x, float y, float z, float w), float(norm4d(x, y, z, w)))
HPCM_MATH(double rnorm4d(double x, double y, double z, double w), 1 / norm4d(x, y, z, w))
HPCM_MATH(float rnorm4df(float x, float y, float z, float w), float(rnorm4d(x, y, z, w)))
HPCM_MATH(double rhypot(double x, double y), 1 / hypot(x, y))
HPCM_MATH(float rhypotf(float x, float y), float(rhypot(x, y)))
HPCM_MATH(double norm(int count, const double *parts), hpcm::cpu::length(count, parts))
HPCM_MATH(float normf(int count, const float *parts), float(hpcm::cpu::length(count, parts)))
HPCM_MATH(double rnorm(int count, const double *parts), 1 / hpcm::cpu::length(count, parts))
HPCM_MATH(float rnormf(int count, const float *parts), float(1 / hpcm::cpu::length(count, parts)))
HPCM_MATH(void sincospi(double x, double *s, double *c), void((*s = sinpi(x), *c = cospi(x))))
HPCM_MATH(void sincospif(float x, float *s, float *c), void((*s = sinpif(x), *c = cospif(x))))
HPCM_MATH(void sincospi(float x, float *s, float *c), sincospif(x, s, c))

#define HPCM_SPECIAL(name, ...)                                                                    \
  HPCM_MATH(double name(double x), __VA_ARGS__)                                                    \
  HPCM_MATH(float name##f(float x), float(name<>(double(x))))                                      \
  HPCM_MATH(float name(float x), name##f<>(x))
HPCM_SPECIAL(erfinv, hpcm::cpu::inverseErf(x))
HPCM_SPECIAL(erfcinv, hpcm::cpu::inverseErfc(x))
HPCM_SPECIAL(erfcx, hpcm::cpu::scaledErfc(x))
HPCM_SPECIAL(normcdfinv, -1.41421356237309504880 * hpcm::cpu::inverseErfc(2 * x))
HPCM_SPECIAL(cyl_bessel_i0, hpcm::cpu::besselI(0, x))
HPCM_SPECIAL(cyl_bessel_i1, hpcm::cpu::besselI(1, x))
#undef HPCM_SPECIAL

HPCM_MATH(float rsqrt(float x), rsqrtf(x))
HPCM_MATH(float rcbrt(float x), rcbrtf(x))
HPCM_MATH(float sinpi(float x), sinpif(x))
HPCM_MATH(float cospi(float x), cospif(x))
HPCM_MATH(float normcdf(float x), normcdff(x))
HPCM_MATH(void sincos(float x, float *s, float *c), sincosf(x, s, c))

HPCM_MATH(float __fadd_rn(float a, float b), a + b)
HPCM_MATH(float __fsub_rn(float a, float b), a - b)
HPCM_MATH(float __fmul_rn(float a, float b), a * b)
HPCM_MATH(float __fdiv_rn(float a, float b), a / b)
HPCM_MATH(float __frcp_rn(float x), 1 / x)
HPCM_MATH(float __fsqrt_rn(float x), sqrtf(x))
HPCM_MATH(float __frsqrt_rn(float x), float(1 / sqrt(double(x))))
HPCM_MATH(float __fmaf_rn(float a, float b, float c), fmaf(a, b, c))
HPCM_MATH(double __dadd_rn(double a, double b), a + b)
HPCM_MATH(double __dsub_rn(double a, double b), a - b)
HPCM_MATH(double __dmul_rn(double a, double b), a * b)
HPCM_MATH(double __ddiv_rn(double a, double b), a / b)
HPCM_MATH(double __drcp_rn(double x), 1 / x)
HPCM_MATH(double __dsqrt_rn(double x), sqrt(x))
HPCM_MATH(double __fma_rn(double a, double b, double c), fma(a, b, c))

HPCM_MATH(float __int2float_rn(int x), float(x))
HPCM_MATH(float __uint2float_rn(unsigned x), float(x))
HPCM_MATH(float __ll2float_rn(long long x), float(x))
HPCM_MATH(double __int2double_rn(int x), double(x))
HPCM_MATH(double __uint2double_rn(unsigned x), double(x))
HPCM_MATH(double __ll2double_rn(long long x), double(x))
HPCM_MATH(float __ull2float_rn(unsigned long long x), float(x))
HPCM_MATH(double __ull2double_rn(unsigned long long x), double(x))
HPCM_MATH(float __double2float_rn(double x), float(x))

#define HPCM_ROUND(Real, mode, round)                                                              \
  HPCM_MATH(int __##Real##2int_##mode(Real x), hpcm::cpu::clampTo(round(x), INT_MIN, INT_MAX))     \
  HPCM_MATH(unsigned __##Real##2uint_##mode(Real x), hpcm::cpu::clampTo(round(x), 0U, UINT_MAX))   \
  HPCM_MATH(long long __##Real##2ll_##mode(Real x),                                                \
            hpcm::cpu::clampTo(round(x), LLONG_MIN, LLONG_MAX))                                    \
  HPCM_MATH(unsigned long long __##Real##2ull_##mode(Real x),                                      \
            hpcm::cpu::clampTo(round(x), 0ULL, ULLONG_MAX))
HPCM_ROUND(float, rn, rint)
HPCM_ROUND(float, rz, trunc)
HPCM_ROUND(float, rd, floor)
HPCM_ROUND(float, ru, ceil)
HPCM_ROUND(double, rn, rint)
HPCM_ROUND(double, rz, trunc)
HPCM_ROUND(double, rd, floor)
HPCM_ROUND(double, ru, ceil)
// clang-format on
#undef HPCM_ROUND
#undef HPCM_MATH
// NOLINTEND(bugprone-macro-parentheses)

// Cycles at the nominal clock rate, 2 GHz.
template <class = void>
inline long long clock64() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 2 * (now.tv_sec * 1000000000LL + now.tv_nsec);
}

template <class = void>
inline unsigned __brev(unsigned x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

template <class = void>
inline unsigned long long __brevll(unsigned long long x) {
  return (unsigned long long)__brev(unsigned(x)) << 32 | __brev(unsigned(x >> 32));
}

template <class = void>
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (unsigned place = 0; place < 4; ++place)
    result |= unsigned(bytes >> 8 * (selector >> 4 * place & 7) & 0xff) << 8 * place;
  return result;
}

#endif
