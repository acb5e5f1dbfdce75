// How the messaging library reaches device memory without linking a device library.
#pragma once

#include <hpcm/call_site.h>

#include <cstddef>

namespace hpcm {

enum class MemoryKind {
  host,   // Ordinary memory, or none that the device library knows.
  pinned, // Host memory that the device can also reach.
  device, // The host must not touch it: use `copy`.
  managed // Either may touch it, but it moves, so it must never be registered with a network.
};

// Both functions may be called from any thread.
struct DeviceMemory {
  MemoryKind (*classify)(const void *pointer);
  // Copies between memory of any two kinds, and returns when the bytes have arrived. It does not
  // wait for kernels: the program has, before it passed the buffer. Returns null, or why it failed.
  const char *(*copy)(void *to, const void *from, std::size_t bytes);
};

// Null when the host can touch all memory, as on the cpu device. A device library sets it when it
// is loaded, before any thread starts.
extern HPCM_EXPORT const DeviceMemory *deviceMemory;

} // namespace hpcm
