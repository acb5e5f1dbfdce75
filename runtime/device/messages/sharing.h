// Device memory that the ranks of one host open for each other through IPC handles. Opening is
// slow, so a handle stays open until its owner frees the memory. Any thread may call these.
#pragma once

#include "common/device_memory.h"

namespace hpcm::device {

// False if the memory is not the program's own, or the device cannot share it.
bool share(const void *pointer, Passport &passport);

// On the current device, whose number is given. Null if it cannot be opened.
const void *openShared(const Passport &passport, int device);

// Called for an allocation that the program frees. Freeing is undefined while another process has
// it open; this then returns true, and frees it once that process has let go.
bool keepWhileShared(void *start);

// Closes what its owner has freed, and frees what all others have closed.
void sweepShared();

// Closes everything. Before a reset, also forgets what this process has shared.
void stopSharing(bool resets);

} // namespace hpcm::device
