#include "device/hip/conversions.h"

#include <algorithm>
#include <utility>

namespace hpcm::device::backend {
namespace {

thread_local hpcmError_t last = hpcmSuccess;

} // namespace

// HIP numbers its errors as CUDA does, and has a few more.
hpcmError_t fromHip(hipError_t error) {
  const auto *known = std::ranges::find(errorCodes, int(error));
  return known == std::end(errorCodes) ? hpcmErrorUnknown : *known;
}

void keepLastError() {
  if (const hipError_t error = hipGetLastError(); error != hipSuccess && error != hipErrorNotReady)
    last = fromHip(error);
}

hpcmError_t getLastError() {
  keepLastError();
  return std::exchange(last, hpcmSuccess);
}

hpcmError_t peekAtLastError() {
  keepLastError();
  return last;
}

} // namespace hpcm::device::backend
