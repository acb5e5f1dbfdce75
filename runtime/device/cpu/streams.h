// Streams on the cpu device. Work runs as soon as it is given, one piece at a time, which is an
// order that CUDA allows.
#pragma once

#include "device/backend.h"

#include <functional>

namespace hpcm::cpu {

// Every launch, copy and event goes through here. `work` must own or copy all that it needs.
hpcmError_t enqueue(hpcmStream_t stream, const std::function<void()> &work);

// Forgets every stream and event.
void destroyStreams();

// Whether the calling thread is running a kernel.
HPCM_EXPORT bool inKernel();

} // namespace hpcm::cpu
