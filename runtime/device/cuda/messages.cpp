// What messages need of the cuda device.
#include "device/messages/backend.h"
#include "device/messages/memory.h"

#include <bit>

namespace hpcm::device::backend {

const DeviceMemory::Vendor vendor = DeviceMemory::Vendor::nvidia;
const char *const messageKernelsFile = "libhpcm_cuda_messages.so";

[[gnu::constructor]] static void offerDeviceMemory() { deviceMemory = new MessageMemory; }

// The file has PTX, which the driver compiles for any later card. On an earlier one a launch fails.
bool hasMessageKernels(int) { return true; }

hpcmError_t createMessageStream(hpcmStream_t *stream) {
  int least = 0, greatest = 0;
  cudaDeviceGetStreamPriorityRange(&least, &greatest);
  return cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, greatest);
}

hpcmError_t exportMemory(IpcHandle &handle, void *start) {
  cudaIpcMemHandle_t native = {};
  const cudaError_t error = cudaIpcGetMemHandle(&native, start);
  handle = std::bit_cast<IpcHandle>(native);
  return error;
}

hpcmError_t importMemory(void **start, const IpcHandle &handle) {
  return cudaIpcOpenMemHandle(start, std::bit_cast<cudaIpcMemHandle_t>(handle),
                              cudaIpcMemLazyEnablePeerAccess);
}

hpcmError_t closeImported(void *start) { return cudaIpcCloseMemHandle(start); }

} // namespace hpcm::device::backend
