// hpcmLaunch on the cpu device: binds a kernel to its arguments and hands it to the runtime.
#ifndef HPCM_CPU_LAUNCH_H
#define HPCM_CPU_LAUNCH_H

#include <hpcm/cpu/bound_kernel.h>
#include <hpcm/cpu/call_by_name.h>
#include <hpcm/cpu/kernel_address.h>

namespace hpcm {
namespace cpu {

inline Configuration configure(const char *site, const char *name, dim3 grid, dim3 block,
                               size_t sharedBytes = 0, hpcmStream_t stream = nullptr) {
  return Configuration{site, name, grid, block, sharedBytes, stream};
}

// For a kernel that only its arguments can select: it is overloaded, or a template to deduce.
template <class ByName>
struct NamedLauncher {
  Configuration configuration;
  ByName byName;

  template <class... Arguments>
  void operator()(Arguments &&...arguments) const {
    launchByName(configuration, byName, std::forward<Arguments>(arguments)...);
  }
};

// For a kernel whose parameters are known, so that arguments convert just as in a call.
template <class ByName, class... Parameters>
struct TypedLauncher {
  Configuration configuration;
  ByName byName;
  void (*kernel)(Parameters...);

  void operator()(Parameters... arguments) const {
    launchBound<Parameters...>(configuration, kernel, arguments...);
  }

  // Default arguments and open parameter packs belong to the name, not to the type.
  template <class... Arguments>
  typename std::enable_if<sizeof...(Arguments) != sizeof...(Parameters)>::type
  operator()(Arguments &&...arguments) const {
    launchByName(configuration, byName, std::forward<Arguments>(arguments)...);
  }
};

template <class ByName, class... Parameters>
TypedLauncher<ByName, Parameters...> typedLauncher(const Configuration &configuration,
                                                   ByName byName, void (*kernel)(Parameters...)) {
  return {configuration, byName, kernel};
}

template <class Function>
Function *pointerTo(int, Function *kernel) {
  return kernel;
}

// Converts to T, but no template parameter can be deduced from it.
template <class T>
struct Undeducible {
  Undeducible(const Undeducible &) = delete;
  operator T() const;
};

// Well formed if the arguments cannot change the kernel. They can for `kernel<128>` when a second
// template parameter has a default.
template <class ByName, class... Parameters>
auto isSettled(ByName byName, void (*)(Parameters...))
    -> decltype(byName(std::declval<Undeducible<Parameters> &>()...));

template <class ByName, class Address>
auto launcher(const Configuration &configuration, ByName byName, Address address, int)
    -> decltype(isSettled(byName, address(0)), typedLauncher(configuration, byName, address(0))) {
  return typedLauncher(configuration, byName, address(0));
}

template <class ByName, class Address>
NamedLauncher<ByName> launcher(const Configuration &configuration, ByName byName, Address, long) {
  return {configuration, byName};
}

} // namespace cpu
} // namespace hpcm

template <class... Parameters>
hpcmError_t hpcmLaunchKernel_at(const char *site, void (*kernel)(Parameters...), dim3 grid,
                                dim3 block, void **arguments, size_t sharedBytes = 0,
                                hpcmStream_t stream = nullptr) {
  return hpcm::cpu::launchUnpacked({site, "hpcmLaunchKernel", grid, block, sharedBytes, stream},
                                   kernel, arguments,
                                   typename hpcm::cpu::IndicesBelow<sizeof...(Parameters)>::Type());
}

template <class... Parameters>
hpcmError_t(hpcmLaunchKernel)(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                              void **arguments, size_t sharedBytes = 0,
                              hpcmStream_t stream = nullptr) {
  return hpcmLaunchKernel_at(nullptr, kernel, grid, block, arguments, sharedBytes, stream);
}

// Only a generic lambda can carry an overloaded name, so hpcm-c++ compiles CUDA as C++14 or later.
// NOLINTBEGIN(bugprone-macro-parentheses): parentheses would stop argument-dependent lookup.
#if __cplusplus >= 201402L
#define HPCM_LAUNCH(kernel, ...)                                                                   \
  ::hpcm::cpu::launcher(                                                                           \
      ::hpcm::cpu::configure(HPCM_SITE, #kernel, __VA_ARGS__),                                     \
      [&](auto &...hpcm_arguments) -> decltype(kernel(hpcm_arguments...)) {                        \
        kernel(hpcm_arguments...);                                                                 \
      },                                                                                           \
      [&](auto hpcm_delay) -> decltype(::hpcm::cpu::pointerTo(hpcm_delay, kernel)) {               \
        return ::hpcm::cpu::pointerTo(hpcm_delay, kernel);                                         \
      },                                                                                           \
      0)
#else
#define HPCM_LAUNCH(kernel, ...)                                                                   \
  ::hpcm::cpu::typedLauncher(::hpcm::cpu::configure(HPCM_SITE, #kernel, __VA_ARGS__), nullptr,     \
                             kernel)
#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
