// What a device back end defines. Each library holds one, so the choice is made by the linker.
// Most of it is generated from the rows of api/ with the option `native`: backend::streamQuery has
// the parameters and the contract of cudaStreamQuery. Here is the rest, where vendors differ.
#pragma once

#include <hpcm/cuda.h>
#include <hpcm/nvtx.h>

#include "backend_calls.h"

namespace hpcm::device::backend {

// Whether a vendor's own calls can allocate device memory, which our record then lacks.
extern const bool hasOtherAllocators;

// Fills the fields that deviceGetAttribute cannot give: name, uuid and totalGlobalMem.
hpcmError_t identify(hpcmDeviceProp &properties, int device);

// Fills type, device, devicePointer and hostPointer.
hpcmError_t locate(hpcmPointerAttributes &attributes, const void *pointer);

hpcmError_t advise(const void *pointer, size_t bytes, hpcmMemoryAdvise advice, int device);
hpcmError_t prefetch(const void *pointer, size_t bytes, int device, hpcmStream_t stream);

#ifndef HPCM_DEVICE_CPU
// Also true where the stream is unusable because another one is being captured.
bool isCapturing(hpcmStream_t stream);
// Swaps `mode` with the thread's own, which says what it may call during captures.
void exchangeCaptureMode(hpcmStreamCaptureMode &mode);
#endif

} // namespace hpcm::device::backend
