// What the messaging and the device library tell each other about messages that skip the host.
//
// After a short message, the original program copied on what its host buffer held from before. So a
// host buffer is kept current until it has shown that its messages fill it.
#ifndef HPCM_OPTIMIZE_UNSTAGING_H
#define HPCM_OPTIMIZE_UNSTAGING_H

#include <hpcm/call_site.h>

#include <atomic>
#include <cstddef>

namespace hpcm::optimize::unstaging {

// Each library sets its own when it is loaded.
extern HPCM_EXPORT bool messagesTakeDeviceMemory;
extern HPCM_EXPORT void (*awaitDefaultStream)();

HPCM_EXPORT bool isOn();

/// Whether the next two have anything to do.
extern HPCM_EXPORT std::atomic<bool> expectsReceives;
/// The receive will use its host buffer after all, which this returns. For an address that no
/// receive is expected at, it returns that.
HPCM_EXPORT void *restage(const void *device);
HPCM_EXPORT void received(const void *device, std::size_t bytes);

/// Whether a copy to the host may move nothing.
HPCM_EXPORT bool skipsCopyToHost(const void *host, std::size_t bytes);

struct CopyToDevice {
  /// How much a receive has put in place.
  std::size_t arrived = 0;
  /// Whether that part must go to the host buffer, for a later short message.
  bool writesBack = false;
};
HPCM_EXPORT CopyToDevice planCopyToDevice(const void *device, const void *host, std::size_t bytes);

} // namespace hpcm::optimize::unstaging

#endif
