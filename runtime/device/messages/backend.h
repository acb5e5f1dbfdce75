// What each back end adds so that messages can carry its memory.
#pragma once

#include "common/device_memory.h"
#include "device/backend.h"

namespace hpcm::device::backend {

extern const DeviceMemory::Vendor vendor;
// The file of the kernels in kernels.cu, which lies beside this library.
extern const char *const messageKernelsFile;

// Whether that file has code for the device. Only then is it safe to load.
bool hasMessageKernels(int device);

// A stream that waits for no other.
hpcmError_t createMessageStream(hpcmStream_t *stream);

// These have the contracts of cudaIpcGetMemHandle, cudaIpcOpenMemHandle and cudaIpcCloseMemHandle.
using IpcHandle = std::array<char, 64>;
hpcmError_t exportMemory(IpcHandle &handle, void *start);
hpcmError_t importMemory(void **start, const IpcHandle &handle);
hpcmError_t closeImported(void *start);

} // namespace hpcm::device::backend

namespace hpcm::device {

// For a call that the program did not make, and whose failure it must therefore not see.
template <class Call>
bool succeedsQuietly(Call call) {
  const bool hadError = hpcmPeekAtLastError() != hpcmSuccess;
  if (call() == hpcmSuccess)
    return true;
  if (!hadError)
    hpcmGetLastError();
  return false;
}

// Makes a device the thread's current one for a while.
class OnDevice {
public:
  explicit OnDevice(int device) : device(device), outer(device) {
    backend::getDevice(&outer);
    if (outer != device)
      backend::setDevice(device);
  }
  OnDevice(const OnDevice &) = delete;
  ~OnDevice() {
    if (outer != device)
      backend::setDevice(outer);
  }

private:
  int device, outer;
};

} // namespace hpcm::device
