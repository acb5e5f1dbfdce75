// The part of the cuda back end that is not generated.
#include "device/backend.h"
#include "device/shared/errors.h"

#include <cstring>

const char hpcm_object_needs_device_cuda = 0;

namespace hpcm::device::backend {
namespace {

#if CUDART_VERSION >= 13000
cudaMemLocation locationOf(int device) {
  cudaMemLocation location = {};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}
#endif

} // namespace

const bool hasOtherAllocators = true;

hpcmError_t identify(hpcmDeviceProp &properties, int device) {
  cudaDeviceProp native = {};
  const cudaError_t error = cudaGetDeviceProperties(&native, device);
  std::memcpy(properties.name, native.name, sizeof properties.name);
  std::memcpy(properties.uuid.bytes, native.uuid.bytes, sizeof properties.uuid.bytes);
  properties.totalGlobalMem = native.totalGlobalMem;
  return error;
}

hpcmError_t locate(hpcmPointerAttributes &attributes, const void *pointer) {
  cudaPointerAttributes native = {};
  const cudaError_t error = cudaPointerGetAttributes(&native, pointer);
  attributes.type = native.type;
  attributes.device = native.device;
  attributes.devicePointer = native.devicePointer;
  attributes.hostPointer = native.hostPointer;
  return error;
}

hpcmError_t advise(const void *pointer, size_t bytes, hpcmMemoryAdvise advice, int device) {
#if CUDART_VERSION >= 13000
  return cudaMemAdvise(pointer, bytes, advice, locationOf(device));
#else
  return cudaMemAdvise(pointer, bytes, advice, device);
#endif
}

hpcmError_t prefetch(const void *pointer, size_t bytes, int device, hpcmStream_t stream) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(pointer, bytes, locationOf(device), 0, stream);
#else
  return cudaMemPrefetchAsync(pointer, bytes, device, stream);
#endif
}

bool isCapturing(hpcmStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &status) == cudaErrorStreamCaptureImplicit ||
         status != cudaStreamCaptureStatusNone;
}

void exchangeCaptureMode(hpcmStreamCaptureMode &mode) {
  cudaThreadExchangeStreamCaptureMode(&mode);
}

} // namespace hpcm::device::backend

hpcmError_t hpcmGraphAddDependencies(hpcmGraph_t graph, const hpcmGraphNode_t *from,
                                     const hpcmGraphNode_t *to, size_t count) {
  return hpcm::device::checked([&] {
#if CUDART_VERSION >= 13000
    return cudaGraphAddDependencies(graph, from, to, nullptr, count);
#else
    return cudaGraphAddDependencies(graph, from, to, count);
#endif
  });
}
