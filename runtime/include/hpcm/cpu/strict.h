// What our versions of CUDA's libraries need to know of the cpu device's strict mode.
#ifndef HPCM_CPU_STRICT_H
#define HPCM_CPU_STRICT_H

#include <hpcm/call_site.h>

namespace hpcm {
namespace cpu {

extern HPCM_EXPORT bool isStrict;

// Waits for all streams, and lets the thread touch device memory. False in a kernel, where there is
// nothing to do or to end.
HPCM_EXPORT bool beginDeviceWork();
HPCM_EXPORT void endDeviceWork();

// While this lives, the calling thread does what a GPU would do in a kernel.
class AsDevice {
public:
  AsDevice() : hasBegun(isStrict && beginDeviceWork()) {}
  AsDevice(const AsDevice &) = delete;
  ~AsDevice() {
    if (hasBegun)
      endDeviceWork();
  }

private:
  bool hasBegun;
};

} // namespace cpu
} // namespace hpcm

#endif
