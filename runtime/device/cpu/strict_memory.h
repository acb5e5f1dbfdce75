// Memory in the cpu device's strict mode, where the host faults if it touches the device's. All of
// it is mapped a second time, unprotected, for copies.
#pragma once

#include "device/shared/allocations.h"

#include <hpcm/cpu/strict.h>

#include <span>
#include <string>

namespace hpcm::cpu::strict {

// Zeroed. Null if there is no room.
void *allocate(std::size_t bytes, device::Allocation::Kind kind);
void release(void *start);

// The same byte in the second mapping. Any other address is returned as it is.
char *unguarded(const void *pointer);

// Where all device memory lies, and right after it all managed memory.
std::span<char> deviceZone();
std::span<char> managedZone();
// The file that holds device memory, at the offsets that it has in its zone.
int deviceFile();

// Lets the calling thread touch device memory; without protection keys, every thread. Calls nest.
void openDevice();
void closeDevice();
class DeviceAccess {
public:
  DeviceAccess() { openDevice(); }
  DeviceAccess(const DeviceAccess &) = delete;
  ~DeviceAccess() { closeDevice(); }
};
// For a thread that does nothing but the device's work.
void admitWorker();

// Makes the whole pages of some pinned memory fault, while a copy into it has yet to run.
void guardPinned(void *start, std::size_t bytes, bool isGuarded);

// Such as "the 400 bytes allocated at main.cu:12".
std::string describeAllocation(const void *pointer);

} // namespace hpcm::cpu::strict
