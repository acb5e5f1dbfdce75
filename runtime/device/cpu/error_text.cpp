// Errors keep CUDA's names, so that a program prints the same on every device.
#include "device/backend.h"

namespace hpcm::device::backend {
namespace {

struct Text {
  const char *name, *meaning;
};

Text textOf(hpcmError_t error) {
#define HPCM_TEXT(name, meaning)                                                                   \
  case hpcm##name:                                                                                 \
    return {"cuda" #name, meaning};
  switch (error) {
    HPCM_TEXT(Success, "no error")
    HPCM_TEXT(ErrorInvalidValue, "invalid argument")
    HPCM_TEXT(ErrorMemoryAllocation, "out of memory")
    HPCM_TEXT(ErrorInitializationError, "initialization error")
    HPCM_TEXT(ErrorCudartUnloading, "driver shutting down")
    HPCM_TEXT(ErrorProfilerDisabled, "profiler disabled")
    HPCM_TEXT(ErrorProfilerNotInitialized, "profiler is not initialized")
    HPCM_TEXT(ErrorProfilerAlreadyStarted, "profiler is already started")
    HPCM_TEXT(ErrorProfilerAlreadyStopped, "profiler is already stopped")
    HPCM_TEXT(ErrorInvalidConfiguration, "invalid configuration argument")
    HPCM_TEXT(ErrorInvalidPitchValue, "invalid pitch argument")
    HPCM_TEXT(ErrorInvalidSymbol, "invalid device symbol")
    HPCM_TEXT(ErrorInvalidHostPointer, "invalid host pointer")
    HPCM_TEXT(ErrorInvalidDevicePointer, "invalid device pointer")
    HPCM_TEXT(ErrorInvalidTexture, "invalid texture reference")
    HPCM_TEXT(ErrorInvalidTextureBinding, "texture is not bound to a pointer")
    HPCM_TEXT(ErrorInvalidChannelDescriptor, "invalid channel descriptor")
    HPCM_TEXT(ErrorInvalidMemcpyDirection, "invalid copy direction for memcpy")
    HPCM_TEXT(ErrorAddressOfConstant, "invalid address of a constant")
    HPCM_TEXT(ErrorTextureFetchFailed, "texture fetch failed")
    HPCM_TEXT(ErrorTextureNotBound, "texture is not bound")
    HPCM_TEXT(ErrorSynchronizationError, "synchronization failed")
    HPCM_TEXT(ErrorInvalidFilterSetting, "invalid texture filter")
    HPCM_TEXT(ErrorInvalidNormSetting, "invalid texture normalization")
    HPCM_TEXT(ErrorMixedDeviceExecution, "device and emulation code are mixed")
    HPCM_TEXT(ErrorNotYetImplemented, "feature is not implemented")
    HPCM_TEXT(ErrorMemoryValueTooLarge, "pointer or size is too large")
    HPCM_TEXT(ErrorInsufficientDriver, "the driver is too old")
    HPCM_TEXT(ErrorInvalidSurface, "invalid surface")
    HPCM_TEXT(ErrorDuplicateVariableName, "two variables have one name")
    HPCM_TEXT(ErrorDuplicateTextureName, "two textures have one name")
    HPCM_TEXT(ErrorDuplicateSurfaceName, "two surfaces have one name")
    HPCM_TEXT(ErrorDevicesUnavailable, "devices are busy or unavailable")
    HPCM_TEXT(ErrorIncompatibleDriverContext, "incompatible driver context")
    HPCM_TEXT(ErrorMissingConfiguration, "kernel call is not configured")
    HPCM_TEXT(ErrorPriorLaunchFailure, "an earlier launch failed")
    HPCM_TEXT(ErrorLaunchMaxDepthExceeded, "launch nesting is too deep")
    HPCM_TEXT(ErrorLaunchFileScopedTex, "a nested launch uses a texture reference")
    HPCM_TEXT(ErrorLaunchFileScopedSurf, "a nested launch uses a surface reference")
    HPCM_TEXT(ErrorSyncDepthExceeded, "synchronization is nested too deep")
    HPCM_TEXT(ErrorLaunchPendingCountExceeded, "too many launches are pending")
    HPCM_TEXT(ErrorInvalidDeviceFunction, "invalid device function")
    HPCM_TEXT(ErrorNoDevice, "no device is detected")
    HPCM_TEXT(ErrorInvalidDevice, "invalid device ordinal")
    HPCM_TEXT(ErrorStartupFailure, "the runtime failed to start")
    HPCM_TEXT(ErrorInvalidKernelImage, "device kernel image is invalid")
    HPCM_TEXT(ErrorMapBufferObjectFailed, "a buffer object could not be mapped")
    HPCM_TEXT(ErrorUnmapBufferObjectFailed, "a buffer object could not be unmapped")
    HPCM_TEXT(ErrorNoKernelImageForDevice, "no kernel image for the device")
    HPCM_TEXT(ErrorECCUncorrectable, "uncorrectable ECC error encountered")
    HPCM_TEXT(ErrorUnsupportedLimit, "limit is not supported")
    HPCM_TEXT(ErrorDeviceAlreadyInUse, "device already in use")
    HPCM_TEXT(ErrorPeerAccessUnsupported, "peer access is not supported")
    HPCM_TEXT(ErrorInvalidPtx, "PTX compilation failed")
    HPCM_TEXT(ErrorInvalidGraphicsContext, "invalid graphics context")
    HPCM_TEXT(ErrorSharedObjectSymbolNotFound, "a shared object lacks a symbol")
    HPCM_TEXT(ErrorSharedObjectInitFailed, "a shared object failed to start")
    HPCM_TEXT(ErrorOperatingSystem, "an operating system call failed")
    HPCM_TEXT(ErrorInvalidResourceHandle, "invalid resource handle")
    HPCM_TEXT(ErrorIllegalState, "the operation cannot be performed in the present state")
    HPCM_TEXT(ErrorNotReady, "device not ready")
    HPCM_TEXT(ErrorIllegalAddress, "an illegal memory access was encountered")
    HPCM_TEXT(ErrorLaunchOutOfResources, "too many resources requested for launch")
    HPCM_TEXT(ErrorLaunchTimeout, "the launch timed out")
    HPCM_TEXT(ErrorPeerAccessAlreadyEnabled, "peer access is already enabled")
    HPCM_TEXT(ErrorPeerAccessNotEnabled, "peer access has not been enabled")
    HPCM_TEXT(ErrorSetOnActiveProcess, "cannot set while device is active")
    HPCM_TEXT(ErrorAssert, "device-side assert triggered")
    HPCM_TEXT(ErrorTooManyPeers, "peer mapping resources exhausted")
    HPCM_TEXT(ErrorHostMemoryAlreadyRegistered, "the memory is already registered")
    HPCM_TEXT(ErrorHostMemoryNotRegistered, "the memory is not registered")
    HPCM_TEXT(ErrorHardwareStackError, "hardware stack error")
    HPCM_TEXT(ErrorIllegalInstruction, "an illegal instruction was encountered")
    HPCM_TEXT(ErrorMisalignedAddress, "misaligned address")
    HPCM_TEXT(ErrorInvalidAddressSpace, "operation not supported on this address space")
    HPCM_TEXT(ErrorInvalidPc, "invalid program counter")
    HPCM_TEXT(ErrorLaunchFailure, "unspecified launch failure")
    HPCM_TEXT(ErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch")
    HPCM_TEXT(ErrorNotPermitted, "operation not permitted")
    HPCM_TEXT(ErrorNotSupported, "operation not supported")
    HPCM_TEXT(ErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing")
    HPCM_TEXT(ErrorStreamCaptureInvalidated,
              "operation failed due to a previous error during capture")
    HPCM_TEXT(ErrorStreamCaptureMerge, "operation would merge separate captures")
    HPCM_TEXT(ErrorStreamCaptureUnmatched, "capture was not ended in the stream where it began")
    HPCM_TEXT(ErrorStreamCaptureUnjoined, "capturing stream has unjoined work")
    HPCM_TEXT(ErrorStreamCaptureIsolation,
              "dependency created on uncaptured work in another stream")
    HPCM_TEXT(ErrorStreamCaptureImplicit,
              "operation would make the legacy stream depend on a capture")
    HPCM_TEXT(ErrorCapturedEvent, "operation not permitted on an event recorded in a capture")
    HPCM_TEXT(ErrorGraphExecUpdateFailure, "the graph update was not performed")
    HPCM_TEXT(ErrorUnknown, "unknown error")
    HPCM_TEXT(ErrorApiFailureBase, "driver error")
  }
#undef HPCM_TEXT
  return {"unrecognized error code", "unrecognized error code"};
}

} // namespace

const char *getErrorName(hpcmError_t error) { return textOf(error).name; }
const char *getErrorString(hpcmError_t error) { return textOf(error).meaning; }

// The hip back end shares this file. On cpu, the shared layer sees every error.
#ifdef HPCM_DEVICE_CPU
hpcmError_t getLastError() { return hpcmSuccess; }
hpcmError_t peekAtLastError() { return hpcmSuccess; }
#endif

} // namespace hpcm::device::backend
