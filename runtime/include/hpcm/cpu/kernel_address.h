// A launch by address needs the kernel's parameter types, which a cast to `void *` erases. So
// `hpc-migrate lower` passes the operand of each such cast through keepSignature.
#ifndef HPCM_CPU_KERNEL_ADDRESS_H
#define HPCM_CPU_KERNEL_ADDRESS_H

#include <hpcm/cpu/bound_kernel.h>

namespace hpcm {
namespace cpu {

using UntypedLauncher = hpcmError_t (*)(const Configuration &, const void *kernel,
                                        void **arguments);

HPCM_EXPORT void noteLauncher(const void *kernel, UntypedLauncher launcher);

template <class... Parameters, size_t... Index>
hpcmError_t launchUnpacked(const Configuration &configuration, void (*kernel)(Parameters...),
                           void **arguments, Indices<Index...>) {
  return launchBound<Parameters...>(configuration, kernel,
                                    *static_cast<Parameters *>(arguments[Index])...);
}

template <class... Parameters>
hpcmError_t launchUntyped(const Configuration &configuration, const void *kernel,
                          void **arguments) {
  return launchUnpacked(configuration, (void (*)(Parameters...))kernel, arguments,
                        typename IndicesBelow<sizeof...(Parameters)>::Type());
}

template <class... Parameters>
auto keepSignature(void (*kernel)(Parameters...)) -> decltype(kernel) {
  noteLauncher((const void *)kernel, launchUntyped<Parameters...>);
  return kernel;
}

// A cast in a template may have other operands in other instantiations.
template <class Other>
Other keepSignature(Other operand) {
  return operand;
}

} // namespace cpu
} // namespace hpcm

#endif
