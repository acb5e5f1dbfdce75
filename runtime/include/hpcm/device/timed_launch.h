// Gives a native launch its line and its device time in a profile. It is host code alone.
#ifndef HPCM_DEVICE_TIMED_LAUNCH_H
#define HPCM_DEVICE_TIMED_LAUNCH_H

#include <hpcm/cuda.h>

namespace hpcm {
namespace device {

struct LaunchInFlight;

// Null if the launch is not timed, as when there is no profile. The texts must last as long as the
// process.
HPCM_EXPORT LaunchInFlight *beginLaunch(const char *site, const char *kernel,
                                        hpcmStream_t stream) noexcept;
HPCM_EXPORT void endLaunch(LaunchInFlight *launch) noexcept;

// A temporary between the chevrons, which therefore lasts until the kernel has been launched.
class TimedLaunch {
public:
  TimedLaunch(const char *site, const char *kernel) : site(site), kernel(kernel) {}
  // These take no constant, so that no list in braces can match them.
  TimedLaunch(TimedLaunch &) = delete;
  TimedLaunch &operator=(TimedLaunch &) = delete;
  ~TimedLaunch() {
    if (launch)
      endLaunch(launch);
  }

  void begin(hpcmStream_t stream) {
    // The runtime's own null stream is always the legacy one.
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
    stream = stream ? stream : hpcmStreamPerThread;
#endif
    launch = beginLaunch(site, kernel, stream);
  }

  // It stands in for the grid, which may be any expression or a list in braces.
  TimedLaunch &operator=(dim3 given) {
    grid = given;
    return *this;
  }
  operator dim3() const { return grid; }

private:
  const char *site, *kernel;
  dim3 grid;
  LaunchInFlight *launch = nullptr;
};

} // namespace device
} // namespace hpcm

#endif
