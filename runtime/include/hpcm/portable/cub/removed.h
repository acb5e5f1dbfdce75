// The operators and iterators that CUB had until CUDA 13. Every device gets them from here.
#ifndef HPCM_PORTABLE_CUB_REMOVED_H
#define HPCM_PORTABLE_CUB_REMOVED_H

#include <iterator>
#include <stddef.h>

namespace hpcm {
namespace portable {

// The arithmetic of an iterator whose item is Derived::at(position).
template <class Derived, class Value, class Offset, class Reference = Value>
struct Computed {
  using value_type = Value;
  using difference_type = Offset;
  using pointer = Value *;
  using reference = Reference;
  using iterator_category = std::random_access_iterator_tag;

  Offset position = 0;

  __host__ __device__ Reference operator[](Offset n) const { return self().at(position + n); }
  __host__ __device__ Reference operator*() const { return self().at(position); }
  __host__ __device__ Derived &operator+=(Offset n) {
    position += n;
    return static_cast<Derived &>(*this);
  }
  __host__ __device__ Derived &operator-=(Offset n) { return *this += -n; }
  __host__ __device__ Derived &operator++() { return *this += 1; }
  __host__ __device__ Derived operator++(int) { return ++*this - 1; }
  __host__ __device__ Derived operator+(Offset n) const { return Derived(self()) += n; }
  __host__ __device__ Derived operator-(Offset n) const { return Derived(self()) -= n; }
  __host__ __device__ Offset operator-(const Derived &other) const {
    return self().origin() + position - (other.origin() + other.position);
  }
  __host__ __device__ bool operator==(const Derived &other) const { return *this - other == 0; }
  __host__ __device__ bool operator!=(const Derived &other) const { return *this - other != 0; }

private:
  __host__ __device__ const Derived &self() const { return static_cast<const Derived &>(*this); }
};

struct Discarded {
  template <class T>
  __host__ __device__ void operator=(const T &) const {}
};

} // namespace portable
} // namespace hpcm

namespace cub {

#define HPCM_OPERATOR(Name, Result, ...)                                                           \
  struct Name {                                                                                    \
    template <class A, class B>                                                                    \
    __host__ __device__ Result operator()(const A &a, const B &b) const {                          \
      return __VA_ARGS__;                                                                          \
    }                                                                                              \
  }
HPCM_OPERATOR(Sum, auto, a + b);
HPCM_OPERATOR(Difference, auto, a - b);
HPCM_OPERATOR(Division, auto, a / b);
HPCM_OPERATOR(Min, auto, b < a ? b : a);
HPCM_OPERATOR(Max, auto, a < b ? b : a);
HPCM_OPERATOR(Equality, bool, a == b);
HPCM_OPERATOR(Inequality, bool, a != b);
#undef HPCM_OPERATOR

template <class T, class Offset = ptrdiff_t>
struct CountingInputIterator
    : hpcm::portable::Computed<CountingInputIterator<T, Offset>, T, Offset> {
  T first;
  __host__ __device__ CountingInputIterator(const T &start) : first(start) {}
  __host__ __device__ T at(Offset n) const { return first + T(n); }
  __host__ __device__ Offset origin() const { return Offset(first); }
};

template <class T, class Offset = ptrdiff_t>
struct ConstantInputIterator
    : hpcm::portable::Computed<ConstantInputIterator<T, Offset>, T, Offset> {
  T value;
  Offset start;
  __host__ __device__ ConstantInputIterator(T each, Offset offset = 0)
      : value(each), start(offset) {}
  __host__ __device__ T at(Offset) const { return value; }
  __host__ __device__ Offset origin() const { return start; }
};

template <class T, class Convert, class Input, class Offset = ptrdiff_t>
struct TransformInputIterator
    : hpcm::portable::Computed<TransformInputIterator<T, Convert, Input, Offset>, T, Offset> {
  Input input;
  mutable Convert convert;
  __host__ __device__ TransformInputIterator(Input items, Convert function)
      : input(items), convert(function) {}
  __host__ __device__ T at(Offset n) const { return convert(input[n]); }

  using hpcm::portable::Computed<TransformInputIterator, T, Offset>::operator-;
  __host__ __device__ Offset operator-(const TransformInputIterator &other) const {
    return (input - other.input) + (this->position - other.position);
  }
  __host__ __device__ bool operator==(const TransformInputIterator &other) const {
    return *this - other == 0;
  }
  __host__ __device__ bool operator!=(const TransformInputIterator &other) const {
    return *this - other != 0;
  }
};

template <class Offset = ptrdiff_t>
struct DiscardOutputIterator : hpcm::portable::Computed<DiscardOutputIterator<Offset>, void, Offset,
                                                        hpcm::portable::Discarded> {
  __host__ __device__ DiscardOutputIterator(Offset offset = 0) { this->position = offset; }
  __host__ __device__ hpcm::portable::Discarded at(Offset) const { return {}; }
  __host__ __device__ Offset origin() const { return 0; }
};

} // namespace cub

#endif
