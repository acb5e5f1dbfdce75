// The types that a texture can hold.
#ifndef HPCM_DEVICE_TEXEL_H
#define HPCM_DEVICE_TEXEL_H

namespace hpcm {
namespace texels {

// As in CUDA, any other type has a format that no call accepts.
template <class T>
struct Traits {
  static constexpr int channels = 0, bits = 0;
  static constexpr hpcmChannelFormatKind kind = hpcmChannelFormatKindNone;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HPCM_TEXEL(T, Scalar, Floats, count, Kind)                                                 \
  template <>                                                                                      \
  struct Traits<T> {                                                                               \
    typedef Scalar Channel;                                                                        \
    typedef Floats Normalized;                                                                     \
    static constexpr int channels = count, bits = 8 * sizeof(Scalar);                              \
    static constexpr hpcmChannelFormatKind kind = hpcmChannelFormatKind##Kind;                     \
  };
#define HPCM_TEXELS(name, Scalar, Kind)                                                            \
  HPCM_TEXEL(Scalar, Scalar, float, 1, Kind)                                                       \
  HPCM_TEXEL(name##1, Scalar, float1, 1, Kind)                                                     \
  HPCM_TEXEL(name##2, Scalar, float2, 2, Kind)                                                     \
  HPCM_TEXEL(name##4, Scalar, float4, 4, Kind)
// NOLINTEND(bugprone-macro-parentheses)
#ifdef __CHAR_UNSIGNED__
HPCM_TEXEL(char, char, float, 1, Unsigned)
#else
HPCM_TEXEL(char, char, float, 1, Signed)
#endif
HPCM_TEXELS(char, signed char, Signed)
HPCM_TEXELS(uchar, unsigned char, Unsigned)
HPCM_TEXELS(short, short, Signed)
HPCM_TEXELS(ushort, unsigned short, Unsigned)
HPCM_TEXELS(int, int, Signed)
HPCM_TEXELS(uint, unsigned int, Unsigned)
HPCM_TEXELS(float, float, Float)
#undef HPCM_TEXELS
#undef HPCM_TEXEL

template <class T, class Of = Traits<T>>
constexpr hpcmChannelFormatDesc formatOf() {
  return {Of::bits, Of::channels > 1 ? Of::bits : 0, Of::channels > 2 ? Of::bits : 0,
          Of::channels > 2 ? Of::bits : 0, Of::kind};
}

// What a fetch gives.
template <class T, hpcmTextureReadMode Mode>
struct Fetched {
  typedef T Type;
};
template <class T>
struct Fetched<T, hpcmReadModeNormalizedFloat> {
  typedef typename Traits<T>::Normalized Type;
};

} // namespace texels
} // namespace hpcm

#ifndef HPCM_DEVICE_CUDA
template <class T>
hpcmChannelFormatDesc hpcmCreateChannelDesc() {
  return hpcm::texels::formatOf<T>();
}
#endif

#endif
