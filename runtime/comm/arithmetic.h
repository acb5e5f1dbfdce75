// The predefined reductions, for each family of types that the standard allows them on.
#ifndef HPCM_COMM_ARITHMETIC_H
#define HPCM_COMM_ARITHMETIC_H

#include "comm/datatype.h"

#include <complex>
#include <cstring>
#include <type_traits>

namespace hpcm::comm::arithmetic {

/// What HPCM_MINLOC and HPCM_MAXLOC work on.
template <class Value, class Index>
struct Located {
  Value value;
  Index index;
};

/// An operand may be a piece of a message, which lies wherever the network has put it.
template <class T>
T elementOf(const void *array, std::size_t index) {
  T element;
  std::memcpy(&element, static_cast<const std::byte *>(array) + index * sizeof(T), sizeof(T));
  return element;
}

template <class T, auto operation>
void combine(const void *left, const void *right, void *out, std::size_t count) {
  auto *c = static_cast<T *>(out);
  // The operands are the same array as the result or apart from it, which the compiler cannot see.
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i)
    c[i] = static_cast<T>(operation(elementOf<T>(left, i), elementOf<T>(right, i)));
}

/// Integers wrap around, where signed overflow would be undefined.
template <class T>
auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<std::make_unsigned_t<decltype(+value)>>(value);
  else
    return value;
}

// clang-format off
template <class T> T larger(T a, T b) { return a > b ? a : b; }
template <class T> T smaller(T a, T b) { return a < b ? a : b; }
template <class T> auto sum(T a, T b) { return wrapping(a) + wrapping(b); }
template <class T> auto product(T a, T b) { return wrapping(a) * wrapping(b); }
template <class T> bool both(T a, T b) { return a != 0 && b != 0; }
template <class T> bool either(T a, T b) { return a != 0 || b != 0; }
template <class T> bool justOne(T a, T b) { return (a != 0) != (b != 0); }
template <class T> auto bitsInBoth(T a, T b) { return a & b; }
template <class T> auto bitsInEither(T a, T b) { return a | b; }
template <class T> auto bitsInOne(T a, T b) { return a ^ b; }
// clang-format on

/// Field by field: the padding after the last index need not be part of the buffer.
template <class T, bool largest>
void locate(const void *left, const void *right, void *out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const T &a = static_cast<const T *>(left)[i];
    const T &b = static_cast<const T *>(right)[i];
    const bool better = largest ? a.value > b.value : a.value < b.value;
    const T &best = better || (a.value == b.value && a.index < b.index) ? a : b;
    static_cast<T *>(out)[i].value = best.value;
    static_cast<T *>(out)[i].index = best.index;
  }
}

template <class T>
Combiner complex(HPCM_Op op) {
  if (op == HPCM_SUM)
    return combine<T, sum<T>>;
  return op == HPCM_PROD ? combine<T, product<T>> : nullptr;
}

template <class T>
Combiner real(HPCM_Op op) {
  if (op == HPCM_MAX)
    return combine<T, larger<T>>;
  return op == HPCM_MIN ? combine<T, smaller<T>> : complex<T>(op);
}

template <class T>
Combiner logical(HPCM_Op op) {
  if (op == HPCM_LAND)
    return combine<T, both<T>>;
  if (op == HPCM_LOR)
    return combine<T, either<T>>;
  return op == HPCM_LXOR ? combine<T, justOne<T>> : nullptr;
}

template <class T>
Combiner bits(HPCM_Op op) {
  if (op == HPCM_BAND)
    return combine<T, bitsInBoth<T>>;
  if (op == HPCM_BOR)
    return combine<T, bitsInEither<T>>;
  return op == HPCM_BXOR ? combine<T, bitsInOne<T>> : nullptr;
}

template <class T>
Combiner integer(HPCM_Op op) {
  if (op == HPCM_MAX || op == HPCM_MIN)
    return op == HPCM_MAX ? combine<T, larger<T>> : combine<T, smaller<T>>;
  // The sign makes no difference to the rest, so one copy serves both.
  using Unsigned = std::make_unsigned_t<T>;
  for (const Arithmetic family : {complex<Unsigned>, logical<Unsigned>, bits<Unsigned>})
    if (const Combiner combiner = family(op))
      return combiner;
  return nullptr;
}

template <class T>
Combiner located(HPCM_Op op) {
  if (op == HPCM_MAXLOC)
    return locate<T, true>;
  return op == HPCM_MINLOC ? locate<T, false> : nullptr;
}

} // namespace hpcm::comm::arithmetic

#endif
