// Launches of a kernel that the program has cast to `void *`.
#include "device/backend.h"

#include <hpcm/cpu/kernel_address.h>

#include <mutex>
#include <unordered_map>

namespace hpcm::cpu {
namespace {

struct Launchers {
  std::mutex mutex;
  std::unordered_map<const void *, UntypedLauncher> byKernel;
};

// Never destroyed, since programs launch kernels from the destructors of their own globals.
Launchers &launchers() {
  static Launchers &instance = *new Launchers;
  return instance;
}

UntypedLauncher launcherOf(const void *kernel) {
  const std::scoped_lock lock(launchers().mutex);
  auto found = launchers().byKernel.find(kernel);
  return found == launchers().byKernel.end() ? nullptr : found->second;
}

} // namespace

void noteLauncher(const void *kernel, UntypedLauncher launcher) {
  const std::scoped_lock lock(launchers().mutex);
  launchers().byKernel[kernel] = launcher;
}

} // namespace hpcm::cpu

namespace hpcm::device::backend {

hpcmError_t launchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                         size_t sharedBytes, hpcmStream_t stream) {
  if (!kernel)
    return hpcmErrorInvalidDeviceFunction;
  const cpu::UntypedLauncher launcher = cpu::launcherOf(kernel);
  // An error code would go unread in many programs, which would then print wrong answers.
  if (!launcher)
    cpu::fail("the cpu device does not know the parameters of a kernel that was launched by its "
              "address; cast the kernel to void * in a CUDA source, with hpc-migrate installed");
  return launcher({hpcm_call_site, "hpcmLaunchKernel", grid, block, sharedBytes, stream}, kernel,
                  arguments);
}

} // namespace hpcm::device::backend
