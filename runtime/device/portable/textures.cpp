// Texture and surface objects without a CUDA toolkit. An object is the address of a Sampler in
// device memory, which hpcm/portable/fetch.h reads.
#include "device/portable/arrays.h"
#include "device/shared/errors.h"

#include <hpcm/portable/sampler.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstring>

using namespace hpcm::device;
using hpcm::texels::Sampler;

namespace {

hpcmError_t setMemory(Sampler &sampler, void *data, const hpcmChannelFormatDesc &format,
                      size_t pitch, hpcmExtent extent) {
  const size_t bytes = texelBytes(format);
  if (bytes == 0)
    return hpcmErrorInvalidChannelDescriptor;
  if (!data || reinterpret_cast<std::uintptr_t>(data) % bytes != 0 || pitch % bytes != 0 ||
      std::max({extent.width, extent.height, extent.depth}) > INT_MAX ||
      extent.width * bytes > pitch)
    return hpcmErrorInvalidValue;
  sampler.data = static_cast<char *>(data);
  sampler.pitch = pitch;
  sampler.width = int(extent.width);
  sampler.height = std::max(int(extent.height), 1);
  sampler.depth = std::max(int(extent.depth), 1);
  sampler.channelBytes = format.x / 8;
  sampler.channels = int(bytes) / sampler.channelBytes;
  sampler.kind = format.f;
  return hpcmSuccess;
}

hpcmError_t setResource(Sampler &sampler, const hpcmResourceDesc &resource) {
  switch (resource.resType) {
  case hpcmResourceTypeArray:
    if (const hpcmArray *array = findArray(resource.res.array.array))
      return setMemory(sampler, array->memory.ptr, array->format, array->memory.pitch,
                       array->extent);
    return hpcmErrorInvalidResourceHandle;
  case hpcmResourceTypeLinear: {
    const auto &[data, format, size] = resource.res.linear;
    const size_t bytes = std::max<size_t>(texelBytes(format), 1), count = size / bytes;
    return setMemory(sampler, data, format, count * bytes, {count, 1, 1});
  }
  case hpcmResourceTypePitch2D: {
    const auto &[data, format, width, height, pitch] = resource.res.pitch2D;
    return width == 0 || height == 0 ? hpcmErrorInvalidValue
                                     : setMemory(sampler, data, format, pitch, {width, height, 1});
  }
  }
  return hpcmErrorInvalidValue;
}

hpcmError_t setReading(Sampler &sampler, const hpcmTextureDesc &settings, bool isLinearMemory) {
  if (settings.sRGB)
    return hpcmErrorNotSupported;
  const bool holdsFloats = sampler.kind == hpcmChannelFormatKindFloat;
  sampler.normalizedValues = settings.readMode == hpcmReadModeNormalizedFloat && !holdsFloats;
  if (sampler.normalizedValues && sampler.channelBytes == 4)
    return hpcmErrorInvalidNormSetting;
  // Linear memory is only ever indexed.
  if (isLinearMemory)
    return hpcmSuccess;
  sampler.interpolates = settings.filterMode == hpcmFilterModeLinear;
  if (sampler.interpolates && !holdsFloats && !sampler.normalizedValues)
    return hpcmErrorInvalidFilterSetting;
  sampler.normalizedCoordinates = settings.normalizedCoords != 0;
  // Only normalized coordinates can wrap or be mirrored.
  auto modeOf = [&](int dimension) {
    const hpcmTextureAddressMode mode = settings.addressMode[dimension];
    return sampler.normalizedCoordinates || mode == hpcmAddressModeBorder ? mode
                                                                          : hpcmAddressModeClamp;
  };
  sampler.modeX = modeOf(0);
  sampler.modeY = modeOf(1);
  sampler.modeZ = modeOf(2);
  std::memcpy(sampler.border, settings.borderColor, sizeof sampler.border);
  return hpcmSuccess;
}

hpcmError_t publish(unsigned long long *object, const Sampler &sampler) {
  void *place = nullptr;
  if (const hpcmError_t error = hpcmMalloc(&place, sizeof sampler))
    return error;
  const hpcmError_t error = hpcmMemcpy(place, &sampler, sizeof sampler, hpcmMemcpyHostToDevice);
  if (error == hpcmSuccess)
    *object = reinterpret_cast<std::uintptr_t>(place);
  else
    hpcmFree(place);
  return error;
}

} // namespace

hpcmError_t hpcmCreateTextureObject(hpcmTextureObject_t *object, const hpcmResourceDesc *resource,
                                    const hpcmTextureDesc *settings,
                                    const hpcmResourceViewDesc *view) {
  return checked([&] {
    if (!object || !resource || !settings)
      return hpcmErrorInvalidValue;
    Sampler sampler = {};
    hpcmError_t error = view ? hpcmErrorNotSupported : setResource(sampler, *resource);
    if (error == hpcmSuccess)
      error = setReading(sampler, *settings, resource->resType == hpcmResourceTypeLinear);
    return error != hpcmSuccess ? error : publish(object, sampler);
  });
}

hpcmError_t hpcmCreateSurfaceObject(hpcmSurfaceObject_t *object, const hpcmResourceDesc *resource) {
  return checked([&] {
    if (!object || !resource || resource->resType != hpcmResourceTypeArray)
      return hpcmErrorInvalidValue;
    Sampler sampler = {};
    const hpcmError_t error = setResource(sampler, *resource);
    return error != hpcmSuccess ? error : publish(object, sampler);
  });
}

hpcmError_t hpcmDestroyTextureObject(hpcmTextureObject_t object) {
  return hpcmFree(reinterpret_cast<void *>(object));
}

hpcmError_t hpcmDestroySurfaceObject(hpcmSurfaceObject_t object) {
  return hpcmDestroyTextureObject(object);
}
