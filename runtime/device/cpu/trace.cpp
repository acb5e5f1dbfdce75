// Profiler controls and NVTX. No vendor's profiler listens here, so only the results matter.
#include "device/backend.h"

#include <atomic>

namespace hpcm::device::backend {
namespace {

thread_local int openRanges = 0;
std::atomic<hpcmNvtxRangeId_t> lastRange = 0;

} // namespace

hpcmError_t profilerStart() { return hpcmSuccess; }
hpcmError_t profilerStop() { return hpcmSuccess; }

// Both give the depth of the range, from 0; a pop with no range open gives a negative number.
int traceRangePush(const char *) { return openRanges++; }
int traceRangePop() { return openRanges > 0 ? --openRanges : -1; }
int traceRangePushA(const char *message) { return traceRangePush(message); }
int traceRangePushEx(const hpcmNvtxEventAttributes_t *) { return traceRangePush(nullptr); }

hpcmNvtxRangeId_t traceRangeStart(const char *) { return ++lastRange; }
hpcmNvtxRangeId_t traceRangeStartA(const char *) { return ++lastRange; }
hpcmNvtxRangeId_t traceRangeStartEx(const hpcmNvtxEventAttributes_t *) { return ++lastRange; }
void traceRangeEnd(hpcmNvtxRangeId_t) {}

void traceMark(const char *) {}
void traceMarkA(const char *) {}
void traceMarkEx(const hpcmNvtxEventAttributes_t *) {}
void traceNameCategoryA(uint32_t, const char *) {}
void traceNameOsThread(uint32_t, const char *) {}
void traceNameOsThreadA(uint32_t, const char *) {}
void traceNameCudaDeviceA(int, const char *) {}
void traceNameCudaStreamA(hpcmStream_t, const char *) {}
void traceNameCudaEventA(hpcmEvent_t, const char *) {}

} // namespace hpcm::device::backend
