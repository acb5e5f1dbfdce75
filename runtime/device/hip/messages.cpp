// What messages need of the hip device.
#include "device/hip/conversions.h"
#include "device/messages/backend.h"
#include "device/messages/memory.h"

#include <bit>
#include <string_view>

namespace hpcm::device::backend {

const DeviceMemory::Vendor vendor = DeviceMemory::Vendor::amd;
const char *const messageKernelsFile = "libhpcm_hip_messages.so";

[[gnu::constructor]] static void offerDeviceMemory() { deviceMemory = new MessageMemory; }

// HIP loads a library's code for all cards at once, and ends the process if it lacks any.
bool hasMessageKernels(int) {
  int count = 0;
  if (getDeviceCount(&count) != hpcmSuccess)
    return false;
  for (int device = 0; device < count; ++device) {
    hipDeviceProp_t properties = {};
    if (callHip([&] { return hipGetDeviceProperties(&properties, device); }) != hpcmSuccess)
      return false;
    const std::string name = properties.gcnArchName;
    if (std::string_view("," HPCM_HIP_MESSAGE_TARGETS ",")
            .find("," + name.substr(0, name.find(':')) + ",") == std::string_view::npos)
      return false;
  }
  return true;
}

hpcmError_t createMessageStream(hpcmStream_t *stream) {
  int least = 0, greatest = 0;
  deviceGetStreamPriorityRange(&least, &greatest);
  return streamCreateWithPriority(stream, hpcmStreamNonBlocking, greatest);
}

hpcmError_t exportMemory(IpcHandle &handle, void *start) {
  hipIpcMemHandle_t native = {};
  const hpcmError_t error = callHip([&] { return hipIpcGetMemHandle(&native, start); });
  handle = std::bit_cast<IpcHandle>(native);
  return error;
}

hpcmError_t importMemory(void **start, const IpcHandle &handle) {
  return callHip([&] {
    return hipIpcOpenMemHandle(start, std::bit_cast<hipIpcMemHandle_t>(handle),
                               hipIpcMemLazyEnablePeerAccess);
  });
}

hpcmError_t closeImported(void *start) {
  return callHip([&] { return hipIpcCloseMemHandle(start); });
}

} // namespace hpcm::device::backend
