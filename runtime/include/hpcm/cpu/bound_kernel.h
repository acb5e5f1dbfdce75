// Stores a launch's arguments. std::tuple would add a heavy header to every CUDA source.
#ifndef HPCM_CPU_BOUND_KERNEL_H
#define HPCM_CPU_BOUND_KERNEL_H

#include <hpcm/cpu/runtime.h>
#include <stdlib.h>
#include <type_traits>
#include <utility>

namespace hpcm {
namespace cpu {

template <size_t... Index>
struct Indices {};
template <size_t Count, size_t... Index>
struct IndicesBelow : IndicesBelow<Count - 1, Count - 1, Index...> {};
template <size_t... Index>
struct IndicesBelow<0, Index...> {
  using Type = Indices<Index...>;
};

template <class T>
class ConvertOnce;
template <class T>
struct IsConvertedLater : std::false_type {};
template <class T>
struct IsConvertedLater<ConvertOnce<T>> : std::true_type {};

template <size_t Index, class T>
class Slot {
public:
  template <class Argument>
  Slot(Argument &argument, int) : value(argument) {}
  T &get() { return value; }
  bool keep() { return !IsConvertedLater<T>::value; }

private:
  T value;
};

// Refers to the caller's object until it is kept. Then it has the object's bytes, as a GPU would.
template <size_t Index, class T>
class Slot<Index, T &> {
public:
  Slot(T &argument, int) : object(__builtin_addressof(argument)) {}
  T &get() { return *object; }
  bool keep() {
    object = static_cast<T *>(__builtin_memcpy(bytes, (const void *)object, sizeof(T)));
    return true;
  }

private:
  T *object;
  alignas(T) char bytes[sizeof(T)];
};

template <class Kernel, class Places, class... Stored>
class Bound;

template <class Kernel, size_t... Index, class... Stored>
class Bound<Kernel, Indices<Index...>, Stored...> final : public BoundKernel,
                                                          Slot<Index, Stored>... {
public:
  template <class... Arguments>
  explicit Bound(Kernel function, Arguments &...arguments)
      : Slot<Index, Stored>(arguments, 0)..., kernel(function) {}

  void call() override { kernel(Slot<Index, Stored>::get()...); }

  bool detach() override {
    const bool kept[] = {true, Slot<Index, Stored>::keep()...};
    return !__builtin_memchr(kept, 0, sizeof kept);
  }

  // Before C++17, plain new ignores an argument's extended alignment.
  static void *operator new(size_t bytes) {
    void *memory = ::aligned_alloc(alignof(Bound), bytes);
    if (!memory)
      fail("out of memory for a kernel's arguments");
    return memory;
  }
  static void operator delete(void *memory) { ::free(memory); }

private:
  Kernel kernel;
};

template <class... Stored, class Kernel, class... Arguments>
hpcmError_t launchBound(const Configuration &configuration, Kernel kernel,
                        Arguments &...arguments) {
  using Places = typename IndicesBelow<sizeof...(Stored)>::Type;
  return cpu::launch(configuration, new Bound<Kernel, Places, Stored...>(kernel, arguments...));
}

} // namespace cpu
} // namespace hpcm

#endif
