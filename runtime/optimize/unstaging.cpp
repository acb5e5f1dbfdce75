#include "optimize/unstaging.h"

#include "common/device_memory.h"
#include "optimize/setting.h"
#include "optimize/stand_ins.h"

#include <hpcm/optimize.h>

namespace hpcm::optimize::unstaging {

bool messagesTakeDeviceMemory = false;
const Device *device = nullptr;
bool allowsStandIns = true;

bool isOn() { return messagesTakeDeviceMemory && device && optimize::isOn(); }

} // namespace hpcm::optimize::unstaging

using namespace hpcm::optimize;

void HPCM_Unstage_anew(const void *host, size_t bytes) { standIns().written(host, bytes); }

void *hpcm_unstaged(const void *host, const void *device, int way) {
  if (!unstaging::isOn())
    return const_cast<void *>(host);
  if (way == hpcm_takes_source && device) {
    unstaging::device->awaitDefaultStream();
    return const_cast<void *>(device);
  }
  // Where the device's memory is the host's, a stand-in is no nearer to it.
  if (way != hpcm_takes_stand_in || !unstaging::allowsStandIns || !host ||
      (!hpcm::deviceMemory && setting() != Setting::Always))
    return const_cast<void *>(host);
  return reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(host) | unstaging::mark);
}
