// Arrays on the devices without a CUDA toolkit: pitched device memory, with a format.
#pragma once

#include <hpcm/cuda.h>

#include <optional>

struct hpcmArray {
  // Its ysize is the number of rows in a plane.
  hpcmPitchedPtr memory;
  hpcmChannelFormatDesc format;
  // As it was asked for, with 0 for a dimension that the array lacks.
  hpcmExtent extent;
  unsigned flags;
};

namespace hpcm::device {

// Null unless the array is alive.
const hpcmArray *findArray(hpcmArray_const_t array);

// 0 for a format that CUDA does not have.
size_t texelBytes(const hpcmChannelFormatDesc &format);

// The same copy between pitched memory alone, with widths in bytes; nothing if it is out of range.
std::optional<hpcmMemcpy3DParms> withoutArrays(hpcmMemcpy3DParms copy);

} // namespace hpcm::device
