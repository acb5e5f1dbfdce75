// The C++ forms of the calls that api/cuda.txt marks as overloaded.
#ifndef HPCM_DEVICE_OVERLOADS_H
#define HPCM_DEVICE_OVERLOADS_H

namespace hpcm {
namespace detail {

class CallSite {
public:
  explicit CallSite(const char *site) { hpcm_call_site = site; }
  ~CallSite() { hpcm_call_site = nullptr; }
};

template <class T>
void **untyped(T **pointer) {
  return (void **)pointer;
}

template <class T>
const void *addressOf(const T &symbol) {
  return (const void *)&reinterpret_cast<const volatile char &>(symbol);
}

// The address of a symbol; null, which is an invalid symbol, if the range does not lie within it.
template <class T, size_t Size = sizeof(T)>
const void *symbolRange(const T &symbol, size_t offset, size_t bytes, int) {
  return offset <= Size && bytes <= Size - offset ? addressOf(symbol) : nullptr;
}
template <class T>
const void *symbolRange(const T &arrayOfUnknownBound, size_t, size_t, long) {
  return addressOf(arrayOfUnknownBound);
}

} // namespace detail
} // namespace hpcm

// Defines an overload, and its twin for the call-site macro. Names are in parentheses so that
// those macros leave them alone.
#define HPCM_LIST(...) __VA_ARGS__
#define HPCM_OVERLOAD(name, parameters, call)                                                      \
  template <class T>                                                                               \
  inline hpcmError_t(name)(HPCM_LIST parameters) {                                                 \
    return call;                                                                                   \
  }                                                                                                \
  template <class T>                                                                               \
  inline hpcmError_t name##_at(const char *site, HPCM_LIST parameters) {                           \
    const ::hpcm::detail::CallSite scope(site);                                                    \
    return call;                                                                                   \
  }

// clang-format off
HPCM_OVERLOAD(hpcmMalloc, (T **pointer, size_t bytes),
              (hpcmMalloc)(hpcm::detail::untyped(pointer), bytes))
HPCM_OVERLOAD(hpcmMallocManaged, (T **pointer, size_t bytes, unsigned flags = hpcmMemAttachGlobal),
              (hpcmMallocManaged)(hpcm::detail::untyped(pointer), bytes, flags))
HPCM_OVERLOAD(hpcmMallocPitch, (T **pointer, size_t *pitch, size_t width, size_t height),
              (hpcmMallocPitch)(hpcm::detail::untyped(pointer), pitch, width, height))
HPCM_OVERLOAD(hpcmMallocAsync, (T **pointer, size_t bytes, hpcmStream_t stream),
              (hpcmMallocAsync)(hpcm::detail::untyped(pointer), bytes, stream))
HPCM_OVERLOAD(hpcmMallocHost, (T **pointer, size_t bytes, unsigned flags = 0),
              (hpcmHostAlloc)(hpcm::detail::untyped(pointer), bytes, flags))
HPCM_OVERLOAD(hpcmHostAlloc, (T **pointer, size_t bytes, unsigned flags),
              (hpcmHostAlloc)(hpcm::detail::untyped(pointer), bytes, flags))
HPCM_OVERLOAD(hpcmHostGetDevicePointer, (T **pointer, void *host, unsigned flags),
              (hpcmHostGetDevicePointer)(hpcm::detail::untyped(pointer), host, flags))

// A symbol binds to T &, so that a temporary such as &symbol is not taken for the variable.
HPCM_OVERLOAD(hpcmMemcpyToSymbol,
              (T &symbol, const void *from, size_t bytes, size_t offset = 0,
               hpcmMemcpyKind kind = hpcmMemcpyHostToDevice),
              (hpcmMemcpyToSymbol)(hpcm::detail::symbolRange(symbol, offset, bytes, 0), from, bytes,
                                   offset, kind))
HPCM_OVERLOAD(hpcmMemcpyToSymbol_hoisted,
              (T &symbol, const void *from, size_t bytes, size_t offset = 0,
               hpcmMemcpyKind kind = hpcmMemcpyHostToDevice),
              (hpcmMemcpyToSymbol_hoisted)(hpcm::detail::symbolRange(symbol, offset, bytes, 0),
                                           from, bytes, offset, kind))
HPCM_OVERLOAD(hpcmMemcpyToSymbolAsync,
              (T &symbol, const void *from, size_t bytes, size_t offset = 0,
               hpcmMemcpyKind kind = hpcmMemcpyHostToDevice, hpcmStream_t stream = nullptr),
              (hpcmMemcpyToSymbolAsync)(hpcm::detail::symbolRange(symbol, offset, bytes, 0), from,
                                        bytes, offset, kind, stream))
HPCM_OVERLOAD(hpcmMemcpyFromSymbol,
              (void *to, T &symbol, size_t bytes, size_t offset = 0,
               hpcmMemcpyKind kind = hpcmMemcpyDeviceToHost),
              (hpcmMemcpyFromSymbol)(to, hpcm::detail::symbolRange(symbol, offset, bytes, 0), bytes,
                                     offset, kind))
HPCM_OVERLOAD(hpcmMemcpyFromSymbolAsync,
              (void *to, T &symbol, size_t bytes, size_t offset = 0,
               hpcmMemcpyKind kind = hpcmMemcpyDeviceToHost, hpcmStream_t stream = nullptr),
              (hpcmMemcpyFromSymbolAsync)(to, hpcm::detail::symbolRange(symbol, offset, bytes, 0),
                                          bytes, offset, kind, stream))
HPCM_OVERLOAD(hpcmGetSymbolAddress, (void **pointer, T &symbol),
              (hpcmGetSymbolAddress)(pointer, hpcm::detail::addressOf(symbol)))

HPCM_OVERLOAD(hpcmEventCreate, (hpcmEvent_t *event, T flags),
              (hpcmEventCreateWithFlags)(event, flags))

HPCM_OVERLOAD(hpcmFuncSetCacheConfig, (T *kernel, hpcmFuncCache preference),
              (hpcmFuncSetCacheConfig)((const void *)kernel, preference))
HPCM_OVERLOAD(hpcmFuncSetAttribute, (T *kernel, hpcmFuncAttribute attribute, int value),
              (hpcmFuncSetAttribute)((const void *)kernel, attribute, value))
HPCM_OVERLOAD(hpcmOccupancyMaxActiveBlocksPerMultiprocessor,
              (int *blocks, T *kernel, int blockSize, size_t sharedBytes),
              (hpcmOccupancyMaxActiveBlocksPerMultiprocessor)(blocks, (const void *)kernel,
                                                              blockSize, sharedBytes))
HPCM_OVERLOAD(hpcmOccupancyMaxPotentialBlockSize,
              (int *gridSize, int *blockSize, T *kernel, size_t sharedBytes = 0, int limit = 0),
              (hpcmOccupancyMaxPotentialBlockSize)(gridSize, blockSize, (const void *)kernel,
                                                   sharedBytes, limit))
#if defined(HPCM_DEVICE_CUDA) || defined(HPCM_DEVICE_HIP)
HPCM_OVERLOAD(hpcmLaunchKernel,
              (T *kernel, dim3 grid, dim3 block, void **arguments, size_t sharedBytes = 0,
               hpcmStream_t stream = nullptr),
              (hpcmLaunchKernel)((const void *)kernel, grid, block, arguments, sharedBytes, stream))
#endif
// clang-format on

// Finds the largest block that keeps the most threads resident, given its shared memory.
template <class Kernel, class SharedBytes>
hpcmError_t hpcmOccupancyMaxPotentialBlockSizeVariableSMem(int *gridSize, int *blockSize,
                                                           Kernel kernel, SharedBytes sharedBytes,
                                                           int limit = 0) {
  int largest = 0, mostThreads = 0;
  hpcmError_t error = (hpcmOccupancyMaxPotentialBlockSize)(gridSize, &largest, kernel, 0, limit);
  for (int size = largest; size > 0 && error == hpcmSuccess; size = (size - 1) / 32 * 32) {
    int grid = 0, block = 0;
    error = (hpcmOccupancyMaxPotentialBlockSize)(&grid, &block, kernel, sharedBytes(size), size);
    if (size == largest || grid * block > mostThreads) {
      mostThreads = grid * block;
      *gridSize = grid;
      *blockSize = block;
    }
  }
  return error;
}

#endif
