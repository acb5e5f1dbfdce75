// CUB's operators and small types.
#ifndef HPCM_PORTABLE_CUB_BASICS_H
#define HPCM_PORTABLE_CUB_BASICS_H

#include <hpcm/cuda.h>
#include <hpcm/portable/cub/removed.h>
#include <limits>
#include <stdio.h>
#include <stdlib.h>
#include <type_traits>
#include <utility>

#define CUB_VERSION 200200
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 2
#define CUB_PTX_WARP_THREADS 32
#define CUB_MAX(a, b) (((b) > (a)) ? (b) : (a))
#define CUB_MIN(a, b) (((b) < (a)) ? (b) : (a))
#define CubDebug(error) ::cub::Debug((hpcmError_t)(error), __FILE__, __LINE__)
#define CubDebugExit(error)                                                                        \
  if (CubDebug(error)) {                                                                           \
    exit(1);                                                                                       \
  }

namespace cub {

inline hpcmError_t Debug(hpcmError_t error, const char *file, int line) {
#ifdef CUB_STDERR
  if (error != hpcmSuccess)
    fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", int(error), file, line,
            hpcmGetErrorString(error));
#endif
  return (void)file, (void)line, error;
}

struct NullType {};

template <class K, class V>
struct KeyValuePair {
  using Key = K;
  using Value = V;
  Key key;
  Value value;

  KeyValuePair() = default;
  __host__ __device__ KeyValuePair(const Key &first, const Value &second)
      : key(first), value(second) {}
};

template <class T>
struct DoubleBuffer {
  T *d_buffers[2] = {};
  int selector = 0;

  DoubleBuffer() = default;
  __host__ __device__ DoubleBuffer(T *current, T *alternate) : d_buffers{current, alternate} {}
  __host__ __device__ T *Current() const { return d_buffers[selector]; }
  __host__ __device__ T *Alternate() const { return d_buffers[selector ^ 1]; }
};

// Room for a T with no constructor, as shared memory and unions need.
template <class T>
struct Uninitialized {
  alignas(T) char storage[sizeof(T)];
  __host__ __device__ T &Alias() { return reinterpret_cast<T &>(*this); }
};

struct ArgMin {
  template <class Pair>
  __host__ __device__ Pair operator()(const Pair &a, const Pair &b) const {
    return b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a;
  }
};

struct ArgMax {
  template <class Pair>
  __host__ __device__ Pair operator()(const Pair &a, const Pair &b) const {
    return b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a;
  }
};

namespace detail {

template <class Iterator>
using ValueOf = typename std::iterator_traits<Iterator>::value_type;

// An output iterator may have no type of its own.
template <class Output, class Otherwise>
using OutputValue =
    std::conditional_t<std::is_void<ValueOf<Output>>::value, Otherwise, ValueOf<Output>>;

// Host code may not name a call of a device function, even to ask its type.
template <class Combine, class Initial, class Item>
__host__ __device__ auto combined(Combine &combine, Initial initial, Item item) {
  return combine(initial, item);
}
template <class Combine, class Initial, class Item>
using Accumulator = decltype(detail::combined(std::declval<Combine &>(), std::declval<Initial>(),
                                              std::declval<Item>()));

// The digits that a radix sort sees: they order as the keys do, and the two zeros are equal.
template <class Key>
__host__ __device__ unsigned long long radixBits(Key key, bool descending, int begin, int end) {
  static_assert(sizeof key <= 8 && !std::is_pointer<Key>::value &&
                    std::numeric_limits<Key>::is_specialized,
                "the keys of a radix sort must be numbers of at most 64 bits");
  constexpr unsigned long long sign = 1ULL << (8 * sizeof key - 1);
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &key, sizeof key);
  if (!std::numeric_limits<Key>::is_integer)
    bits = bits > sign ? ~bits : bits | sign;
  else if (std::is_signed<Key>::value)
    bits ^= sign;
  if (descending)
    bits = ~bits;
  return end <= begin ? 0 : bits << (64 - end) >> (64 - end + begin);
}

} // namespace detail

template <class Input, class Offset = ptrdiff_t, class T = detail::ValueOf<Input>>
struct ArgIndexInputIterator : hpcm::portable::Computed<ArgIndexInputIterator<Input, Offset, T>,
                                                        KeyValuePair<Offset, T>, Offset> {
  Input input;
  __host__ __device__ ArgIndexInputIterator(Input items, Offset offset = 0) : input(items) {
    this->position = offset;
  }
  __host__ __device__ KeyValuePair<Offset, T> at(Offset n) const { return {n, T(input[n])}; }
  __host__ __device__ Offset origin() const { return 0; }
};

} // namespace cub

#endif
