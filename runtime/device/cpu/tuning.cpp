// Pools and kernel attributes on the cpu device, where no setting changes how a program runs.
#include "device/cpu/limits.h"
#include "device/cpu/streams.h"
#include "device/shared/errors.h"

#include <array>
#include <atomic>
#include <cstdint>

using hpcm::device::checked;
namespace limits = hpcm::cpu::limits;

// The one pool keeps its attributes, for programs that read them back.
struct CUmemPoolHandle_st {
  std::array<std::atomic<int>, 3> reusePolicies = {1, 1, 1};
  std::atomic<std::uint64_t> releaseThreshold = 0;
};

namespace {

CUmemPoolHandle_st defaultPool;

// Calls access(attribute, value) with the attribute's own type.
template <class Access>
hpcmError_t withAttribute(hpcmMemPool_t pool, hpcmMemPoolAttr attribute, void *value,
                          Access access) {
  return checked([&] {
    const unsigned policy = attribute - hpcmMemPoolReuseFollowEventDependencies;
    if (pool != &defaultPool || !value || policy > pool->reusePolicies.size())
      return hpcmErrorInvalidValue;
    if (attribute == hpcmMemPoolAttrReleaseThreshold)
      access(pool->releaseThreshold, *static_cast<std::uint64_t *>(value));
    else
      access(pool->reusePolicies[policy], *static_cast<int *>(value));
    return hpcmSuccess;
  });
}

} // namespace

hpcmError_t hpcmDeviceGetDefaultMemPool(hpcmMemPool_t *pool, int device) {
  return checked([&] {
    if (!pool)
      return hpcmErrorInvalidValue;
    *pool = &defaultPool;
    return device == 0 ? hpcmSuccess : hpcmErrorInvalidDevice;
  });
}

hpcmError_t hpcmDeviceGetMemPool(hpcmMemPool_t *pool, int device) {
  return hpcmDeviceGetDefaultMemPool(pool, device);
}

hpcmError_t hpcmMemPoolSetAttribute(hpcmMemPool_t pool, hpcmMemPoolAttr attribute, void *value) {
  return withAttribute(pool, attribute, value, [](auto &kept, auto &given) { kept = given; });
}

hpcmError_t hpcmMemPoolGetAttribute(hpcmMemPool_t pool, hpcmMemPoolAttr attribute, void *value) {
  return withAttribute(pool, attribute, value, [](auto &kept, auto &given) { given = kept; });
}

// Freed memory goes straight back to the system, so the pool holds none.
hpcmError_t hpcmMemPoolTrimTo(hpcmMemPool_t pool, size_t) {
  return checked([&] { return pool == &defaultPool ? hpcmSuccess : hpcmErrorInvalidValue; });
}

hpcmError_t hpcmStreamAttachMemAsync(hpcmStream_t stream, void *pointer, size_t, unsigned flags) {
  return checked([&] {
    const bool known =
        flags == hpcmMemAttachGlobal || flags == hpcmMemAttachHost || flags == hpcmMemAttachSingle;
    return pointer && known ? hpcm::cpu::checkStream(stream) : hpcmErrorInvalidValue;
  });
}

// The register count is nominal, and lets a block of the largest size run.
hpcmError_t hpcmFuncGetAttributes(hpcmFuncAttributes *attributes, const void *kernel) {
  return checked([&] {
    if (!attributes)
      return hpcmErrorInvalidValue;
    *attributes = {};
    attributes->maxThreadsPerBlock = limits::threadsPerBlock;
    attributes->numRegs = 32;
    attributes->ptxVersion = attributes->binaryVersion = 75;
    attributes->maxDynamicSharedSizeBytes = limits::sharedBytes;
    attributes->preferredShmemCarveout = hpcmSharedmemCarveoutDefault;
    return kernel ? hpcmSuccess : hpcmErrorInvalidDeviceFunction;
  });
}
