// The calls that allocate and free, which keep the record of allocations.
#include "common/device_state.h"
#include "device/messages/sharing.h"
#include "device/shared/allocations.h"
#include "device/shared/errors.h"

#include <cstring>

using namespace hpcm::device;
using Kind = Allocation::Kind;

namespace {

// Memory from hpcmMallocAsync may be used only in the order of its stream, which is `owner`.
hpcmError_t clear(void *start, size_t bytes, Kind kind, std::optional<hpcmStream_t> owner) {
#ifdef HPCM_DEVICE_CPU
  // This device gives zeros anyway.
  return hpcmSuccess;
#else
  if (kind == Kind::pinned)
    std::memset(start, 0, bytes);
  if (kind == Kind::pinned || kind == Kind::registered)
    return hpcmSuccess;
  if (owner)
    return backend::isCapturing(*owner) ? hpcmSuccess
                                        : backend::memsetAsync(start, 0, bytes, *owner);
  // The default stream would wait for the program's work, or break its capture.
  hpcmStream_t stream = nullptr;
  hpcmError_t error = backend::streamCreateWithPriority(&stream, hpcmStreamNonBlocking, 0);
  if (error != hpcmSuccess)
    return error;
  error = backend::memsetAsync(start, 0, bytes, stream);
  if (error == hpcmSuccess)
    error = backend::streamSynchronize(stream);
  backend::streamDestroy(stream);
  return error;
#endif
}

hpcmError_t record(void *start, size_t bytes, Kind kind, std::optional<hpcmStream_t> owner = {}) {
  int device = 0;
  const hpcmError_t error = backend::getDevice(&device);
  hpcm::profile::noteBytes(bytes);
  if (start)
    recordAllocation({start, bytes, kind, device, hpcm_call_site});
  return start && error == hpcmSuccess && hpcm::clearsDeviceMemory
             ? clear(start, bytes, kind, owner)
             : error;
}

template <class Allocate>
hpcmError_t allocate(void **pointer, size_t bytes, Kind kind, Allocate fromBackend,
                     std::optional<hpcmStream_t> owner = {},
                     const char *function = __builtin_FUNCTION()) {
  auto body = [&] {
    sweepShared();
    const hpcmError_t error = pointer ? fromBackend() : hpcmErrorInvalidValue;
    return error != hpcmSuccess ? error : record(*pointer, bytes, kind, owner);
  };
  return checked(body, function);
}

// The record forgets the memory first, since another thread may be given it as soon as it is free.
template <class Release>
hpcmError_t release(void *pointer, std::initializer_list<Kind> kinds, hpcmError_t ifUnknown,
                    Release toBackend, const char *function = __builtin_FUNCTION()) {
  auto body = [&] {
    const std::optional<Allocation> known = takeAllocation(pointer, kinds);
    if (pointer && !known && !backend::hasOtherAllocators)
      return ifUnknown;
    if (known && keepWhileShared(pointer))
      return backend::deviceSynchronize();
    const hpcmError_t error = toBackend(pointer);
    if (error != hpcmSuccess && known)
      recordAllocation(*known);
    return error;
  };
  return checked(body, function);
}

} // namespace

hpcmError_t hpcmMalloc(void **pointer, size_t bytes) {
  return allocate(pointer, bytes, Kind::device, [&] { return backend::malloc(pointer, bytes); });
}

hpcmError_t hpcmMallocAsync(void **pointer, size_t bytes, hpcmStream_t stream) {
  return allocate(
      pointer, bytes, Kind::device, [&] { return backend::mallocAsync(pointer, bytes, stream); },
      stream);
}

hpcmError_t hpcmMallocManaged(void **pointer, size_t bytes, unsigned flags) {
  return allocate(pointer, bytes, Kind::managed,
                  [&] { return backend::mallocManaged(pointer, bytes, flags); });
}

hpcmError_t hpcmMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  return checked([&] {
    if (!pointer || !pitch)
      return hpcmErrorInvalidValue;
    const hpcmError_t error = backend::mallocPitch(pointer, pitch, width, height);
    return error != hpcmSuccess ? error : record(*pointer, *pitch * height, Kind::device);
  });
}

hpcmError_t hpcmHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return allocate(pointer, bytes, Kind::pinned,
                  [&] { return backend::hostAlloc(pointer, bytes, flags); });
}

hpcmError_t hpcmMallocHost(void **pointer, size_t bytes) {
  return hpcmHostAlloc(pointer, bytes, hpcmHostAllocDefault);
}

hpcmError_t hpcmHostRegister(void *pointer, size_t bytes, unsigned flags) {
  return allocate(&pointer, bytes, Kind::registered,
                  [&] { return backend::hostRegister(pointer, bytes, flags); });
}

hpcmError_t hpcmFree(void *pointer) {
  return release(pointer, {Kind::device, Kind::managed}, hpcmErrorInvalidValue, backend::free);
}

hpcmError_t hpcmFreeAsync(void *pointer, hpcmStream_t stream) {
  return release(pointer, {Kind::device}, hpcmErrorInvalidValue,
                 [&](void *start) { return backend::freeAsync(start, stream); });
}

hpcmError_t hpcmFreeHost(void *pointer) {
  return release(pointer, {Kind::pinned}, hpcmErrorInvalidValue, backend::freeHost);
}

hpcmError_t hpcmHostUnregister(void *pointer) {
  return release(pointer, {Kind::registered}, hpcmErrorHostMemoryNotRegistered,
                 backend::hostUnregister);
}

hpcmError_t hpcmPointerGetAttributes(hpcmPointerAttributes *attributes, const void *pointer) {
  return checked([&] {
    if (!attributes)
      return hpcmErrorInvalidValue;
    *attributes = {};
    const hpcmError_t error = backend::locate(*attributes, pointer);
    attributes->isManaged = attributes->type == hpcmMemoryTypeManaged;
    attributes->memoryType = attributes->isManaged ? hpcmMemoryTypeDevice : attributes->type;
    return error;
  });
}

hpcmError_t hpcmMemAdvise(const void *pointer, size_t bytes, hpcmMemoryAdvise advice, int device) {
  return checked([&] { return backend::advise(pointer, bytes, advice, device); });
}

hpcmError_t hpcmMemPrefetchAsync(const void *pointer, size_t bytes, int device,
                                 hpcmStream_t stream) {
  return checked([&] { return backend::prefetch(pointer, bytes, device, stream); });
}
