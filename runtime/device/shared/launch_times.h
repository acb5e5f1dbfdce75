// What the calls of the cuda and hip devices do for the timing of launches. On cpu, a profile times
// the kernel itself.
#pragma once

#include "device/backend.h"
#include "profile/recorder.h"

#include <hpcm/device/timed_launch.h>

namespace hpcm::device {

#ifdef HPCM_DEVICE_CPU
inline bool timesLaunches() { return false; }
inline void collectLaunchTimes() {}
inline void dropLaunchEvents(int) {}

struct LaunchingCall {
  LaunchingCall(const char *, hpcmStream_t) {}
};
#else
inline bool timesLaunches() { return profile::isOn(); }

// Call these two only if timesLaunches().

// Gives the profile the times of the launches that have finished. It waits for none.
void collectLaunchTimes() noexcept;
// Before a reset of the device, which destroys its events.
void dropLaunchEvents(int device) noexcept;

// Lives around a call that launches a kernel or a graph, which a profile knows by that call's name.
class LaunchingCall : TimedLaunch {
public:
  LaunchingCall(const char *name, hpcmStream_t stream)
      : TimedLaunch(hpcm_call_site ? hpcm_call_site : "", name) {
    begin(stream);
  }
};

// Lives around a call that may begin or end the capture of a stream. While any stream is being
// captured, a query of an event could spoil the capture.
class CaptureChange {
public:
  explicit CaptureChange(hpcmStream_t stream) noexcept;
  CaptureChange(const CaptureChange &) = delete;
  ~CaptureChange();

private:
  hpcmStream_t stream;
  bool wasCapturing = false;
};
#endif

} // namespace hpcm::device
