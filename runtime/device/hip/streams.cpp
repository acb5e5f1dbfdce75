// Captures of a stream, and host functions in one, whose types differ from HIP's.
#include "device/hip/conversions.h"

#include <functional>
#include <memory>

namespace hpcm::device::backend {
namespace {

using Callback = std::function<void(hpcmError_t)>;

hpcmError_t enqueue(hpcmStream_t stream, Callback callback, unsigned flags) {
  auto *owned = new Callback(std::move(callback));
  auto run = [](hipStream_t, hipError_t status, void *data) {
    (*std::unique_ptr<Callback>(static_cast<Callback *>(data)))(fromHip(status));
  };
  const hpcmError_t error =
      callHip([&] { return hipStreamAddCallback(stream, run, owned, flags); });
  if (error != hpcmSuccess)
    delete owned;
  return error;
}

} // namespace

hpcmError_t streamAddCallback(hpcmStream_t stream, hpcmStreamCallback_t callback, void *data,
                              unsigned flags) {
  if (!callback)
    return hpcmErrorInvalidValue;
  return enqueue(stream, [=](hpcmError_t status) { callback(stream, status, data); }, flags);
}

bool isCapturing(hpcmStream_t stream) {
  hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
  keepLastError();
  return stream && hipStreamIsCapturing(stream, &capture) == hipSuccess &&
         capture != hipStreamCaptureStatusNone;
}

void exchangeCaptureMode(hpcmStreamCaptureMode &mode) {
  static_assert(int(hipStreamCaptureModeRelaxed) == hpcmStreamCaptureModeRelaxed);
  auto native = hipStreamCaptureMode(mode);
  callHip([&] { return hipThreadExchangeStreamCaptureMode(&native); });
  mode = hpcmStreamCaptureMode(native);
}

// The library of HIP 5.2 has no hipLaunchHostFunc, and a callback cannot be captured.
hpcmError_t launchHostFunc(hpcmStream_t stream, hpcmHostFn_t function, void *data) {
  if (!function)
    return hpcmErrorInvalidValue;
  if (isCapturing(stream))
    return hpcmErrorNotSupported;
  return enqueue(
      stream,
      [=](hpcmError_t status) {
        if (status == hpcmSuccess)
          function(data);
      },
      0);
}

} // namespace hpcm::device::backend
