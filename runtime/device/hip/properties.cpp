// What the hip device says of itself. It answers as the GPU that kernels are compiled to see: one
// of compute capability 7.5, with warps of 32 lanes.
#include "device/hip/conversions.h"
#include "device/portable/limits.h"

#include <cstring>
#include <optional>

namespace hpcm::device::backend {
namespace {

constexpr int lanes = 32;

std::optional<int> presented(hpcmDeviceAttr attribute) {
  switch (attribute) {
  case hpcmDevAttrWarpSize:
    return lanes;
  case hpcmDevAttrComputeCapabilityMajor:
    return HPCM_CUDA_ARCH / 100;
  case hpcmDevAttrComputeCapabilityMinor:
    return HPCM_CUDA_ARCH / 10 % 10;
  default:
    return textureLimit(attribute);
  }
}

// For an attribute that this HIP does not answer. Any other is a feature that the device lacks.
int standIn(hpcmDeviceAttr attribute, const hipDeviceProp_t &native) {
  switch (attribute) {
  case hpcmDevAttrHostRegisterSupported:
  case hpcmDevAttrSingleToDoublePrecisionPerfRatio:
  case hpcmDevAttrGpuOverlap:
  case hpcmDevAttrAsyncEngineCount:
  case hpcmDevAttrUnifiedAddressing:
  case hpcmDevAttrStreamPrioritiesSupported:
    return 1;
  case hpcmDevAttrPciDomainId:
    return native.pciDomainID;
  case hpcmDevAttrMaxRegistersPerMultiprocessor:
    return native.regsPerBlock;
  case hpcmDevAttrMaxSharedMemoryPerBlockOptin:
    return int(native.sharedMemPerBlock);
  case hpcmDevAttrMaxBlocksPerMultiprocessor:
    return native.maxThreadsPerMultiProcessor / native.warpSize;
  default:
    return 0;
  }
}

} // namespace

hpcmError_t deviceGetAttribute(int *value, hpcmDeviceAttr attribute, int device) {
  if (!value)
    return hpcmErrorInvalidValue;
  const std::optional<int> ours = presented(attribute);
  if (!ours && callHip([&] { return hipDeviceGetAttribute(value, toHip(attribute), device); }) ==
                   hpcmSuccess)
    return hpcmSuccess;
  // The program did not make the call that failed.
  (void)hipGetLastError();
  hipDeviceProp_t native = {};
  const hpcmError_t error = callHip([&] { return hipGetDeviceProperties(&native, device); });
  if (error == hpcmSuccess)
    *value = ours ? *ours : standIn(attribute, native);
  return error;
}

hpcmError_t identify(hpcmDeviceProp &properties, int device) {
  hipDeviceProp_t native = {};
  hipUUID uuid = {};
  hpcmError_t error = callHip([&] { return hipGetDeviceProperties(&native, device); });
  if (error == hpcmSuccess)
    error = callHip([&] { return hipDeviceGetUuid(&uuid, device); });
  std::memcpy(properties.name, native.name, sizeof properties.name);
  std::memcpy(properties.uuid.bytes, uuid.bytes, sizeof properties.uuid.bytes);
  properties.totalGlobalMem = native.totalGlobalMem;
  return error;
}

// Programs compare these with CUDART_VERSION, beside which HIP's own numbers mean nothing.
hpcmError_t runtimeGetVersion(int *version) {
  if (!version)
    return hpcmErrorInvalidValue;
  *version = HPCMRT_VERSION;
  return hpcmSuccess;
}

hpcmError_t driverGetVersion(int *version) { return runtimeGetVersion(version); }

// An AMD GPU's cache and shared memory are separate, so there is nothing to prefer.
hpcmError_t deviceSetCacheConfig(hpcmFuncCache) { return hpcmSuccess; }

hpcmError_t deviceGetCacheConfig(hpcmFuncCache *preference) {
  if (!preference)
    return hpcmErrorInvalidValue;
  *preference = hpcmFuncCachePreferNone;
  return hpcmSuccess;
}

} // namespace hpcm::device::backend
