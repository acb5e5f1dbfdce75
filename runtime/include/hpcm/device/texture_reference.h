// Texture references, which CUDA 12 removed. `texture<T> t` is migrated to
// `static __constant__ hpcmTexture<T> t`, a variable in which binding stores a texture object.
#ifndef HPCM_DEVICE_TEXTURE_REFERENCE_H
#define HPCM_DEVICE_TEXTURE_REFERENCE_H

#include <hpcm/device/texel.h>

namespace hpcm {
namespace texels {

// Binds the reference that holds this setting again, if it is bound.
HPCM_EXPORT void settingChanged(const void *setting);

// The host's copy of a device variable may start as zeros, so zero stands for the default.
template <class T, int Default = 0>
class Setting {
public:
  constexpr Setting() = default;
  Setting(const Setting &) = default;

  Setting &operator=(T value) {
    difference = int(value) ^ Default;
    settingChanged(this);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it holds only a number.
  Setting &operator=(const Setting &other) {
    *this = T(other);
    return *this;
  }
  operator T() const { return T(difference ^ Default); }

private:
  int difference = 0;
};

// What only the device's copy of a reference is sure to hold.
struct DeviceSide {
  hpcmTextureObject_t object;
  hpcmChannelFormatDesc format;
  hpcmTextureReadMode readMode;
};

} // namespace texels
} // namespace hpcm

struct hpcmTextureReference {
  hpcm::texels::DeviceSide onDevice;
  hpcm::texels::Setting<int> normalized;
  hpcm::texels::Setting<hpcmTextureFilterMode> filterMode;
  hpcm::texels::Setting<hpcmTextureAddressMode, hpcmAddressModeClamp> addressMode[3];
};

template <class T, int Shape = hpcmTextureType1D,
          hpcmTextureReadMode Mode = hpcmReadModeElementType>
struct hpcmTexture : hpcmTextureReference {
  constexpr hpcmTexture()
      : hpcmTextureReference{{0, hpcm::texels::formatOf<T>(), Mode}, {}, {}, {}} {}

  // Static for the same reason that a setting starts as zero.
  static hpcmChannelFormatDesc channelDesc;
};

template <class T, int Shape, hpcmTextureReadMode Mode>
hpcmChannelFormatDesc hpcmTexture<T, Shape, Mode>::channelDesc = hpcm::texels::formatOf<T>();

// A null format stands for that of the reference's type.
// clang-format off
HPCM_OVERLOAD(hpcmBindTexture,
              (size_t *offset, const T &reference, const void *pointer,
               size_t bytes = ~0U, decltype(T::normalized) * = nullptr),
              (hpcmBindTexture)(offset, &reference, pointer, nullptr, bytes))
HPCM_OVERLOAD(hpcmBindTexture,
              (size_t *offset, const T &reference, const void *pointer,
               const hpcmChannelFormatDesc &format, size_t bytes = ~0U),
              (hpcmBindTexture)(offset, &reference, pointer, &format, bytes))
HPCM_OVERLOAD(hpcmBindTexture2D,
              (size_t *offset, const T &reference, const void *pointer,
               size_t width, size_t height, size_t pitch),
              (hpcmBindTexture2D)(offset, &reference, pointer, nullptr, width, height, pitch))
HPCM_OVERLOAD(hpcmBindTexture2D,
              (size_t *offset, const T &reference, const void *pointer,
               const hpcmChannelFormatDesc &format, size_t width, size_t height, size_t pitch),
              (hpcmBindTexture2D)(offset, &reference, pointer, &format, width, height, pitch))
HPCM_OVERLOAD(hpcmBindTextureToArray, (const T &reference, hpcmArray_const_t array),
              (hpcmBindTextureToArray)(&reference, array, nullptr))
HPCM_OVERLOAD(hpcmBindTextureToArray,
              (const T &reference, hpcmArray_const_t array,
               const hpcmChannelFormatDesc &format),
              (hpcmBindTextureToArray)(&reference, array, &format))
HPCM_OVERLOAD(hpcmUnbindTexture, (const T &reference, decltype(T::normalized) * = nullptr),
              (hpcmUnbindTexture)(&reference))
// clang-format on

#endif
