// CUDA's two kinds of error: a thread's last one, and a sticky one that fails every later call.
#pragma once

#include "device/backend.h"
#include "device/shared/launch_times.h"
#include "profile/recorder.h"

#include <new>

namespace hpcm::device {

hpcmError_t stickyError();

// hpcmSuccess clears it.
void setStickyError(hpcmError_t error);

// Makes a failure the thread's last error, and returns it.
hpcmError_t noteError(hpcmError_t error);

// Every public call runs its body through this. `function` is its name in a profile.
template <class Body>
hpcmError_t checked(Body body, const char *function = __builtin_FUNCTION()) noexcept {
  const profile::Span span(profile::Work::DeviceCall, function);
  if (hpcmError_t sticky = stickyError())
    return noteError(sticky);
  try {
    const hpcmError_t error = noteError(body());
    if (timesLaunches())
      collectLaunchTimes();
    return error;
  } catch (const std::bad_alloc &) {
    return noteError(hpcmErrorMemoryAllocation);
  }
}

// A blocking copy to or from the host first waits for the kernels before it. This does that wait
// by itself, so that a profile does not give their time to the copy.
inline void awaitKernelsForProfile(hpcmMemcpyKind kind) {
#ifndef HPCM_DEVICE_CPU
  if (profile::isOn() && (kind == hpcmMemcpyHostToDevice || kind == hpcmMemcpyDeviceToHost)) {
    const profile::Span span(profile::Work::Kernel, "earlier kernels");
    backend::streamSynchronize(nullptr);
  }
#endif
}

} // namespace hpcm::device
