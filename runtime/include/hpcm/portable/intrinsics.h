// The device functions that neither the C library nor HIP has. They are templates, so that a
// program's own function of the same name wins.
#ifndef HPCM_PORTABLE_INTRINSICS_H
#define HPCM_PORTABLE_INTRINSICS_H

namespace hpcm {
namespace portable {

template <class T>
struct Same {
  using Type = T;
};

// A word as parts of 8 or 16 bits.
template <int Bits, bool Signed>
struct Packed {
  static constexpr int count = 32 / Bits, ones = (1 << Bits) - 1;
  static constexpr int low = Signed ? -(ones / 2) - 1 : 0, high = low + ones;

  __device__ static int part(unsigned word, int index) {
    return int((word >> Bits * index & ones) ^ unsigned(-low)) + low;
  }
  __device__ static int clamp(int value) { return value < low ? low : value > high ? high : value; }
  __device__ static int size(int value) { return value < 0 ? -value : value; }
};

} // namespace portable
} // namespace hpcm

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
// clang-format off
#define HPCM_CACHED(load, store)                                                                   \
  template <class T> __device__ T load(const T *address) { return *address; }                      \
  template <class T>                                                                               \
  __device__ void store(T *address, typename hpcm::portable::Same<T>::Type value) {                \
    *address = value;                                                                              \
  }
HPCM_CACHED(__ldca, __stwb)
HPCM_CACHED(__ldcs, __stcs)
#undef HPCM_CACHED
template <class T> __device__ T __ldlu(const T *address) { return *address; }

// These pass the nearest cache, and programs use them to see what other blocks write.
#define HPCM_UNCACHED(load, store)                                                                 \
  template <class T> __device__ T load(const T *address) {                                         \
    __atomic_thread_fence(__ATOMIC_ACQUIRE);                                                       \
    return *address;                                                                               \
  }                                                                                                \
  template <class T>                                                                               \
  __device__ void store(T *address, typename hpcm::portable::Same<T>::Type value) {                \
    *address = value;                                                                              \
    __atomic_thread_fence(__ATOMIC_RELEASE);                                                       \
  }
HPCM_UNCACHED(__ldcg, __stcg)
HPCM_UNCACHED(__ldcv, __stwt)
#undef HPCM_UNCACHED

// `a` and `b` are a part of each word, and `gather` puts the results together.
#define HPCM_PACKED(name, parameters, second, bits, isSigned, gather, ...)                         \
  template <class = void> __device__ unsigned name parameters {                                    \
    using P = hpcm::portable::Packed<bits, isSigned>;                                              \
    unsigned all = 0;                                                                              \
    for (int index = 0; index < P::count; ++index) {                                               \
      const int a = P::part(x, index), b = P::part(second, index);                                 \
      const unsigned one = ((void)b, unsigned(__VA_ARGS__));                                       \
      all += gather;                                                                               \
    }                                                                                              \
    return all;                                                                                    \
  }
#define HPCM_WIDTHS(name, parameters, second, isSigned, ...)                                       \
  HPCM_PACKED(name##2, parameters, second, 16, isSigned, (one & 0xffff) << 16 * index, __VA_ARGS__)\
  HPCM_PACKED(name##4, parameters, second, 8, isSigned, (one & 0xff) << 8 * index, __VA_ARGS__)
#define HPCM_ONE(name, ...) HPCM_WIDTHS(name, (unsigned x), x, true, __VA_ARGS__)
#define HPCM_TWO(name, ...) HPCM_WIDTHS(name, (unsigned x, unsigned y), y, __VA_ARGS__)
#define HPCM_SIGNS(name, ...)                                                                      \
  HPCM_TWO(name##s, true, __VA_ARGS__) HPCM_TWO(name##u, false, __VA_ARGS__)
#define HPCM_ORDER(name, op) HPCM_SIGNS(__vset##name, a op b) HPCM_SIGNS(__vcmp##name, -(a op b))
#define HPCM_DISTANCE(name, bits, isSigned)                                                        \
  HPCM_PACKED(name, (unsigned x, unsigned y), y, bits, isSigned, one, P::size(a - b))

HPCM_ONE(__vabs, P::size(a)) HPCM_ONE(__vabsss, P::clamp(P::size(a)))
HPCM_ONE(__vneg, -a) HPCM_ONE(__vnegss, P::clamp(-a))
HPCM_TWO(__vadd, false, a + b) HPCM_TWO(__vsub, false, a - b)
HPCM_TWO(__vaddss, true, P::clamp(a + b)) HPCM_TWO(__vaddus, false, P::clamp(a + b))
HPCM_TWO(__vsubss, true, P::clamp(a - b)) HPCM_TWO(__vsubus, false, P::clamp(a - b))
HPCM_TWO(__vhaddu, false, (a + b) / 2)
HPCM_TWO(__vseteq, false, a == b) HPCM_TWO(__vcmpeq, false, -(a == b))
HPCM_TWO(__vsetne, false, a != b) HPCM_TWO(__vcmpne, false, -(a != b))
HPCM_SIGNS(__vavg, (a + b + (a + b >= 0)) >> 1) HPCM_SIGNS(__vabsdiff, P::size(a - b))
HPCM_SIGNS(__vmax, a < b ? b : a) HPCM_SIGNS(__vmin, a < b ? a : b)
HPCM_ORDER(lt, <) HPCM_ORDER(le, <=) HPCM_ORDER(gt, >) HPCM_ORDER(ge, >=)
HPCM_DISTANCE(__vsads2, 16, true) HPCM_DISTANCE(__vsadu2, 16, false)
HPCM_DISTANCE(__vsads4, 8, true) HPCM_DISTANCE(__vsadu4, 8, false)
#undef HPCM_PACKED
#undef HPCM_WIDTHS
#undef HPCM_ONE
#undef HPCM_TWO
#undef HPCM_SIGNS
#undef HPCM_ORDER
#undef HPCM_DISTANCE

// The parts of `a` times bytes of `b` from `first` on, added to `sum`.
#define HPCM_DOT(name, T, Wide, Bytes, bits, first)                                                \
  template <class = void> __device__ T name(T a, T b, T sum) {                                     \
    using A = hpcm::portable::Packed<bits, (T(-1) < T(1))>;                                        \
    using B = hpcm::portable::Packed<8, (T(-1) < T(1))>;                                           \
    for (int index = 0; index < A::count; ++index)                                                 \
      sum = T(unsigned(sum) + unsigned(A::part(a, index) * B::part(b, first + index)));            \
    return sum;                                                                                    \
  }                                                                                                \
  template <class = void> __device__ T name(Wide a, Bytes b, T sum) {                              \
    T words[2];                                                                                    \
    __builtin_memcpy(words, &a, 4);                                                                \
    __builtin_memcpy(words + 1, &b, 4);                                                            \
    return name<>(words[0], words[1], sum);                                                        \
  }
HPCM_DOT(__dp4a, int, char4, char4, 8, 0) HPCM_DOT(__dp4a, unsigned, uchar4, uchar4, 8, 0)
HPCM_DOT(__dp2a_lo, int, short2, char4, 16, 0) HPCM_DOT(__dp2a_lo, unsigned, ushort2, uchar4, 16, 0)
HPCM_DOT(__dp2a_hi, int, short2, char4, 16, 2) HPCM_DOT(__dp2a_hi, unsigned, ushort2, uchar4, 16, 2)
#undef HPCM_DOT
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif
