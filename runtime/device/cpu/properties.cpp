// What the cpu device says about itself: one device, with a multiprocessor for each worker.
#include "device/cpu/cores.h"
#include "device/cpu/limits.h"
#include "device/cpu/streams.h"
#include "device/portable/limits.h"
#include "device/shared/allocations.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <optional>

namespace hpcm::device::backend {
namespace {

namespace limits = cpu::limits;

// Settings that change nothing here, but that a program may read back.
std::atomic<unsigned> deviceFlags = hpcmDeviceMapHost;
std::atomic<hpcmFuncCache> cachePreference = hpcmFuncCachePreferNone;
std::array<std::atomic<size_t>, 3> deviceLimits = {1024, 1U << 20, 8U << 20};

hpcmError_t validDevice(int device) { return device == 0 ? hpcmSuccess : hpcmErrorInvalidDevice; }

template <class T, class Value>
hpcmError_t answer(T *place, Value value, int device = 0) {
  if (!place)
    return hpcmErrorInvalidValue;
  if (device == 0)
    *place = value;
  return validDevice(device);
}

// Clocks, buses and registers are nominal: programs print them and divide by them.
std::optional<int> valueOf(hpcmDeviceAttr attribute) {
  switch (attribute) {
  case hpcmDevAttrComputeCapabilityMajor:
    return 7;
  case hpcmDevAttrComputeCapabilityMinor:
    return 5;
  case hpcmDevAttrMultiProcessorCount:
    return cpu::workerCount();
  case hpcmDevAttrWarpSize:
    return 32;
  case hpcmDevAttrMaxThreadsPerBlock:
  case hpcmDevAttrMaxBlockDimX:
  case hpcmDevAttrMaxBlockDimY:
    return limits::threadsPerBlock;
  case hpcmDevAttrMaxBlockDimZ:
    return limits::blockDepth;
  case hpcmDevAttrMaxGridDimX:
  case hpcmDevAttrMaxPitch:
    return limits::gridWidth;
  case hpcmDevAttrMaxGridDimY:
  case hpcmDevAttrMaxGridDimZ:
    return limits::gridHeight;
  case hpcmDevAttrMaxSharedMemoryPerBlock:
    return limits::defaultSharedBytes;
  case hpcmDevAttrMaxSharedMemoryPerBlockOptin:
  case hpcmDevAttrMaxSharedMemoryPerMultiprocessor:
    return limits::sharedBytes;
  case hpcmDevAttrMaxThreadsPerMultiProcessor:
    return limits::residentThreads;
  case hpcmDevAttrMaxBlocksPerMultiprocessor:
    return limits::residentBlocks;
  case hpcmDevAttrTotalConstantMemory:
  case hpcmDevAttrMaxRegistersPerBlock:
  case hpcmDevAttrMaxRegistersPerMultiprocessor:
    return 65536;
  case hpcmDevAttrSingleToDoublePrecisionPerfRatio:
    return 2;
  case hpcmDevAttrClockRate:
  case hpcmDevAttrMemoryClockRate:
    return 2000000;
  case hpcmDevAttrGlobalMemoryBusWidth:
    return 128;
  case hpcmDevAttrL2CacheSize:
    return 4 << 20;
  case hpcmDevAttrGlobalL1CacheSupported:
  case hpcmDevAttrLocalL1CacheSupported:
  case hpcmDevAttrHostNativeAtomicSupported:
  case hpcmDevAttrComputePreemptionSupported:
  case hpcmDevAttrCanUseHostPointerForRegisteredMem:
  case hpcmDevAttrHostRegisterSupported:
  case hpcmDevAttrDirectManagedMemAccessFromHost:
  case hpcmDevAttrGpuOverlap:
  case hpcmDevAttrAsyncEngineCount:
  case hpcmDevAttrCanMapHostMemory:
  case hpcmDevAttrUnifiedAddressing:
  case hpcmDevAttrStreamPrioritiesSupported:
  case hpcmDevAttrManagedMemory:
  case hpcmDevAttrConcurrentManagedAccess:
  case hpcmDevAttrMemoryPoolsSupported:
    return 1;
  case hpcmDevAttrMultiGpuBoardGroupID:
  case hpcmDevAttrPageableMemoryAccessUsesHostPageTables:
  case hpcmDevAttrMaxPersistingL2CacheSize:
  case hpcmDevAttrMaxAccessPolicyWindowSize:
  case hpcmDevAttrReservedSharedMemoryPerBlock:
  case hpcmDevAttrConcurrentKernels:
  case hpcmDevAttrKernelExecTimeout:
  case hpcmDevAttrIntegrated:
  case hpcmDevAttrComputeMode:
  case hpcmDevAttrEccEnabled:
  case hpcmDevAttrPciBusId:
  case hpcmDevAttrPciDeviceId:
  case hpcmDevAttrPciDomainId:
  case hpcmDevAttrTccDriver:
  case hpcmDevAttrIsMultiGpuBoard:
  case hpcmDevAttrPageableMemoryAccess:
  case hpcmDevAttrCooperativeLaunch:
    return 0;
  default:
    return textureLimit(attribute);
  }
}

hpcmError_t validKernel(const void *kernel) {
  return kernel ? hpcmSuccess : hpcmErrorInvalidDeviceFunction;
}

} // namespace

hpcmError_t getDeviceCount(int *count) { return answer(count, 1); }
hpcmError_t getDevice(int *device) { return answer(device, 0); }
hpcmError_t setDevice(int device) { return validDevice(device); }
hpcmError_t driverGetVersion(int *version) { return answer(version, HPCM_CUDA_VERSION); }
hpcmError_t runtimeGetVersion(int *version) { return answer(version, HPCMRT_VERSION); }

hpcmError_t identify(hpcmDeviceProp &properties, int device) {
  std::snprintf(properties.name, sizeof properties.name, "hpcm cpu");
  memGetInfo(nullptr, &properties.totalGlobalMem);
  return validDevice(device);
}

hpcmError_t deviceGetAttribute(int *value, hpcmDeviceAttr attribute, int device) {
  const std::optional<int> known = valueOf(attribute);
  return known ? answer(value, *known, device) : hpcmErrorInvalidValue;
}

hpcmError_t deviceGetPCIBusId(char *text, int length, int device) {
  if (!text || length <= 0)
    return hpcmErrorInvalidValue;
  std::snprintf(text, length, "0000:00:00.0");
  return validDevice(device);
}

hpcmError_t deviceReset() {
  cpu::destroyStreams();
  for (const Allocation &allocation : takeAllocationsOf(0))
    if (allocation.kind != Allocation::Kind::registered)
      free(allocation.start);
  return hpcmSuccess;
}

hpcmError_t setDeviceFlags(unsigned flags) {
  deviceFlags = flags | hpcmDeviceMapHost;
  return hpcmSuccess;
}

hpcmError_t getDeviceFlags(unsigned *flags) { return answer(flags, deviceFlags.load()); }

hpcmError_t deviceSetCacheConfig(hpcmFuncCache preference) {
  cachePreference = preference;
  return hpcmSuccess;
}

hpcmError_t deviceGetCacheConfig(hpcmFuncCache *preference) {
  return answer(preference, cachePreference.load());
}

hpcmError_t deviceSetLimit(hpcmLimit limit, size_t value) {
  if (size_t(limit) >= deviceLimits.size())
    return hpcmErrorUnsupportedLimit;
  if (limit == hpcmLimitStackSize && value > limits::localBytes)
    return hpcmErrorInvalidValue;
  deviceLimits[limit] = value;
  return hpcmSuccess;
}

hpcmError_t deviceGetLimit(size_t *value, hpcmLimit limit) {
  if (size_t(limit) >= deviceLimits.size())
    return hpcmErrorUnsupportedLimit;
  return answer(value, deviceLimits[limit].load());
}

// A device is not its own peer, and there is no other.
hpcmError_t deviceCanAccessPeer(int *can, int device, int peer) {
  return answer(can, 0, device | peer);
}
hpcmError_t deviceEnablePeerAccess(int, unsigned) { return hpcmErrorInvalidDevice; }
hpcmError_t deviceDisablePeerAccess(int) { return hpcmErrorInvalidDevice; }

hpcmError_t funcSetCacheConfig(const void *kernel, hpcmFuncCache) { return validKernel(kernel); }

hpcmError_t funcSetAttribute(const void *kernel, hpcmFuncAttribute attribute, int value) {
  if (attribute == hpcmFuncAttributeMaxDynamicSharedMemorySize &&
      unsigned(value) > limits::sharedBytes)
    return hpcmErrorInvalidValue;
  return validKernel(kernel);
}

hpcmError_t occupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                      int blockSize, size_t sharedBytes) {
  if (!blocks || blockSize <= 0)
    return hpcmErrorInvalidValue;
  *blocks = int(std::min<size_t>({limits::residentBlocks, limits::residentThreads / blockSize,
                                  limits::sharedBytes / std::max<size_t>(sharedBytes, 1)}));
  return validKernel(kernel);
}

// Large blocks only cost a kernel with barriers more stacks, so this suggests a modest one.
hpcmError_t occupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, const void *kernel,
                                           size_t sharedBytes, int blockSizeLimit) {
  if (!gridSize || !blockSize || blockSizeLimit < 0)
    return hpcmErrorInvalidValue;
  constexpr int modest = 256;
  *blockSize = blockSizeLimit == 0 ? modest : std::min(modest, blockSizeLimit);
  const hpcmError_t error =
      occupancyMaxActiveBlocksPerMultiprocessor(gridSize, kernel, *blockSize, sharedBytes);
  *gridSize *= int(cpu::workerCount());
  return error;
}

} // namespace hpcm::device::backend
