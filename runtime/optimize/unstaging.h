// What the messaging and the device library tell each other about messages that skip the host.
#ifndef HPCM_OPTIMIZE_UNSTAGING_H
#define HPCM_OPTIMIZE_UNSTAGING_H

#include <hpcm/call_site.h>

#include <cstddef>
#include <cstdint>

namespace hpcm::optimize::unstaging {

struct Device {
  void (*awaitDefaultStream)();
  /// Null if there is too little memory.
  void *(*allocate)(std::size_t bytes);
  /// Between memory of any kinds. It is done when it returns, or else the result is false.
  bool (*copy)(void *to, const void *from, std::size_t bytes);
};

// Each library sets its own when it is loaded.
extern HPCM_EXPORT bool messagesTakeDeviceMemory;
extern HPCM_EXPORT const Device *device;
extern HPCM_EXPORT bool allowsStandIns;

HPCM_EXPORT bool isOn();

/// HPCM_UNSTAGED adds this to an address. No memory lies there, so a call that does not expect it
/// faults, and never sees outdated bytes.
inline constexpr std::uintptr_t mark = std::uintptr_t(1) << 62;

inline bool isMarked(const void *address) {
  return reinterpret_cast<std::uintptr_t>(address) >> 62 == 1;
}

inline void *withoutMark(const void *address) {
  return reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(address) & ~mark);
}

} // namespace hpcm::optimize::unstaging

#endif
