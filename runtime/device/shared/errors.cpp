#include "device/shared/errors.h"

#include <atomic>
#include <utility>

namespace hpcm::device {
namespace {

std::atomic<hpcmError_t> sticky = hpcmSuccess;
thread_local hpcmError_t last = hpcmSuccess;

// A vendor's runtime also sees our calls, and it alone sees launches, so its error is the latest.
hpcmError_t latest(hpcmError_t backends, hpcmError_t ours) {
  if (backends != hpcmSuccess)
    return backends;
  return ours != hpcmSuccess ? ours : stickyError();
}

} // namespace

hpcmError_t stickyError() { return sticky.load(std::memory_order_relaxed); }

void setStickyError(hpcmError_t error) { sticky = error; }

hpcmError_t noteError(hpcmError_t error) {
  if (error != hpcmSuccess && error != hpcmErrorNotReady)
    last = error;
  return error;
}

} // namespace hpcm::device

using namespace hpcm::device;

hpcmError_t hpcmGetLastError() {
  return latest(backend::getLastError(), std::exchange(last, hpcmSuccess));
}

hpcmError_t hpcmPeekAtLastError() { return latest(backend::peekAtLastError(), last); }
