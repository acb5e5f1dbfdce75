// The numerical methods behind the special functions of math.h.
#ifndef HPCM_CPU_SPECIAL_FUNCTIONS_H
#define HPCM_CPU_SPECIAL_FUNCTIONS_H

#include <math.h>

namespace hpcm {
namespace cpu {

constexpr double rootOfPi = 1.77245385090551602730;

// exp(x^2) erfc(x).
inline double scaledErfc(double x) {
  if (x > 10) {
    // Laplace's continued fraction.
    double tail = x;
    for (int term = 16; term != 0; --term)
      tail = x + term / 2.0 / tail;
    return 1 / rootOfPi / tail;
  }
  // The rounding error of the square would be magnified by the exponential.
  const double square = x * x;
  return x < -27 ? HUGE_VAL : exp(square) * (1 + fma(x, x, -square)) * erfc(x);
}

// For |y| <= 1/2, by Newton's method.
inline double inverseErfNearZero(double y) {
  double x = y * rootOfPi / 2;
  for (int step = 0; step < 4 && y != 0; ++step)
    x -= (erf(x) - y) * rootOfPi / 2 * exp(x * x);
  return x;
}

inline double inverseErfc(double y) {
  if (y > 0.5 && y < 1.5)
    return inverseErfNearZero(1 - y);
  const double tail = y > 1 ? 2 - y : y, target = log(tail);
  // Newton's method on the logarithm, which is concave, from above the root.
  double x = sqrt(-target);
  for (int step = 0; step < 6 && tail > 0; ++step) {
    const double scaled = scaledErfc(x);
    x += (log(scaled) - x * x - target) * rootOfPi / 2 * scaled;
  }
  return y > 1 ? -x : x;
}

inline double inverseErf(double y) {
  return fabs(y) <= 0.5 ? inverseErfNearZero(y) : copysign(inverseErfc(1 - fabs(y)), y);
}

// The modified Bessel function of order 0 or 1: its power series, or its asymptotic one.
inline double besselI(int order, double x) {
  const double size = fabs(x);
  double sum = 1, term = 1;
  for (int k = 1; fabs(term) > 1e-17 * sum; ++k) {
    term *= size < 25 ? x * x / (4.0 * k * (k + order))
                      : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    sum += term;
  }
  if (size < 25)
    return order ? sum * x / 2 : sum;
  const double half = exp(size / 2);
  const double value = size > 720 ? HUGE_VAL : half / sqrt(2 * size) / rootOfPi * sum * half;
  return order ? copysign(value, x) : value;
}

template <class Real>
inline double length(int count, const Real *parts) {
  double total = 0;
  for (int part = 0; part < count; ++part)
    total = hypot(total, double(parts[part]));
  return total;
}

} // namespace cpu
} // namespace hpcm

#endif
