// Calls about a whole device, and those that the vendors have removed.
#include "device/messages/memory.h"
#include "device/shared/allocations.h"
#include "device/shared/errors.h"
#include "device/shared/handles.h"
#include "device/shared/texture_references.h"
#include "optimize/stand_ins.h"

using namespace hpcm::device;

namespace {

// Attributes outlive the struct's fields: CUDA 13 has no clockRate, but still has its attribute.
hpcmError_t readAttributes(hpcmDeviceProp &to, int device) {
  hpcmError_t error = hpcmSuccess;
  auto read = [&](auto &field, hpcmDeviceAttr attribute) {
    int value = 0;
    if (error == hpcmSuccess)
      error = backend::deviceGetAttribute(&value, attribute, device);
    field = value;
  };
  read(to.major, hpcmDevAttrComputeCapabilityMajor);
  read(to.minor, hpcmDevAttrComputeCapabilityMinor);
  read(to.multiProcessorCount, hpcmDevAttrMultiProcessorCount);
  read(to.warpSize, hpcmDevAttrWarpSize);
  read(to.maxThreadsPerBlock, hpcmDevAttrMaxThreadsPerBlock);
  read(to.maxThreadsPerMultiProcessor, hpcmDevAttrMaxThreadsPerMultiProcessor);
  read(to.maxBlocksPerMultiProcessor, hpcmDevAttrMaxBlocksPerMultiprocessor);
  read(to.regsPerBlock, hpcmDevAttrMaxRegistersPerBlock);
  read(to.regsPerMultiprocessor, hpcmDevAttrMaxRegistersPerMultiprocessor);
  read(to.sharedMemPerBlock, hpcmDevAttrMaxSharedMemoryPerBlock);
  read(to.sharedMemPerBlockOptin, hpcmDevAttrMaxSharedMemoryPerBlockOptin);
  read(to.sharedMemPerMultiprocessor, hpcmDevAttrMaxSharedMemoryPerMultiprocessor);
  read(to.totalConstMem, hpcmDevAttrTotalConstantMemory);
  read(to.memPitch, hpcmDevAttrMaxPitch);
  read(to.textureAlignment, hpcmDevAttrTextureAlignment);
  read(to.clockRate, hpcmDevAttrClockRate);
  read(to.memoryClockRate, hpcmDevAttrMemoryClockRate);
  read(to.memoryBusWidth, hpcmDevAttrGlobalMemoryBusWidth);
  read(to.l2CacheSize, hpcmDevAttrL2CacheSize);
  read(to.deviceOverlap, hpcmDevAttrGpuOverlap);
  read(to.asyncEngineCount, hpcmDevAttrAsyncEngineCount);
  read(to.concurrentKernels, hpcmDevAttrConcurrentKernels);
  read(to.kernelExecTimeoutEnabled, hpcmDevAttrKernelExecTimeout);
  read(to.integrated, hpcmDevAttrIntegrated);
  read(to.canMapHostMemory, hpcmDevAttrCanMapHostMemory);
  read(to.computeMode, hpcmDevAttrComputeMode);
  read(to.ECCEnabled, hpcmDevAttrEccEnabled);
  read(to.pciBusID, hpcmDevAttrPciBusId);
  read(to.pciDeviceID, hpcmDevAttrPciDeviceId);
  read(to.pciDomainID, hpcmDevAttrPciDomainId);
  read(to.tccDriver, hpcmDevAttrTccDriver);
  read(to.unifiedAddressing, hpcmDevAttrUnifiedAddressing);
  read(to.streamPrioritiesSupported, hpcmDevAttrStreamPrioritiesSupported);
  read(to.managedMemory, hpcmDevAttrManagedMemory);
  read(to.concurrentManagedAccess, hpcmDevAttrConcurrentManagedAccess);
  read(to.pageableMemoryAccess, hpcmDevAttrPageableMemoryAccess);
  read(to.isMultiGpuBoard, hpcmDevAttrIsMultiGpuBoard);
  read(to.cooperativeLaunch, hpcmDevAttrCooperativeLaunch);
  read(to.memoryPoolsSupported, hpcmDevAttrMemoryPoolsSupported);
  read(to.maxTexture1D, hpcmDevAttrMaxTexture1DWidth);
  read(to.maxTexture2D[0], hpcmDevAttrMaxTexture2DWidth);
  read(to.maxTexture2D[1], hpcmDevAttrMaxTexture2DHeight);
  read(to.maxTexture3D[0], hpcmDevAttrMaxTexture3DWidth);
  read(to.maxTexture3D[1], hpcmDevAttrMaxTexture3DHeight);
  read(to.maxTexture3D[2], hpcmDevAttrMaxTexture3DDepth);
  read(to.maxTexture2DLayered[0], hpcmDevAttrMaxTexture2DLayeredWidth);
  read(to.maxTexture2DLayered[1], hpcmDevAttrMaxTexture2DLayeredHeight);
  read(to.maxTexture2DLayered[2], hpcmDevAttrMaxTexture2DLayeredLayers);
  read(to.surfaceAlignment, hpcmDevAttrSurfaceAlignment);
  read(to.maxTexture1DLayered[0], hpcmDevAttrMaxTexture1DLayeredWidth);
  read(to.maxTexture1DLayered[1], hpcmDevAttrMaxTexture1DLayeredLayers);
  read(to.texturePitchAlignment, hpcmDevAttrTexturePitchAlignment);
  read(to.maxTexture1DLinear, hpcmDevAttrMaxTexture1DLinearWidth);
  read(to.maxTexture2DLinear[0], hpcmDevAttrMaxTexture2DLinearWidth);
  read(to.maxTexture2DLinear[1], hpcmDevAttrMaxTexture2DLinearHeight);
  read(to.maxTexture2DLinear[2], hpcmDevAttrMaxTexture2DLinearPitch);
  read(to.globalL1CacheSupported, hpcmDevAttrGlobalL1CacheSupported);
  read(to.localL1CacheSupported, hpcmDevAttrLocalL1CacheSupported);
  read(to.multiGpuBoardGroupID, hpcmDevAttrMultiGpuBoardGroupID);
  read(to.hostNativeAtomicSupported, hpcmDevAttrHostNativeAtomicSupported);
  read(to.singleToDoublePrecisionPerfRatio, hpcmDevAttrSingleToDoublePrecisionPerfRatio);
  read(to.computePreemptionSupported, hpcmDevAttrComputePreemptionSupported);
  read(to.canUseHostPointerForRegisteredMem, hpcmDevAttrCanUseHostPointerForRegisteredMem);
  read(to.hostRegisterSupported, hpcmDevAttrHostRegisterSupported);
  read(to.pageableMemoryAccessUsesHostPageTables,
       hpcmDevAttrPageableMemoryAccessUsesHostPageTables);
  read(to.directManagedMemAccessFromHost, hpcmDevAttrDirectManagedMemAccessFromHost);
  read(to.persistingL2CacheMaxSize, hpcmDevAttrMaxPersistingL2CacheSize);
  read(to.accessPolicyMaxWindowSize, hpcmDevAttrMaxAccessPolicyWindowSize);
  read(to.reservedSharedMemPerBlock, hpcmDevAttrReservedSharedMemoryPerBlock);
  read(to.maxThreadsDim[0], hpcmDevAttrMaxBlockDimX);
  read(to.maxThreadsDim[1], hpcmDevAttrMaxBlockDimY);
  read(to.maxThreadsDim[2], hpcmDevAttrMaxBlockDimZ);
  read(to.maxGridSize[0], hpcmDevAttrMaxGridDimX);
  read(to.maxGridSize[1], hpcmDevAttrMaxGridDimY);
  read(to.maxGridSize[2], hpcmDevAttrMaxGridDimZ);
  return error;
}

} // namespace

hpcmError_t hpcmGetDeviceProperties(hpcmDeviceProp *properties, int device) {
  return checked([&] {
    if (!properties)
      return hpcmErrorInvalidValue;
    *properties = {};
    const hpcmError_t error = backend::identify(*properties, device);
    return error != hpcmSuccess ? error : readAttributes(*properties, device);
  });
}

hpcmError_t hpcmDeviceReset() {
  if (stickyError() != hpcmSuccess) {
    setStickyError(hpcmSuccess);
    hpcmGetLastError();
  }
  return checked([] {
    int device = 0;
    const bool known = backend::getDevice(&device) == hpcmSuccess;
    hpcm::optimize::standIns().leaveDevice();
    prepareMessagesForReset();
    if (known && timesLaunches())
      dropLaunchEvents(device);
    const hpcmError_t error = backend::deviceReset();
    if (known && error == hpcmSuccess) {
      takeAllocationsOf(device);
      forgetHandlesOf(device);
      forgetTextureBindings(device);
    }
    return error;
  });
}

// No device since Kepler has had a choice of bank size.
hpcmError_t hpcmDeviceSetSharedMemConfig(hpcmSharedMemConfig) {
  return checked([] { return hpcmSuccess; });
}

hpcmError_t hpcmThreadSynchronize() { return hpcmDeviceSynchronize(); }

hpcmError_t hpcmThreadExit() { return hpcmDeviceReset(); }

hpcmError_t hpcmThreadSetCacheConfig(hpcmFuncCache preference) {
  return hpcmDeviceSetCacheConfig(preference);
}

hpcmError_t hpcmThreadSetLimit(hpcmLimit limit, size_t value) {
  return hpcmDeviceSetLimit(limit, value);
}
