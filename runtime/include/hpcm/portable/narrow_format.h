// The arithmetic of a 16-bit floating-point format, done in software.
#ifndef HPCM_PORTABLE_NARROW_FORMAT_H
#define HPCM_PORTABLE_NARROW_FORMAT_H

#include <hpcm/cuda.h>

namespace hpcm {
namespace portable {

enum class Rounding { rn, rz, rd, ru };

template <int FractionBits>
struct NarrowFormat {
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr unsigned infinity = 0x7fff >> FractionBits << FractionBits;

  __host__ __device__ static float decode(unsigned short bits) {
    const unsigned size = bits & 0x7fff;
    unsigned wide = size << (23 - FractionBits);
    float value;
    if (bias != 127 && size < 1U << FractionBits) {
      value = float(size) / 16777216.0F;
    } else {
      wide = size >= infinity ? wide | 0x7f800000 : wide + ((127U - bias) << 23);
      // A signalling NaN would win in fmaxf.
      wide |= size > infinity ? 0x400000 : 0;
      __builtin_memcpy(&value, &wide, sizeof value);
    }
    return bits >> 15 ? -value : value;
  }

  __host__ __device__ static unsigned short encode(double value, Rounding mode = Rounding::rn) {
    using Word = unsigned long long;
    Word bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    const unsigned sign = unsigned(bits >> 63) << 15;
    const Word size = bits << 1 >> 1, fraction = size & ((Word(1) << 52) - 1);
    if (size >> 52 == 0x7ff)
      return fraction ? 0x7fff : sign | infinity;
    const bool outwards = mode == (sign ? Rounding::rd : Rounding::ru);
    const int exponent = int(size >> 52) - 1023 + bias;
    if (exponent > 2 * bias)
      return sign | (mode == Rounding::rn || outwards ? infinity : infinity - 1);

    // A subnormal result drops more bits. A carry out of the fraction raises the exponent.
    const int wanted = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
    const int dropped = wanted < 63 ? wanted : 63;
    const Word digits = fraction | Word(size != 0) << 52, half = Word(1) << (dropped - 1);
    const Word kept = digits >> dropped, rest = digits & (2 * half - 1);
    const bool up = mode == Rounding::rn ? rest + (kept & 1) > half : outwards && rest != 0;
    return sign | ((unsigned(exponent < 1 ? 0 : exponent - 1) << FractionBits) + kept + up);
  }

  // An inexact sum is made odd, so that rounding it again is as good as rounding once.
  __host__ __device__ static unsigned short fused(double a, double b, double c) {
    const double product = a * b;
    double sum = product + c;
    const double part = sum - product, error = (product - (sum - part)) + (c - part);
    if (error < 0 || error > 0) {
      unsigned long long bits;
      __builtin_memcpy(&bits, &sum, sizeof bits);
      bits = (bits - ((error < 0) != (sum < 0))) | 1;
      __builtin_memcpy(&sum, &bits, sizeof bits);
    }
    return encode(sum);
  }
};

// A GPU's conversions clamp, where C's are undefined.
template <class Integer>
__host__ __device__ Integer toInteger(float value, Rounding mode) {
  constexpr bool isSigned = Integer(-1) < 0;
  constexpr Integer highest = Integer(~0ULL >> (64 - 8 * sizeof(Integer) + isSigned));
  constexpr Integer lowest = Integer(~highest);
  const float whole = mode == Rounding::rn   ? __builtin_rintf(value)
                      : mode == Rounding::rz ? __builtin_truncf(value)
                      : mode == Rounding::rd ? __builtin_floorf(value)
                                             : __builtin_ceilf(value);
  if (whole != whole)
    return sizeof(Integer) == 8 ? Integer(1ULL << 63) : 0;
  return whole <= float(lowest) ? lowest : whole >= float(highest) ? highest : Integer(whole);
}

} // namespace portable
} // namespace hpcm

#endif
