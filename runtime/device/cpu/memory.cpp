// Memory on the cpu device. Outside strict mode, every kind is ordinary host memory.
#include "device/cpu/limits.h"
#include "device/cpu/streams.h"
#include "device/cpu/strict_memory.h"
#include "device/shared/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>

namespace hpcm::device::backend {
namespace {

using cpu::limits::alignment;
using Kind = Allocation::Kind;

size_t roundUp(size_t value, size_t step) { return (value + step - 1) / step * step; }

size_t pageBytes() { return sysconf(_SC_PAGESIZE); }

size_t totalMemory() {
  static const size_t bytes = sysconf(_SC_PHYS_PAGES) * pageBytes();
  return bytes;
}

// Large blocks all start at one offset in a page. A kernel that goes through many arrays side by
// side would then have them all on the same sets of the cache.
size_t nextStagger(size_t bytes) {
  static std::atomic<size_t> count;
  return bytes < (64U << 10) ? 0 : count++ * 5 % 16 * alignment;
}

void preferHugePages(const char *start, size_t bytes) {
  if (bytes >= (4U << 20)) {
    const size_t first = roundUp(reinterpret_cast<std::uintptr_t>(start), pageBytes());
    madvise(reinterpret_cast<void *>(first), bytes - pageBytes(), MADV_HUGEPAGE);
  }
}

// Zeroed, so that a program that forgets to initialise it at least does the same on every run.
// calloc's own pointer is kept just below the aligned one.
hpcmError_t allocate(void **pointer, size_t bytes, Kind kind) {
  *pointer = nullptr;
  if (bytes == 0)
    return hpcmSuccess;
  if (cpu::isStrict) {
    *pointer = cpu::strict::allocate(bytes, kind);
    return *pointer ? hpcmSuccess : hpcmErrorMemoryAllocation;
  }
  const size_t stagger = nextStagger(bytes);
  void *whole = bytes <= totalMemory() ? std::calloc(1, bytes + stagger + 2 * alignment) : nullptr;
  if (!whole)
    return hpcmErrorMemoryAllocation;
  auto *start = reinterpret_cast<char *>(
      roundUp(reinterpret_cast<std::uintptr_t>(whole) + sizeof whole, alignment) + stagger);
  reinterpret_cast<void **>(start)[-1] = whole;
  preferHugePages(start, bytes);
  *pointer = start;
  return hpcmSuccess;
}

void release(void *pointer) {
  if (pointer && cpu::isStrict)
    cpu::strict::release(pointer);
  else if (pointer)
    std::free(static_cast<void **>(pointer)[-1]);
}

} // namespace

const bool hasOtherAllocators = false;

hpcmError_t malloc(void **pointer, size_t bytes) { return allocate(pointer, bytes, Kind::device); }

hpcmError_t free(void *pointer) {
  cpu::finishAllWork();
  release(pointer);
  return hpcmSuccess;
}

// A graph uses the same memory in each launch, so it keeps what it frees until its own end.
hpcmError_t freeAsync(void *pointer, hpcmStream_t stream) {
  if (!cpu::isCapturing(stream))
    return cpu::enqueue(stream, hpcmGraphNodeTypeMemFree, [pointer] { release(pointer); });
  const std::shared_ptr<void *> kept(new void *(), [](void **memory) {
    release(*memory);
    delete memory;
  });
  const hpcmError_t error = cpu::enqueue(stream, hpcmGraphNodeTypeMemFree, [kept] {});
  if (error == hpcmSuccess)
    *kept = pointer;
  return error;
}

hpcmError_t freeHost(void *pointer) { return free(pointer); }

hpcmError_t mallocAsync(void **pointer, size_t bytes, hpcmStream_t stream) {
  const hpcmError_t error = cpu::enqueue(stream, hpcmGraphNodeTypeMemAlloc, [] {});
  return error != hpcmSuccess ? error : malloc(pointer, bytes);
}

hpcmError_t mallocManaged(void **pointer, size_t bytes, unsigned flags) {
  if (flags != hpcmMemAttachGlobal && flags != hpcmMemAttachHost)
    return hpcmErrorInvalidValue;
  return allocate(pointer, bytes, Kind::managed);
}

hpcmError_t mallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  size_t bytes = 0;
  *pitch = roundUp(width, alignment);
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes))
    return hpcmErrorMemoryAllocation;
  return malloc(pointer, bytes);
}

hpcmError_t hostAlloc(void **pointer, size_t bytes, unsigned flags) {
  if (flags > (hpcmHostAllocPortable | hpcmHostAllocMapped | hpcmHostAllocWriteCombined))
    return hpcmErrorInvalidValue;
  return allocate(pointer, bytes, Kind::pinned);
}

hpcmError_t hostRegister(void *pointer, size_t bytes, unsigned) {
  if (!pointer || bytes == 0)
    return hpcmErrorInvalidValue;
  return findAllocation(pointer, bytes) ? hpcmErrorHostMemoryAlreadyRegistered : hpcmSuccess;
}

hpcmError_t hostUnregister(void *pointer) {
  cpu::finishAllWork();
  return pointer ? hpcmSuccess : hpcmErrorInvalidValue;
}

hpcmError_t hostGetDevicePointer(void **pointer, void *host, unsigned flags) {
  const std::optional<Allocation> known = findAllocation(host);
  if (!pointer || flags != 0 || !known || known->kind == Kind::device)
    return hpcmErrorInvalidValue;
  *pointer = host;
  return hpcmSuccess;
}

hpcmError_t locate(hpcmPointerAttributes &attributes, const void *pointer) {
  const std::optional<Allocation> known = findAllocation(pointer);
  void *address = const_cast<void *>(pointer);
  if (!known)
    attributes.type = hpcmMemoryTypeUnregistered;
  else if (known->kind == Kind::device)
    attributes.type = hpcmMemoryTypeDevice;
  else
    attributes.type = known->kind == Kind::managed ? hpcmMemoryTypeManaged : hpcmMemoryTypeHost;
  attributes.device = known ? known->device : hpcmInvalidDeviceId;
  attributes.devicePointer = known ? address : nullptr;
  attributes.hostPointer = attributes.type == hpcmMemoryTypeDevice ? nullptr : address;
  return hpcmSuccess;
}

hpcmError_t memGetInfo(size_t *available, size_t *total) {
  if (available)
    *available = totalMemory() - std::min(totalMemory(), deviceBytesInUse());
  if (total)
    *total = totalMemory();
  return hpcmSuccess;
}

} // namespace hpcm::device::backend
