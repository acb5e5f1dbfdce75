// HPCM16_FORMAT defines a 16-bit type with all its functions. An operation is done in float and
// rounded, which for formats this narrow gives the correctly rounded result.
#ifndef HPCM_PORTABLE_NARROW_TYPE_H
#define HPCM_PORTABLE_NARROW_TYPE_H

#include <hpcm/portable/narrow_format.h>
#include <math.h>
#include <type_traits>

// In these macros H is the type, and `name` is what stands for it in the names of conversions.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
// clang-format off
#define HPCM16_F __host__ __device__ inline

#define HPCM16_TYPES(H, fractionBits)                                                              \
  struct H##_raw { unsigned short x; };                                                            \
  struct alignas(4) H##2_raw { unsigned short x, y; };                                             \
  struct H {                                                                                       \
    using Format = hpcm::portable::NarrowFormat<fractionBits>;                                     \
    unsigned short __x;                                                                            \
    H() = default;                                                                                 \
    __host__ __device__ constexpr H(H##_raw raw) : __x(raw.x) {}                                   \
    template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>        \
    __host__ __device__ H(T value) : __x(Format::encode(double(value))) {}                         \
    __host__ __device__ operator float() const { return Format::decode(__x); }                     \
    __host__ __device__ operator H##_raw() const { return {__x}; }                                 \
  };                                                                                               \
  struct alignas(4) H##2 {                                                                         \
    H x, y;                                                                                        \
    H##2() = default;                                                                              \
    __host__ __device__ constexpr H##2(H low, H high) : x(low), y(high) {}                         \
    __host__ __device__ H##2(H##2_raw raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {}               \
    __host__ __device__ operator H##2_raw() const { return {x.__x, y.__x}; }                       \
  };

#define HPCM16_UNARY(H, one, two, ...)                                                             \
  HPCM16_F H one(H value) { const float a = value; return __VA_ARGS__; }                           \
  HPCM16_F H##2 two(H##2 a) { return {one(a.x), one(a.y)}; }
#define HPCM16_BINARY(H, one, two, ...)                                                            \
  HPCM16_F H one(H left, H right) { const float a = left, b = right; return __VA_ARGS__; }         \
  HPCM16_F H##2 two(H##2 a, H##2 b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define HPCM16_FUNCTION(H, name, ...) HPCM16_UNARY(H, h##name, h2##name, __VA_ARGS__)

#define HPCM16_OPERATOR(H, op)                                                                     \
  HPCM16_BINARY(H, operator op, operator op, a op b)                                               \
  HPCM16_F H &operator op##=(H &a, H b) { return a = a op b; }                                     \
  HPCM16_F H##2 &operator op##=(H##2 &a, H##2 b) { return a = a op b; }
#define HPCM16_OPERATION(H, name, op)                                                              \
  HPCM16_OPERATOR(H, op)                                                                           \
  HPCM16_BINARY(H, __h##name, __h##name##2, a op b)                                                \
  HPCM16_BINARY(H, __h##name##_rn, __h##name##2_rn, a op b)                                        \
  HPCM16_BINARY(H, __h##name##_sat, __h##name##2_sat, fminf(fmaxf(a op b, 0), 1))

#define HPCM16_TEST(H, name, ...)                                                                  \
  HPCM16_F bool __h##name(H left, H right) { const float a = left, b = right; return __VA_ARGS__; }\
  HPCM16_F H##2 __h##name##2(H##2 a, H##2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }\
  HPCM16_F bool __hb##name##2(H##2 a, H##2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
// The names that end in u also hold if either side is not a number.
#define HPCM16_COMPARISON(H, name, op, unordered)                                                  \
  HPCM16_TEST(H, name, a == a && b == b && a op b)                                                 \
  HPCM16_TEST(H, name##u, a != a || b != b || a op b)                                              \
  HPCM16_F bool operator op(H a, H b) { return __h##name##unordered(a, b); }                       \
  HPCM16_F bool operator op(H##2 a, H##2 b) { return __hb##name##unordered##2(a, b); }

#define HPCM16_INTEGER(H, name, word, Integer, mode)                                               \
  HPCM16_F Integer __##name##2##word##_##mode(H a) {                                               \
    return hpcm::portable::toInteger<Integer>(a, hpcm::portable::Rounding::mode);                  \
  }                                                                                                \
  HPCM16_F H __##word##2##name##_##mode(Integer a) {                                               \
    return H##_raw{H::Format::encode(double(a), hpcm::portable::Rounding::mode)};                  \
  }
#define HPCM16_ROUNDED(H, name, mode)                                                              \
  HPCM16_F H __float2##name##_##mode(float a) {                                                    \
    return H##_raw{H::Format::encode(a, hpcm::portable::Rounding::mode)};                          \
  }                                                                                                \
  HPCM16_INTEGER(H, name, short, short, mode)                                                      \
  HPCM16_INTEGER(H, name, ushort, unsigned short, mode)                                            \
  HPCM16_INTEGER(H, name, int, int, mode)                                                          \
  HPCM16_INTEGER(H, name, uint, unsigned, mode)                                                    \
  HPCM16_INTEGER(H, name, ll, long long, mode)                                                     \
  HPCM16_INTEGER(H, name, ull, unsigned long long, mode)

#define HPCM16_CONVERSIONS(H, name)                                                                \
  HPCM16_ROUNDED(H, name, rn) HPCM16_ROUNDED(H, name, rz)                                          \
  HPCM16_ROUNDED(H, name, rd) HPCM16_ROUNDED(H, name, ru)                                          \
  HPCM16_F H __float2##name(float a) { return a; }                                                 \
  HPCM16_F H __double2##name(double a) { return a; }                                               \
  HPCM16_F float __##name##2float(H a) { return a; }                                               \
  HPCM16_F short __##name##_as_short(H a) { return short(a.__x); }                                 \
  HPCM16_F unsigned short __##name##_as_ushort(H a) { return a.__x; }                              \
  HPCM16_F H __ushort_as_##name(unsigned short a) { return H##_raw{a}; }                           \
  HPCM16_F H __short_as_##name(short a) { return __ushort_as_##name(a); }                          \
  HPCM16_F H##2 make_##name##2(H low, H high) { return {low, high}; }                              \
  HPCM16_F H##2 __halves2##name##2(H low, H high) { return {low, high}; }                          \
  HPCM16_F H##2 __##name##2##name##2(H a) { return {a, a}; }                                       \
  HPCM16_F H##2 __float2##name##2_rn(float a) { return {a, a}; }                                   \
  HPCM16_F H##2 __floats2##name##2_rn(float low, float high) { return {low, high}; }               \
  HPCM16_F H##2 __float22##name##2_rn(float2 a) { return {float(a.x), float(a.y)}; }               \
  HPCM16_F float2 __##name##22float2(H##2 a) { return make_float2(a.x, a.y); }                     \
  HPCM16_F float __low2float(H##2 a) { return a.x; }                                               \
  HPCM16_F float __high2float(H##2 a) { return a.y; }                                              \
  HPCM16_F H __low2##name(H##2 a) { return a.x; }                                                  \
  HPCM16_F H __high2##name(H##2 a) { return a.y; }                                                 \
  HPCM16_F H##2 __low2##name##2(H##2 a) { return {a.x, a.x}; }                                     \
  HPCM16_F H##2 __high2##name##2(H##2 a) { return {a.y, a.y}; }                                    \
  HPCM16_F H##2 __lows2##name##2(H##2 a, H##2 b) { return {a.x, b.x}; }                            \
  HPCM16_F H##2 __highs2##name##2(H##2 a, H##2 b) { return {a.y, b.y}; }                           \
  HPCM16_F H##2 __lowhigh2highlow(H##2 a) { return {a.y, a.x}; }

#define HPCM16_ARITHMETIC(H)                                                                       \
  HPCM16_OPERATION(H, add, +) HPCM16_OPERATION(H, sub, -) HPCM16_OPERATION(H, mul, *)              \
  HPCM16_OPERATOR(H, /) HPCM16_BINARY(H, __hdiv, __h2div, a / b)                                   \
  HPCM16_COMPARISON(H, eq, ==, ) HPCM16_COMPARISON(H, ne, !=, u)                                   \
  HPCM16_COMPARISON(H, lt, <, ) HPCM16_COMPARISON(H, le, <=, )                                     \
  HPCM16_COMPARISON(H, gt, >, ) HPCM16_COMPARISON(H, ge, >=, )                                     \
  HPCM16_F H operator+(H a) { return a; }                                                          \
  HPCM16_F H##2 operator+(H##2 a) { return a; }                                                    \
  HPCM16_F H &operator++(H &a) { return a += H(1); }                                               \
  HPCM16_F H &operator--(H &a) { return a -= H(1); }                                               \
  HPCM16_F H operator++(H &a, int) { const H old = a; ++a; return old; }                           \
  HPCM16_F H operator--(H &a, int) { const H old = a; --a; return old; }                           \
  HPCM16_UNARY(H, operator-, operator-, -a) HPCM16_UNARY(H, __hneg, __hneg2, -a)                   \
  HPCM16_UNARY(H, __habs, __habs2, fabsf(a))                                                       \
  HPCM16_BINARY(H, __hmax, __hmax2, a == b ? (left.__x >> 15 ? b : a) : fmaxf(a, b))               \
  HPCM16_BINARY(H, __hmin, __hmin2, a == b ? (left.__x >> 15 ? a : b) : fminf(a, b))               \
  HPCM16_F H __hfma(H a, H b, H c) { return H##_raw{H::Format::fused(a, b, c)}; }                  \
  HPCM16_F H##2 __hfma2(H##2 a, H##2 b, H##2 c) {                                                  \
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                         \
  }                                                                                                \
  HPCM16_F bool __hisnan(H a) { return a != a; }                                                   \
  HPCM16_F int __hisinf(H a) { return __builtin_isinf_sign(float(a)); }                            \
  HPCM16_FUNCTION(H, sqrt, sqrtf(a)) HPCM16_FUNCTION(H, rsqrt, 1 / sqrtf(a))                       \
  HPCM16_FUNCTION(H, rcp, 1 / a) HPCM16_FUNCTION(H, tanh, tanhf(a))                                \
  HPCM16_FUNCTION(H, sin, sinf(a)) HPCM16_FUNCTION(H, cos, cosf(a))                                \
  HPCM16_FUNCTION(H, exp, expf(a)) HPCM16_FUNCTION(H, log, logf(a))                                \
  HPCM16_FUNCTION(H, exp2, exp2f(a)) HPCM16_FUNCTION(H, log2, log2f(a))                            \
  HPCM16_FUNCTION(H, exp10, powf(10, a)) HPCM16_FUNCTION(H, log10, log10f(a))                      \
  HPCM16_FUNCTION(H, floor, floorf(a)) HPCM16_FUNCTION(H, ceil, ceilf(a))                          \
  HPCM16_FUNCTION(H, trunc, truncf(a)) HPCM16_FUNCTION(H, rint, rintf(a))

// A template, so that a program's own atomicAdd wins rather than clashes.
#define HPCM16_ATOMIC_ADD(T, Bits)                                                                 \
  template <class = void>                                                                          \
  __device__ T atomicAdd(T *address, T value) {                                                    \
    Bits *word = reinterpret_cast<Bits *>(address);                                                \
    for (Bits guess = 0, wanted;;) {                                                               \
      T old;                                                                                       \
      __builtin_memcpy(&old, &guess, sizeof old);                                                  \
      const T sum = old + value;                                                                   \
      __builtin_memcpy(&wanted, &sum, sizeof sum);                                                 \
      const Bits found = atomicCAS(word, guess, wanted);                                           \
      if (found == guess)                                                                          \
        return old;                                                                                \
      guess = found;                                                                               \
    }                                                                                              \
  }

#ifdef __HPCMCC__
#define HPCM16_ATOMICS(H) HPCM16_ATOMIC_ADD(H, unsigned short) HPCM16_ATOMIC_ADD(H##2, unsigned)
#else
#define HPCM16_ATOMICS(H)
#endif

#define HPCM16_FORMAT(H, name, fractionBits)                                                       \
  HPCM16_TYPES(H, fractionBits) HPCM16_CONVERSIONS(H, name) HPCM16_ARITHMETIC(H) HPCM16_ATOMICS(H)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif
