// Copies, fills and prefetches on the cpu device.
#include "device/cpu/pool.h"
#include "device/cpu/streams.h"
#include "device/cpu/strict_memory.h"
#include "device/shared/allocations.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace hpcm::device::backend {
namespace {

using Kind = Allocation::Kind;

// Rows of `width` bytes, `pitch` apart. Like CUDA, refuses what overruns a known allocation.
bool isValid(const void *start, size_t pitch, size_t width, size_t height) {
  size_t extent = 0;
  if (!start || __builtin_mul_overflow(pitch, height - 1, &extent) ||
      __builtin_add_overflow(extent, width, &extent) || extent > PTRDIFF_MAX)
    return false;
  const std::optional<Allocation> known = findAllocation(start);
  if (!known || known->kind == Kind::registered)
    return true;
  const size_t offset = static_cast<const char *>(start) - static_cast<char *>(known->start);
  return extent <= known->bytes - offset;
}

// Calls visit(row, offset, bytes) on pieces that cover the rows, on all workers if it is worth it.
template <class Visit>
void forEachPiece(size_t width, size_t height, bool inParallel, Visit visit) {
  constexpr size_t pieceBytes = 256 * 1024;
  const size_t total = width * height;
  auto visitRange = [&](size_t begin, size_t end) {
    for (size_t bytes = 0; begin < end; begin += bytes) {
      bytes = std::min(end - begin, width - begin % width);
      visit(begin / width, begin % width, bytes);
    }
  };
  if (!inParallel || total < 4 * pieceBytes)
    return visitRange(0, total);
  cpu::shareOut((total - 1) / pieceBytes + 1, [&](size_t first, size_t count) {
    visitRange(first * pieceBytes, std::min(total, (first + count) * pieceBytes));
  });
}

bool isOnDevice(const void *pointer) {
  const std::optional<Allocation> known = findAllocation(pointer);
  return known && known->kind == Kind::device;
}

// As in CUDA, a blocking call that touches only device memory does not wait for its own work.
hpcmError_t block(hpcmError_t issued, const void *to, const void *from) {
  if (issued != hpcmSuccess || !cpu::isStrict || (isOnDevice(to) && isOnDevice(from)))
    return issued;
  cpu::finishWork(nullptr);
  return hpcmSuccess;
}

hpcmError_t validDevice(int device) { return device == 0 ? hpcmSuccess : hpcmErrorInvalidDevice; }

hpcmError_t checkManaged(const void *pointer, size_t bytes, int device) {
  const std::optional<Allocation> known = findAllocation(pointer);
  if ((known && known->kind == Kind::device) || !isValid(pointer, bytes, bytes, 1))
    return hpcmErrorInvalidValue;
  return device == hpcmCpuDeviceId ? hpcmSuccess : validDevice(device);
}

} // namespace

hpcmError_t advise(const void *pointer, size_t bytes, hpcmMemoryAdvise advice, int device) {
  const bool namesDevice =
      advice >= hpcmMemAdviseSetPreferredLocation && advice != hpcmMemAdviseUnsetPreferredLocation;
  return checkManaged(pointer, bytes, namesDevice ? device : 0);
}

hpcmError_t prefetch(const void *pointer, size_t bytes, int device, hpcmStream_t stream) {
  const hpcmError_t error = checkManaged(pointer, bytes, device);
  return error != hpcmSuccess ? error : cpu::checkStream(stream);
}

hpcmError_t memcpy2DAsync(void *to, size_t toPitch, const void *from, size_t fromPitch,
                          size_t width, size_t height, hpcmMemcpyKind kind, hpcmStream_t stream) {
  if (unsigned(kind) > hpcmMemcpyDefault)
    return hpcmErrorInvalidMemcpyDirection;
  if (width == 0 || height == 0)
    return hpcmSuccess;
  if (width > toPitch || width > fromPitch)
    return hpcmErrorInvalidPitchValue;
  if (!isValid(to, toPitch, width, height) || !isValid(from, fromPitch, width, height))
    return hpcmErrorInvalidValue;
  char *target = cpu::strict::unguarded(to);
  const char *source = cpu::strict::unguarded(from);
  const bool apart = target + toPitch * height <= source || source + fromPitch * height <= target;
  const bool isDeferred = cpu::isStrict && !cpu::isCapturing(stream);
  const size_t guarded = isDeferred ? (toPitch == width ? width * height : width) : 0;
  const auto turn = cpu::takeTurn();
  const hpcmError_t error = cpu::enqueue(stream, hpcmGraphNodeTypeMemcpy, [=] {
    if (guarded != 0)
      cpu::strict::guardPinned(to, guarded, false);
    forEachPiece(width, height, apart, [&](size_t row, size_t offset, size_t bytes) {
      std::memmove(target + row * toPitch + offset, source + row * fromPitch + offset, bytes);
    });
  });
  if (isDeferred && error == hpcmSuccess) {
    // The program may use ordinary memory again as soon as the call returns.
    if (findAllocation(to) && findAllocation(from))
      cpu::strict::guardPinned(to, guarded, true);
    else
      cpu::finishWork(stream);
  }
  return error;
}

hpcmError_t memset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                          hpcmStream_t stream) {
  if (width == 0 || height == 0)
    return hpcmSuccess;
  if ((height > 1 && width > pitch) || !isValid(to, pitch, width, height))
    return hpcmErrorInvalidValue;
  return cpu::enqueue(stream, hpcmGraphNodeTypeMemset, [=] {
    forEachPiece(width, height, true, [&](size_t row, size_t offset, size_t bytes) {
      std::memset(cpu::strict::unguarded(to) + row * pitch + offset, value, bytes);
    });
  });
}

hpcmError_t memcpyAsync(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind,
                        hpcmStream_t stream) {
  return memcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

hpcmError_t memcpyPeerAsync(void *to, int toDevice, const void *from, int fromDevice, size_t bytes,
                            hpcmStream_t stream) {
  const hpcmError_t error = validDevice(toDevice | fromDevice);
  return error != hpcmSuccess ? error : memcpyAsync(to, from, bytes, hpcmMemcpyDefault, stream);
}

hpcmError_t memsetAsync(void *to, int value, size_t bytes, hpcmStream_t stream) {
  return memset2DAsync(to, bytes, value, bytes, 1, stream);
}

hpcmError_t getSymbolAddress(void **pointer, const void *symbol) {
  if (!pointer)
    return hpcmErrorInvalidValue;
  *pointer = const_cast<void *>(symbol);
  return symbol ? hpcmSuccess : hpcmErrorInvalidSymbol;
}

hpcmError_t memcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                hpcmMemcpyKind kind, hpcmStream_t stream) {
  if (!symbol)
    return hpcmErrorInvalidSymbol;
  return memcpyAsync(static_cast<char *>(const_cast<void *>(symbol)) + offset, from, bytes, kind,
                     stream);
}

hpcmError_t memcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                  hpcmMemcpyKind kind, hpcmStream_t stream) {
  if (!symbol)
    return hpcmErrorInvalidSymbol;
  return memcpyAsync(to, static_cast<const char *>(symbol) + offset, bytes, kind, stream);
}

// Each blocking call is its twin on the default stream.

hpcmError_t memcpy(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind) {
  return block(memcpyAsync(to, from, bytes, kind, nullptr), to, from);
}

hpcmError_t memcpy2D(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width,
                     size_t height, hpcmMemcpyKind kind) {
  return block(memcpy2DAsync(to, toPitch, from, fromPitch, width, height, kind, nullptr), to, from);
}

hpcmError_t memcpyPeer(void *to, int toDevice, const void *from, int fromDevice, size_t bytes) {
  return block(memcpyPeerAsync(to, toDevice, from, fromDevice, bytes, nullptr), to, from);
}

hpcmError_t memset(void *to, int value, size_t bytes) {
  return block(memsetAsync(to, value, bytes, nullptr), to, to);
}

hpcmError_t memset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  return block(memset2DAsync(to, pitch, value, width, height, nullptr), to, to);
}

hpcmError_t memcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                           hpcmMemcpyKind kind) {
  return memcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr);
}

hpcmError_t memcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset,
                             hpcmMemcpyKind kind) {
  return memcpyFromSymbolAsync(to, symbol, bytes, offset, kind, nullptr);
}

} // namespace hpcm::device::backend
