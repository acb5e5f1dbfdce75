// The kernels that pack and reduce messages. They are a library of their own, loaded when a message
// first needs them, since a GPU's runtime may refuse a library that lacks code for the card.
#pragma once

#include "common/device_memory.h"

#include <hpcm/cuda.h>

namespace hpcm::device {

// Every pointer is to the device's memory.
struct PackJob {
  char *start, *packed;
  const DeviceRun *runs;
  size_t runCount, elementSize;
  ptrdiff_t extent;
  size_t skip, size;
  // 1, 4 or 8 bytes: it divides every address and length.
  size_t word;
  Direction direction;
};

struct CombineJob {
  Number number;
  Operator op;
  const void *left, *right;
  void *out;
  size_t count;
};

struct MessageKernels {
  hpcmError_t (*pack)(PackJob job, hpcmStream_t stream);
  hpcmError_t (*combine)(CombineJob job, hpcmStream_t stream);
};

} // namespace hpcm::device

extern "C" HPCM_EXPORT void hpcmFindMessageKernels(hpcm::device::MessageKernels *kernels);
