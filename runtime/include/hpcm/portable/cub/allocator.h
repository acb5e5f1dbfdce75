// CUB's allocator. It caches nothing: the device's own allocator serves each request.
#ifndef HPCM_PORTABLE_CUB_ALLOCATOR_H
#define HPCM_PORTABLE_CUB_ALLOCATOR_H

#include <hpcm/cuda.h>

namespace cub {

struct CachingDeviceAllocator {
  CachingDeviceAllocator(bool = false, bool = false) {}
  CachingDeviceAllocator(unsigned, unsigned, unsigned = ~0U, size_t = ~size_t(0), bool = false,
                         bool = false) {}

  hpcmError_t DeviceAllocate(void **memory, size_t bytes, hpcmStream_t = nullptr) {
    // A null pointer would make the next algorithm only report its need of storage.
    return hpcmMalloc(memory, bytes ? bytes : 1);
  }
  hpcmError_t DeviceFree(void *memory) { return hpcmFree(memory); }
  hpcmError_t FreeAllCached() { return hpcmSuccess; }
  hpcmError_t SetMaxCachedBytes(size_t) { return hpcmSuccess; }
};

} // namespace cub

#endif
