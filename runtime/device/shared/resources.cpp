// Calls about arrays, graphs and tuning that are the same over every back end.
#include "device/shared/errors.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

using namespace hpcm::device;

namespace {

// The calls of one dimension treat an array as its rows, one after another. This covers such a
// stretch with rectangles: copy(x, y, bytesDone, width, rows).
template <class Copy>
hpcmError_t forEachRectangle(hpcmArray_const_t array, size_t x, size_t y, size_t bytes, Copy copy,
                             const char *function = __builtin_FUNCTION()) {
  const hpcm::profile::Span span(hpcm::profile::Work::DeviceCall, function);
  return checked([&] {
    hpcmChannelFormatDesc format = {};
    hpcmExtent extent = {};
    unsigned flags = 0;
    if (const hpcmError_t error =
            hpcmArrayGetInfo(&format, &extent, &flags, const_cast<hpcmArray_t>(array)))
      return error;
    const size_t row = extent.width * (format.x + format.y + format.z + format.w) / 8;
    const size_t height = std::max<size_t>(extent.height, 1);
    if (x >= row || y >= height || bytes > (height - y) * row - x)
      return hpcmErrorInvalidValue;
    for (size_t done = 0; done < bytes; x = 0) {
      const size_t width = std::min(row - x, bytes - done);
      const size_t rows = width == row ? (bytes - done) / row : 1;
      if (const hpcmError_t error = copy(x, y, done, width, rows))
        return error;
      done += width * rows;
      y += rows;
    }
    return hpcmSuccess;
  });
}

// Domain, bus and device, from "domain:bus:device.function" or a shorter form.
std::optional<std::array<unsigned, 3>> readBusId(const char *text) {
  unsigned first = 0, second = 0, third = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  const int count = text ? std::sscanf(text, "%x:%x:%x", &first, &second, &third) : 0;
  if (count < 2)
    return std::nullopt;
  return count == 3 ? std::array{first, second, third} : std::array{0U, first, second};
}

} // namespace

hpcmError_t hpcmMalloc3D(hpcmPitchedPtr *pointer, hpcmExtent extent) {
  return checked([&] {
    size_t rows = 0;
    if (!pointer || __builtin_mul_overflow(extent.height, extent.depth, &rows))
      return hpcmErrorInvalidValue;
    *pointer = {nullptr, 0, extent.width, extent.height};
    return hpcmMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
  });
}

hpcmError_t hpcmMemcpyToArray(hpcmArray_t to, size_t x, size_t y, const void *from, size_t bytes,
                              hpcmMemcpyKind kind) {
  return forEachRectangle(
      to, x, y, bytes, [&](size_t left, size_t top, size_t done, size_t width, size_t rows) {
        return hpcmMemcpy2DToArray(to, left, top, static_cast<const char *>(from) + done, width,
                                   width, rows, kind);
      });
}

hpcmError_t hpcmMemcpyToArrayAsync(hpcmArray_t to, size_t x, size_t y, const void *from,
                                   size_t bytes, hpcmMemcpyKind kind, hpcmStream_t stream) {
  return forEachRectangle(
      to, x, y, bytes, [&](size_t left, size_t top, size_t done, size_t width, size_t rows) {
        return hpcmMemcpy2DToArrayAsync(to, left, top, static_cast<const char *>(from) + done,
                                        width, width, rows, kind, stream);
      });
}

hpcmError_t hpcmMemcpyFromArray(void *to, hpcmArray_const_t from, size_t x, size_t y, size_t bytes,
                                hpcmMemcpyKind kind) {
  return forEachRectangle(from, x, y, bytes,
                          [&](size_t left, size_t top, size_t done, size_t width, size_t rows) {
                            return hpcmMemcpy2DFromArray(static_cast<char *>(to) + done, width,
                                                         from, left, top, width, rows, kind);
                          });
}

hpcmError_t hpcmGraphInstantiate(hpcmGraphExec_t *executable, hpcmGraph_t graph,
                                 unsigned long long flags) {
  return hpcmGraphInstantiateWithFlags(executable, graph, flags);
}

// No device since Kepler has had a choice of bank size.
hpcmError_t hpcmFuncSetSharedMemConfig(const void *kernel, hpcmSharedMemConfig) {
  return checked([&] { return kernel ? hpcmSuccess : hpcmErrorInvalidDeviceFunction; });
}

hpcmError_t hpcmDeviceGetSharedMemConfig(hpcmSharedMemConfig *banks) {
  return checked([&] {
    if (!banks)
      return hpcmErrorInvalidValue;
    *banks = hpcmSharedMemBankSizeFourByte;
    return hpcmSuccess;
  });
}

// The only flag concerns a cache setting of Maxwell GPUs.
hpcmError_t hpcmOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                   int blockSize,
                                                                   size_t sharedBytes, unsigned) {
  return hpcmOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, blockSize, sharedBytes);
}

// The first of the devices that meet the most of the wishes.
hpcmError_t hpcmChooseDevice(int *device, const hpcmDeviceProp *wanted) {
  return checked([&] {
    int count = 0, best = -1;
    hpcmError_t error = device && wanted ? hpcmGetDeviceCount(&count) : hpcmErrorInvalidValue;
    for (int candidate = 0; candidate < count && error == hpcmSuccess; ++candidate) {
      hpcmDeviceProp has;
      error = hpcmGetDeviceProperties(&has, candidate);
      const int met =
          int(std::pair(has.major, has.minor) >= std::pair(wanted->major, wanted->minor)) +
          int(has.totalGlobalMem >= wanted->totalGlobalMem) +
          int(has.multiProcessorCount >= wanted->multiProcessorCount);
      if (met > best) {
        best = met;
        *device = candidate;
      }
    }
    return error;
  });
}

hpcmError_t hpcmDeviceGetByPCIBusId(int *device, const char *text) {
  return checked([&] {
    const auto wanted = readBusId(text);
    int count = 0;
    hpcmError_t error = device && wanted ? hpcmGetDeviceCount(&count) : hpcmErrorInvalidValue;
    for (int candidate = 0; candidate < count && error == hpcmSuccess; ++candidate) {
      char id[32] = {};
      error = hpcmDeviceGetPCIBusId(id, sizeof id, candidate);
      if (error == hpcmSuccess && readBusId(id) == wanted) {
        *device = candidate;
        return hpcmSuccess;
      }
    }
    return error != hpcmSuccess ? error : hpcmErrorInvalidDevice;
  });
}
