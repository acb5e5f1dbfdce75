// Where memory lies on the hip device.
#include "device/hip/conversions.h"

const char hpcm_object_needs_device_hip = 0;

namespace hpcm::device::backend {

const bool hasOtherAllocators = true;

hpcmError_t locate(hpcmPointerAttributes &attributes, const void *pointer) {
  hipPointerAttribute_t native = {};
  const hpcmError_t error = callHip([&] { return hipPointerGetAttributes(&native, pointer); });
  (void)hipGetLastError();
  attributes.type = hpcmMemoryTypeUnregistered;
  attributes.device = hpcmInvalidDeviceId;
  attributes.hostPointer = const_cast<void *>(pointer);
  // HIP before version 6 takes ordinary memory for an error.
  if (error != hpcmSuccess)
    return error == hpcmErrorInvalidValue ? hpcmSuccess : error;
#if HIP_VERSION_MAJOR >= 6
  const hipMemoryType type = native.type;
  if (type == hipMemoryTypeUnregistered)
    return hpcmSuccess;
#else
  const hipMemoryType type = native.memoryType;
#endif
  attributes.type = native.isManaged            ? hpcmMemoryTypeManaged
                    : type == hipMemoryTypeHost ? hpcmMemoryTypeHost
                                                : hpcmMemoryTypeDevice;
  attributes.device = native.device;
  attributes.devicePointer = native.devicePointer;
  attributes.hostPointer = native.hostPointer;
  return hpcmSuccess;
}

hpcmError_t advise(const void *pointer, size_t bytes, hpcmMemoryAdvise advice, int device) {
  return callHip([&] { return hipMemAdvise(pointer, bytes, toHip(advice), device); });
}

hpcmError_t prefetch(const void *pointer, size_t bytes, int device, hpcmStream_t stream) {
  return callHip([&] { return hipMemPrefetchAsync(pointer, bytes, device, stream); });
}

} // namespace hpcm::device::backend
