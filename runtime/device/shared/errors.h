// CUDA's two kinds of error: a thread's last one, and a sticky one that fails every later call.
#pragma once

#include "device/backend.h"

#include <new>

namespace hpcm::device {

hpcmError_t stickyError();

// hpcmSuccess clears it.
void setStickyError(hpcmError_t error);

// Makes a failure the thread's last error, and returns it.
hpcmError_t noteError(hpcmError_t error);

// Every public call runs its body through this.
template <class Body>
hpcmError_t checked(Body body) noexcept {
  if (hpcmError_t sticky = stickyError())
    return noteError(sticky);
  try {
    return noteError(body());
  } catch (const std::bad_alloc &) {
    return noteError(hpcmErrorMemoryAllocation);
  }
}

} // namespace hpcm::device
