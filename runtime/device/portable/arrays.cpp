// Arrays and three-dimensional copies, in terms of a back end's two-dimensional calls.
#include "device/portable/arrays.h"
#include "device/shared/errors.h"

#include <algorithm>
#include <climits>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace hpcm::device {
namespace {

struct Arrays {
  std::mutex mutex;
  std::map<hpcmArray_const_t, std::unique_ptr<hpcmArray>> alive;
};

// Never destroyed, since programs free arrays from the destructors of their own globals.
Arrays &arrays() {
  static Arrays &instance = *new Arrays;
  return instance;
}

size_t atLeastOne(size_t size) { return std::max<size_t>(size, 1); }

bool fits(size_t start, size_t count, size_t size) {
  return start <= size && count <= size - start;
}

char *placeIn(const hpcmPitchedPtr &memory, hpcmPos at, size_t plane) {
  return static_cast<char *>(memory.ptr) + ((at.z + plane) * memory.ysize + at.y) * memory.pitch +
         at.x;
}

// Replaces one side of a copy, whose extent is in bytes, with memory.
bool resolve(hpcmArray_t &handle, hpcmPitchedPtr &memory, hpcmPos &at, hpcmExtent extent) {
  if (!handle)
    return memory.ptr &&
           ((extent.depth <= 1 && at.z == 0) || fits(at.y, extent.height, memory.ysize));
  const hpcmArray *array = findArray(std::exchange(handle, nullptr));
  if (!array || memory.ptr || at.x > array->extent.width)
    return false;
  memory = array->memory;
  at.x *= texelBytes(array->format);
  return fits(at.x, extent.width, memory.xsize) && fits(at.y, extent.height, memory.ysize) &&
         fits(at.z, extent.depth, atLeastOne(array->extent.depth));
}

// With no stream, the copy is a blocking one.
hpcmError_t copy3D(const hpcmMemcpy3DParms *given, std::optional<hpcmStream_t> stream) {
  const std::optional<hpcmMemcpy3DParms> copy = given ? withoutArrays(*given) : std::nullopt;
  if (!copy)
    return hpcmErrorInvalidValue;
  auto [width, rows, planes] = copy->extent;
  profile::noteBytes(width * rows * planes);
  const hpcmPitchedPtr &to = copy->dstPtr, &from = copy->srcPtr;
  if (rows == to.ysize && rows == from.ysize)
    rows *= std::exchange(planes, 1);
  for (size_t plane = 0; plane < planes; ++plane) {
    char *target = placeIn(to, copy->dstPos, plane), *source = placeIn(from, copy->srcPos, plane);
    // A single row may come with no pitch.
    const size_t least = rows == 1 ? width : 0;
    const size_t toPitch = std::max(to.pitch, least), fromPitch = std::max(from.pitch, least);
    if (const hpcmError_t error =
            stream ? backend::memcpy2DAsync(target, toPitch, source, fromPitch, width, rows,
                                            copy->kind, *stream)
                   : backend::memcpy2D(target, toPitch, source, fromPitch, width, rows, copy->kind))
      return error;
  }
  return hpcmSuccess;
}

hpcmError_t fill3D(hpcmPitchedPtr to, int value, hpcmExtent extent,
                   std::optional<hpcmStream_t> stream) {
  if (extent.depth > 1 && extent.height > to.ysize)
    return hpcmErrorInvalidValue;
  profile::noteBytes(extent.width * extent.height * extent.depth);
  for (size_t plane = 0; plane < extent.depth; ++plane) {
    char *start = placeIn(to, {}, plane);
    if (const hpcmError_t error =
            stream ? backend::memset2DAsync(start, to.pitch, value, extent.width, extent.height,
                                            *stream)
                   : backend::memset2D(start, to.pitch, value, extent.width, extent.height))
      return error;
  }
  return hpcmSuccess;
}

// A rectangle of an array, whose x and width count bytes. Its start is null if it is out of range.
struct Rectangle {
  char *start = nullptr;
  size_t pitch = 0;

  Rectangle(hpcmArray_const_t handle, size_t x, size_t y, size_t width, size_t height) {
    const hpcmArray *array = findArray(handle);
    if (array && fits(x, width, array->memory.xsize) && fits(y, height, array->memory.ysize)) {
      start = placeIn(array->memory, {x, y, 0}, 0);
      pitch = array->memory.pitch;
    }
  }
};

hpcmError_t invalid() {
  return checked([] { return hpcmErrorInvalidValue; });
}

} // namespace

const hpcmArray *findArray(hpcmArray_const_t array) {
  const std::scoped_lock lock(arrays().mutex);
  return arrays().alive.contains(array) ? array : nullptr;
}

size_t texelBytes(const hpcmChannelFormatDesc &format) {
  const int bits = format.x;
  const bool validBits =
      bits == 32 || bits == 16 || (bits == 8 && format.f != hpcmChannelFormatKindFloat);
  const bool validChannels = (format.y == 0 || format.y == bits) && format.z == format.w &&
                             (format.z == 0 || format.z == format.y);
  return validBits && validChannels && unsigned(format.f) < hpcmChannelFormatKindNone
             ? (bits + format.y + format.z + format.w) / 8
             : 0;
}

std::optional<hpcmMemcpy3DParms> withoutArrays(hpcmMemcpy3DParms copy) {
  const hpcmArray *from = findArray(copy.srcArray), *to = findArray(copy.dstArray);
  if (from && to && texelBytes(from->format) != texelBytes(to->format))
    return std::nullopt;
  if (const hpcmArray *array = from ? from : to)
    if (__builtin_mul_overflow(copy.extent.width, texelBytes(array->format), &copy.extent.width))
      return std::nullopt;
  if (resolve(copy.srcArray, copy.srcPtr, copy.srcPos, copy.extent) &&
      resolve(copy.dstArray, copy.dstPtr, copy.dstPos, copy.extent))
    return copy;
  return std::nullopt;
}

} // namespace hpcm::device

using namespace hpcm::device;

hpcmError_t hpcmMemcpy3D(const hpcmMemcpy3DParms *copy) {
  return checked([&] { return copy3D(copy, std::nullopt); });
}

hpcmError_t hpcmMemcpy3DAsync(const hpcmMemcpy3DParms *copy, hpcmStream_t stream) {
  return checked([&] { return copy3D(copy, stream); });
}

hpcmError_t hpcmMemset3D(hpcmPitchedPtr to, int value, hpcmExtent extent) {
  return checked([&] { return fill3D(to, value, extent, std::nullopt); });
}

hpcmError_t hpcmMemset3DAsync(hpcmPitchedPtr to, int value, hpcmExtent extent,
                              hpcmStream_t stream) {
  return checked([&] { return fill3D(to, value, extent, stream); });
}

hpcmError_t hpcmMalloc3DArray(hpcmArray_t *array, const hpcmChannelFormatDesc *format,
                              hpcmExtent extent, unsigned flags) {
  return checked([&] {
    const bool layered = (flags & hpcmArrayLayered) != 0;
    if (!array || !format || flags > (hpcmArrayLayered | hpcmArraySurfaceLoadStore) ||
        extent.width == 0 || (layered ? extent.depth == 0 : extent.depth && !extent.height) ||
        std::max({extent.width, extent.height, extent.depth}) > INT_MAX / 16)
      return hpcmErrorInvalidValue;
    if (texelBytes(*format) == 0)
      return hpcmErrorInvalidChannelDescriptor;
    auto made = std::make_unique<hpcmArray>(hpcmArray{{}, *format, extent, flags});
    const hpcmExtent bytes = {extent.width * texelBytes(*format), atLeastOne(extent.height),
                              atLeastOne(extent.depth)};
    if (const hpcmError_t error = hpcmMalloc3D(&made->memory, bytes))
      return error;
    *array = made.get();
    const std::scoped_lock lock(arrays().mutex);
    arrays().alive[*array] = std::move(made);
    return hpcmSuccess;
  });
}

hpcmError_t hpcmMallocArray(hpcmArray_t *array, const hpcmChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
  return hpcmMalloc3DArray(array, format, {width, height, 0}, flags);
}

hpcmError_t hpcmFreeArray(hpcmArray_t array) {
  return checked([&] {
    std::unique_lock lock(arrays().mutex);
    const auto taken = arrays().alive.extract(array);
    lock.unlock();
    if (taken.empty())
      return array ? hpcmErrorInvalidValue : hpcmSuccess;
    return hpcmFree(array->memory.ptr);
  });
}

hpcmError_t hpcmArrayGetInfo(hpcmChannelFormatDesc *format, hpcmExtent *extent, unsigned *flags,
                             hpcmArray_t array) {
  return checked([&] {
    if (!findArray(array))
      return hpcmErrorInvalidResourceHandle;
    if (format)
      *format = array->format;
    if (extent)
      *extent = array->extent;
    if (flags)
      *flags = array->flags;
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGetChannelDesc(hpcmChannelFormatDesc *format, hpcmArray_const_t array) {
  return format ? hpcmArrayGetInfo(format, nullptr, nullptr, const_cast<hpcmArray_t>(array))
                : invalid();
}

hpcmError_t hpcmMemcpy2DToArray(hpcmArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                size_t width, size_t height, hpcmMemcpyKind kind) {
  const Rectangle part(to, x, y, width, height);
  return part.start ? hpcmMemcpy2D(part.start, part.pitch, from, pitch, width, height, kind)
                    : invalid();
}

hpcmError_t hpcmMemcpy2DToArrayAsync(hpcmArray_t to, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t width, size_t height, hpcmMemcpyKind kind,
                                     hpcmStream_t stream) {
  const Rectangle part(to, x, y, width, height);
  return part.start
             ? hpcmMemcpy2DAsync(part.start, part.pitch, from, pitch, width, height, kind, stream)
             : invalid();
}

hpcmError_t hpcmMemcpy2DFromArray(void *to, size_t pitch, hpcmArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, hpcmMemcpyKind kind) {
  const Rectangle part(from, x, y, width, height);
  return part.start ? hpcmMemcpy2D(to, pitch, part.start, part.pitch, width, height, kind)
                    : invalid();
}

hpcmError_t hpcmMemcpy2DFromArrayAsync(void *to, size_t pitch, hpcmArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, hpcmMemcpyKind kind,
                                       hpcmStream_t stream) {
  const Rectangle part(from, x, y, width, height);
  return part.start
             ? hpcmMemcpy2DAsync(to, pitch, part.start, part.pitch, width, height, kind, stream)
             : invalid();
}

hpcmError_t hpcmMemcpy2DArrayToArray(hpcmArray_t to, size_t toX, size_t toY, hpcmArray_const_t from,
                                     size_t fromX, size_t fromY, size_t width, size_t height,
                                     hpcmMemcpyKind kind) {
  const Rectangle part(from, fromX, fromY, width, height);
  return part.start ? hpcmMemcpy2DToArray(to, toX, toY, part.start, part.pitch, width, height, kind)
                    : invalid();
}
