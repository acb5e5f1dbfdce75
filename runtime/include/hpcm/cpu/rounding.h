// The device functions that round towards zero, down or up.
#ifndef HPCM_CPU_ROUNDING_H
#define HPCM_CPU_ROUNDING_H

#include <fenv.h>
#include <math.h>

namespace hpcm {
namespace cpu {

// Compilers assume one rounding mode. Only volatile keeps the operation between the two calls.
template <class Result, class T, class Operation>
Result rounded(int mode, Operation operation, T first, T second = T(), T third = T()) {
  const volatile T a = first, b = second, c = third;
  const int before = fegetround();
  fesetround(mode);
  const volatile Result result = Result(operation(a, b, c));
  fesetround(before);
  return result;
}

} // namespace cpu
} // namespace hpcm

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
// clang-format off
#define HPCM_MODE(name, mode, Result, T, parameters, expression, ...)                              \
  template <class = void> inline Result name parameters {                                          \
    return hpcm::cpu::rounded<Result, T>(                                                          \
        mode, [](T a, T b, T c) { return (void)b, (void)c, expression; }, __VA_ARGS__);            \
  }
#define HPCM_MODES(name, ...)                                                                      \
  HPCM_MODE(name##_rz, FE_TOWARDZERO, __VA_ARGS__)                                                 \
  HPCM_MODE(name##_rd, FE_DOWNWARD, __VA_ARGS__)                                                   \
  HPCM_MODE(name##_ru, FE_UPWARD, __VA_ARGS__)
#define HPCM_ARITHMETIC(T, prefix, fused, f)                                                       \
  HPCM_MODES(prefix##add, T, T, (T x, T y), a + b, x, y)                                           \
  HPCM_MODES(prefix##sub, T, T, (T x, T y), a - b, x, y)                                           \
  HPCM_MODES(prefix##mul, T, T, (T x, T y), a * b, x, y)                                           \
  HPCM_MODES(prefix##div, T, T, (T x, T y), a / b, x, y)                                           \
  HPCM_MODES(prefix##rcp, T, T, (T x), 1 / a, x)                                                   \
  HPCM_MODES(prefix##sqrt, T, T, (T x), sqrt##f(a), x)                                             \
  HPCM_MODES(fused, T, T, (T x, T y, T z), fma##f(a, b, c), x, y, z)
// A long double holds every 64-bit integer, so that there is one rounding.
#define HPCM_CONVERSION(name, Result, From) HPCM_MODES(name, Result, long double, (From x), a, x)
HPCM_ARITHMETIC(float, __f, __fmaf, f)
HPCM_ARITHMETIC(double, __d, __fma, )
HPCM_CONVERSION(__double2float, float, double)
HPCM_CONVERSION(__int2float, float, int)
HPCM_CONVERSION(__uint2float, float, unsigned)
HPCM_CONVERSION(__ll2float, float, long long)
HPCM_CONVERSION(__ull2float, float, unsigned long long)
HPCM_CONVERSION(__ll2double, double, long long)
HPCM_CONVERSION(__ull2double, double, unsigned long long)
#undef HPCM_MODE
#undef HPCM_MODES
#undef HPCM_ARITHMETIC
#undef HPCM_CONVERSION
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif
