// Binding a texture reference makes a texture object, and stores it in the device's copy of the
// reference.
#include "device/shared/texture_references.h"

#include "device/shared/allocations.h"
#include "device/shared/errors.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>

using namespace hpcm::device;
using hpcm::texels::DeviceSide;

namespace {

struct Binding {
  DeviceSide onDevice = {};
  // What the object was made from. Both are compared as bytes, so their padding is zeroed.
  hpcmResourceDesc resource = {};
  hpcmTextureDesc settings = {};
  bool bound = false;
};

struct Bindings {
  std::mutex mutex;
  std::map<std::pair<int, const hpcmTextureReference *>, Binding> byDeviceAndReference;
};

// Never destroyed, since programs unbind from the destructors of their own globals.
Bindings &bindings() {
  static Bindings &instance = *new Bindings;
  return instance;
}

template <class T>
void clear(T &description) {
  std::memset(&description, 0, sizeof description);
}

size_t bytesOf(const hpcmChannelFormatDesc &format) {
  return std::max(format.x + format.y + format.z + format.w, 8) / 8;
}

hpcmError_t bind(const hpcmTextureReference &reference, Binding &binding,
                 const hpcmResourceDesc &resource) {
  hpcmTextureDesc settings;
  clear(settings);
  settings.readMode = binding.onDevice.readMode;
  if (resource.resType != hpcmResourceTypeLinear) {
    std::ranges::copy(reference.addressMode, settings.addressMode);
    settings.filterMode = reference.filterMode;
    settings.normalizedCoords = reference.normalized;
  }
  // Programs bind before each launch. An array's handle may have been freed and given out again.
  // NOLINTBEGIN(bugprone-suspicious-memory-comparison)
  const bool unchanged = binding.onDevice.object && resource.resType != hpcmResourceTypeArray &&
                         std::memcmp(&resource, &binding.resource, sizeof resource) == 0 &&
                         std::memcmp(&settings, &binding.settings, sizeof settings) == 0;
  // NOLINTEND(bugprone-suspicious-memory-comparison)
  if (!unchanged) {
    hpcmTextureObject_t made = 0;
    if (const hpcmError_t error = hpcmCreateTextureObject(&made, &resource, &settings, nullptr))
      return error;
    // Kernels that were launched under the old binding must finish under it.
    hpcmError_t error = hpcmDeviceSynchronize();
    if (error == hpcmSuccess)
      error = backend::memcpyToSymbol(&reference, &made, sizeof made, 0, hpcmMemcpyHostToDevice);
    if (error == hpcmSuccess)
      std::swap(made, binding.onDevice.object);
    if (made)
      hpcmDestroyTextureObject(made);
    if (error != hpcmSuccess)
      return error;
    std::memmove(&binding.resource, &resource, sizeof resource);
    std::memcpy(&binding.settings, &settings, sizeof settings);
  }
  binding.bound = true;
  return hpcmSuccess;
}

// Calls act(binding) for the reference on the current device.
template <class Act>
hpcmError_t withBinding(const hpcmTextureReference *reference, Act act) {
  return checked([&] {
    int device = 0;
    if (const hpcmError_t error = reference ? backend::getDevice(&device) : hpcmErrorInvalidTexture)
      return error;
    const std::scoped_lock lock(bindings().mutex);
    auto &known = bindings().byDeviceAndReference;
    if (!known.contains({device, reference})) {
      Binding made;
      if (const hpcmError_t error = backend::memcpyFromSymbol(
              &made.onDevice, reference, sizeof made.onDevice, 0, hpcmMemcpyDeviceToHost))
        return error == hpcmErrorInvalidSymbol ? hpcmErrorInvalidTexture : error;
      made.onDevice.object = 0;
      known[{device, reference}] = made;
    }
    return act(known[{device, reference}]);
  });
}

// A texture starts at an aligned address. A caller that takes the offset adds it to its indices.
char *alignedStart(const void *pointer, size_t *offset) {
  int device = 0, alignment = 1;
  if (offset) {
    if (backend::getDevice(&device) == hpcmSuccess)
      backend::deviceGetAttribute(&alignment, hpcmDevAttrTextureAlignment, device);
    *offset = reinterpret_cast<std::uintptr_t>(pointer) % std::max(alignment, 1);
  }
  return static_cast<char *>(const_cast<void *>(pointer)) - (offset ? *offset : 0);
}

// Programs pass the default size, or one that is too large, and fetch only what exists.
size_t usableBytes(const void *pointer, size_t bytes, size_t texelBytes) {
  if (const std::optional<Allocation> known = findAllocation(pointer))
    return std::min<size_t>(bytes, static_cast<char *>(known->start) + known->bytes -
                                       static_cast<const char *>(pointer));
  constexpr size_t mostTexels = 1U << 27;
  return bytes == ~0U ? mostTexels * texelBytes : bytes;
}

} // namespace

void hpcm::device::forgetTextureBindings(int device) {
  const std::scoped_lock lock(bindings().mutex);
  std::erase_if(bindings().byDeviceAndReference,
                [&](const auto &entry) { return entry.first.first == device; });
}

void hpcm::texels::settingChanged(const void *setting) {
  const std::scoped_lock lock(bindings().mutex);
  for (auto &entry : bindings().byDeviceAndReference) {
    const hpcmTextureReference *reference = entry.first.second;
    int device = 0;
    if (entry.second.bound && setting >= reference && setting < reference + 1 &&
        backend::getDevice(&device) == hpcmSuccess && device == entry.first.first)
      checked([&] { return bind(*reference, entry.second, entry.second.resource); });
  }
}

hpcmError_t hpcmBindTexture(size_t *offset, const hpcmTextureReference *reference,
                            const void *pointer, const hpcmChannelFormatDesc *format,
                            size_t bytes) {
  return withBinding(reference, [&](Binding &binding) {
    hpcmResourceDesc resource;
    clear(resource);
    resource.resType = hpcmResourceTypeLinear;
    auto &linear = resource.res.linear;
    linear.desc = format ? *format : binding.onDevice.format;
    linear.devPtr = alignedStart(pointer, offset);
    linear.sizeInBytes = usableBytes(pointer, bytes, bytesOf(linear.desc)) + (offset ? *offset : 0);
    return bind(*reference, binding, resource);
  });
}

hpcmError_t hpcmBindTexture2D(size_t *offset, const hpcmTextureReference *reference,
                              const void *pointer, const hpcmChannelFormatDesc *format,
                              size_t width, size_t height, size_t pitch) {
  return withBinding(reference, [&](Binding &binding) {
    hpcmResourceDesc resource;
    clear(resource);
    resource.resType = hpcmResourceTypePitch2D;
    auto &plane = resource.res.pitch2D;
    plane.desc = format ? *format : binding.onDevice.format;
    plane.devPtr = alignedStart(pointer, offset);
    plane.width = width + (offset ? *offset / bytesOf(plane.desc) : 0);
    plane.height = height;
    plane.pitchInBytes = pitch;
    return bind(*reference, binding, resource);
  });
}

// The array has its own format.
hpcmError_t hpcmBindTextureToArray(const hpcmTextureReference *reference, hpcmArray_const_t array,
                                   const hpcmChannelFormatDesc *) {
  return withBinding(reference, [&](Binding &binding) {
    hpcmResourceDesc resource;
    clear(resource);
    resource.resType = hpcmResourceTypeArray;
    resource.res.array.array = const_cast<hpcmArray_t>(array);
    return bind(*reference, binding, resource);
  });
}

// The object stays until the next binding, since kernels may still be using it.
hpcmError_t hpcmUnbindTexture(const hpcmTextureReference *reference) {
  return withBinding(reference, [](Binding &binding) {
    binding.bound = false;
    return hpcmSuccess;
  });
}
