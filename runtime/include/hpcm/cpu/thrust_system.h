// Thrust's device system on cpu. It is Thrust's own C++ system under the name thrust::cuda, with
// memory from hpcmMalloc, and with for_each and reduce on the workers. Thrust builds transform,
// fill, count, gather and many more from those two.
#ifndef HPCM_CPU_THRUST_SYSTEM_H
#define HPCM_CPU_THRUST_SYSTEM_H

#include <hpcm/cpu/strict.h>
#include <hpcm/portable/chunks.h>
#include <memory>
#include <string>
#include <vector>

// CCCL would use any toolkit that it can see, whose types clash with ours.
#define __CCCL_CUDA_TOOLKIT_H
#define _CCCL_HAS_CTK() 0
#define _CCCL_CTK_BELOW(...) 1
#define _CCCL_CTK_AT_LEAST(...) 0
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_NVTX

#undef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <thrust/detail/config.h>
// Thrust takes the algorithms from the first, and the policies and memory from the second.
#undef __THRUST_DEVICE_SYSTEM_ROOT
#undef __THRUST_DEVICE_SYSTEM_NAMESPACE
// clang-format off
#define __THRUST_DEVICE_SYSTEM_ROOT thrust/system/cpp
// clang-format on
#define __THRUST_DEVICE_SYSTEM_NAMESPACE cuda

// Each include below needs the declarations above it.
#include <thrust/system/cpp/detail/execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace system {
namespace cuda {

struct tag;
template <class Derived>
struct execution_policy;
template <>
struct execution_policy<tag> : cpp::execution_policy<tag> {
  using tag_type = tag;
};
struct tag : execution_policy<tag> {};
template <class Derived>
struct execution_policy : cpp::execution_policy<Derived> {
  using tag_type = tag;
  operator tag() const { return tag(); }
};

} // namespace cuda
} // namespace system
THRUST_NAMESPACE_END

#include <thrust/detail/allocator_aware_execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace system {
namespace cuda {
namespace detail {

// An algorithm starts after the earlier work of all streams, so a policy need not hold one.
template <class Derived>
struct on_any_stream : execution_policy<Derived> {
  Derived on(hpcmStream_t) const { return static_cast<const Derived &>(*this); }
};

struct par_t : on_any_stream<par_t>,
               thrust::detail::allocator_aware_execution_policy<on_any_stream> {
  constexpr par_t() : on_any_stream<par_t>() {}
};

} // namespace detail

constexpr detail::par_t par, par_nosync;

} // namespace cuda
} // namespace system
THRUST_NAMESPACE_END

#include <thrust/mr/fancy_pointer_resource.h>
#include <thrust/mr/memory_resource.h>
#include <thrust/system/cpp/pointer.h>
#include <thrust/system/detail/bad_alloc.h>
#include <thrust/system_error.h>

namespace hpcm {
namespace cpu {
HPCM_EXPORT bool inKernel();
} // namespace cpu
} // namespace hpcm

THRUST_NAMESPACE_BEGIN
namespace system {

inline const error_category &cuda_category() {
  struct Category : error_category {
    const char *name() const override { return "cuda"; }
    std::string message(int code) const override {
      return std::string(hpcmGetErrorName(hpcmError_t(code))) + ": " +
             hpcmGetErrorString(hpcmError_t(code));
    }
  };
  static const Category category;
  return category;
}

namespace cuda {

template <class T>
using pointer = thrust::pointer<T, tag, thrust::tagged_reference<T, tag>>;
template <class T>
using universal_pointer = thrust::pointer<T, tag, typename std::add_lvalue_reference<T>::type>;

namespace detail {

enum class Memory { device, managed, pinned };

inline void *allocate(Memory kind, size_t bytes) {
  void *memory = nullptr;
  const hpcmError_t error = kind == Memory::device    ? hpcmMalloc(&memory, bytes)
                            : kind == Memory::managed ? hpcmMallocManaged(&memory, bytes)
                                                      : hpcmMallocHost(&memory, bytes);
  if (error == hpcmSuccess)
    return memory;
  hpcmGetLastError();
  throw system::detail::bad_alloc(hpcmGetErrorString(error));
}

template <Memory kind, class Pointer>
struct resource final : mr::memory_resource<Pointer> {
  Pointer do_allocate(size_t bytes, size_t = THRUST_MR_DEFAULT_ALIGNMENT) override {
    return Pointer(allocate(kind, bytes));
  }
  void do_deallocate(Pointer memory, size_t, size_t = THRUST_MR_DEFAULT_ALIGNMENT) override {
    kind == Memory::pinned ? hpcmFreeHost(memory.get()) : hpcmFree(memory.get());
  }
};

} // namespace detail

using memory_resource = detail::resource<detail::Memory::device, pointer<void>>;
using universal_memory_resource =
    detail::resource<detail::Memory::managed, universal_pointer<void>>;
using universal_host_pinned_memory_resource =
    detail::resource<detail::Memory::pinned, universal_pointer<void>>;

} // namespace cuda
} // namespace system
THRUST_NAMESPACE_END

#include <thrust/detail/function.h>
#include <thrust/detail/vector_base.h>
#include <thrust/mr/allocator.h>

THRUST_NAMESPACE_BEGIN
namespace system {
namespace cuda {

template <class T>
using allocator = mr::stateless_resource_allocator<T, memory_resource>;
template <class T>
using universal_allocator = mr::stateless_resource_allocator<T, universal_memory_resource>;
template <class T>
using universal_host_pinned_allocator =
    mr::stateless_resource_allocator<T, universal_host_pinned_memory_resource>;
template <class T, class Allocator = allocator<T>>
using vector = thrust::detail::vector_base<T, Allocator>;
template <class T, class Allocator = universal_allocator<T>>
using universal_vector = thrust::detail::vector_base<T, Allocator>;
template <class T>
using universal_host_pinned_vector =
    thrust::detail::vector_base<T, universal_host_pinned_allocator<T>>;

// A kernel's memory comes from the heap, as it does on a GPU.
template <class Derived>
void *malloc(execution_policy<Derived> &, size_t bytes) {
  return hpcm::cpu::inKernel() ? ::malloc(bytes) : detail::allocate(detail::Memory::device, bytes);
}

template <class Derived, class Pointer>
void free(execution_policy<Derived> &, Pointer memory) {
  void *raw = thrust::raw_pointer_cast(memory);
  hpcm::cpu::inKernel() ? ::free(raw) : void(hpcmFree(raw));
}

namespace detail {

// An algorithm that a kernel calls runs in the calling thread.
template <class Work>
void forEachChunk(const hpcm::portable::Chunks &chunks, Work work) {
  if (hpcm::cpu::inKernel()) {
    for (size_t chunk = 0; chunk < chunks.count; ++chunk)
      work(chunk);
    return;
  }
  const hpcm::cpu::AsDevice inOrder;
  hpcmError_t error = hpcm::portable::forEachIndex(hpcmStreamPerThread, chunks.count, work);
  if (error == hpcmSuccess)
    error = hpcmStreamSynchronize(hpcmStreamPerThread);
  if (error != hpcmSuccess)
    throw system_error(error, cuda_category(), "a Thrust algorithm failed");
}

} // namespace detail

template <class Derived, class Iterator, class Size, class Function>
Iterator for_each_n(execution_policy<Derived> &, Iterator first, Size count, Function function) {
  if (count <= 0)
    return first;
  const hpcm::portable::Chunks chunks(count, 1);
  detail::forEachChunk(chunks, [&](size_t chunk) {
    thrust::detail::wrapped_function<Function, void> call{function};
    Iterator item = first + chunks.begin(chunk);
    for (size_t left = chunks.end(chunk) - chunks.begin(chunk); left != 0; --left, ++item)
      call(*item);
  });
  return first + count;
}

template <class Derived, class Iterator, class Function>
Iterator for_each(execution_policy<Derived> &policy, Iterator first, Iterator last,
                  Function function) {
  return system::cuda::for_each_n(policy, first, last - first, function);
}

template <class Derived, class Iterator, class T, class Combine>
T reduce(execution_policy<Derived> &, Iterator first, Iterator last, T total, Combine combine) {
  const hpcm::portable::Chunks chunks(last - first, 128);
  // Wrapped, since threads cannot share a vector of bool.
  struct Part {
    T value;
  };
  std::vector<Part> parts(chunks.count, Part{total});
  detail::forEachChunk(chunks, [&](size_t chunk) {
    thrust::detail::wrapped_function<Combine, T> call{combine};
    Iterator item = first + chunks.begin(chunk);
    T part = thrust::raw_reference_cast(*item);
    for (size_t left = chunks.end(chunk) - chunks.begin(chunk); --left != 0;)
      part = call(part, *++item);
    parts[chunk].value = part;
  });
  for (const Part &part : parts)
    total = combine(total, part.value);
  return total;
}

// The rest is Thrust's sequential code. In strict mode it must first be let into device memory.
#define HPCM_SEQUENTIAL(name)                                                                      \
  template <class Derived, class... Arguments>                                                     \
  auto name(execution_policy<Derived> &, Arguments... arguments)                                   \
      -> decltype(name(std::declval<cpp::tag &>(), arguments...)) {                                \
    const hpcm::cpu::AsDevice admitted;                                                            \
    cpp::tag host;                                                                                 \
    return name(host, arguments...);                                                               \
  }
HPCM_SEQUENTIAL(adjacent_difference)
HPCM_SEQUENTIAL(assign_value)
HPCM_SEQUENTIAL(copy)
HPCM_SEQUENTIAL(copy_if)
HPCM_SEQUENTIAL(copy_n)
HPCM_SEQUENTIAL(exclusive_scan)
HPCM_SEQUENTIAL(exclusive_scan_by_key)
HPCM_SEQUENTIAL(find_if)
HPCM_SEQUENTIAL(get_value)
HPCM_SEQUENTIAL(inclusive_scan)
HPCM_SEQUENTIAL(inclusive_scan_by_key)
HPCM_SEQUENTIAL(iter_swap)
HPCM_SEQUENTIAL(binary_search)
HPCM_SEQUENTIAL(lower_bound)
HPCM_SEQUENTIAL(upper_bound)
HPCM_SEQUENTIAL(max_element)
HPCM_SEQUENTIAL(min_element)
HPCM_SEQUENTIAL(minmax_element)
HPCM_SEQUENTIAL(merge)
HPCM_SEQUENTIAL(merge_by_key)
HPCM_SEQUENTIAL(partition)
HPCM_SEQUENTIAL(stable_partition)
HPCM_SEQUENTIAL(stable_partition_copy)
HPCM_SEQUENTIAL(reduce_by_key)
HPCM_SEQUENTIAL(remove_if)
HPCM_SEQUENTIAL(remove_copy_if)
HPCM_SEQUENTIAL(set_difference)
HPCM_SEQUENTIAL(set_intersection)
HPCM_SEQUENTIAL(set_symmetric_difference)
HPCM_SEQUENTIAL(set_union)
HPCM_SEQUENTIAL(stable_sort)
HPCM_SEQUENTIAL(stable_sort_by_key)
HPCM_SEQUENTIAL(unique)
HPCM_SEQUENTIAL(unique_by_key)
HPCM_SEQUENTIAL(unique_by_key_copy)
HPCM_SEQUENTIAL(unique_copy)
HPCM_SEQUENTIAL(unique_count)
#undef HPCM_SEQUENTIAL

// Between the host and the device, Thrust would choose the host.
template <class Derived>
Derived &select_system(cpp::tag &, execution_policy<Derived> &device) {
  return static_cast<Derived &>(device);
}
template <class Derived>
Derived &select_system(execution_policy<Derived> &device, cpp::tag &) {
  return static_cast<Derived &>(device);
}

} // namespace cuda
} // namespace system

namespace cuda {
using namespace system::cuda;
} // namespace cuda
using system::cuda_category;
THRUST_NAMESPACE_END

// Before CUDA 13, the algorithms' headers brought thrust::device along.
#include <thrust/execution_policy.h>

#if THRUST_VERSION >= 300000
#include <hpcm/device/thrust_removed.h>
#endif

#endif
