// Fetches from texture objects, and surface accesses, by the rules of the CUDA programming guide's
// "Texture Fetching". They run on the cpu and hip devices. A fetch may be inlined in a vectorized
// loop, so it keeps no local in memory.
#ifndef HPCM_PORTABLE_FETCH_H
#define HPCM_PORTABLE_FETCH_H

#include <hpcm/portable/sampler.h>

namespace hpcm {
namespace texels {

template <class To, class From>
__device__ inline To sameBits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

__device__ inline float fromHalf(unsigned half) {
  const unsigned sign = (half & 0x8000) << 16, rest = (half & 0x7fff) << 13;
  const unsigned size = (half & 0x7c00) == 0x7c00
                            ? rest | 0x7f800000
                            : sameBits<unsigned>(sameBits<float>(rest) * 5.192296858534828e33f);
  return sameBits<float>(sign | size);
}

__device__ inline char *rowOf(const Sampler &from, int y, int z) {
  return from.data + (size_t(z) * from.height + y) * from.pitch;
}

// One channel in 32 bits: those of a float if the format or the read mode says so. A negative
// coordinate is in the border.
__device__ inline unsigned channelAt(const Sampler &from, int channel, int x, int y, int z) {
  if (channel >= from.channels)
    return 0;
  if ((x | y | z) < 0)
    return from.border[channel];
  const char *at = rowOf(from, y, z) + (size_t(x) * from.channels + channel) * from.channelBytes;
  if (from.channelBytes == 4)
    return *(const unsigned *)at;
  const bool isByte = from.channelBytes == 1, isSigned = from.kind == hpcmChannelFormatKindSigned;
  const int value = isByte     ? (isSigned ? *(const signed char *)at : *(const unsigned char *)at)
                    : isSigned ? *(const short *)at
                               : *(const unsigned short *)at;
  if (from.kind == hpcmChannelFormatKindFloat)
    return sameBits<unsigned>(fromHalf(value));
  if (!from.normalizedValues)
    return value;
  const float scaled = float(value) / float((isByte ? 0xff : 0xffff) >> int(isSigned));
  return sameBits<unsigned>(scaled < -1.0f ? -1.0f : scaled);
}

__device__ inline int addressed(int index, int size, hpcmTextureAddressMode mode) {
  if (unsigned(index) < unsigned(size))
    return index;
  if (mode == hpcmAddressModeBorder)
    return -1;
  if (mode == hpcmAddressModeClamp)
    return index < 0 ? 0 : size - 1;
  const int period = mode == hpcmAddressModeWrap ? size : 2 * size;
  const int within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

// The texels on either side of a coordinate, and the weight of the second.
struct Span {
  int first, second;
  float weight;
};

__device__ inline Span spanOf(const Sampler &from, float at, int size,
                              hpcmTextureAddressMode mode) {
  at = (from.normalizedCoordinates ? at * float(size) : at) - (from.interpolates ? 0.5f : 0.0f);
  // This also keeps a NaN from the conversion.
  at = at > -1e9f ? (at < 1e9f ? at : 1e9f) : -1e9f;
  const int below = int(at) - int(at < float(int(at))), first = addressed(below, size, mode);
  if (!from.interpolates)
    return {first, first, 0.0f};
  // CUDA's weights have 8 fractional bits.
  const float weight = __builtin_floorf((at - float(below)) * 256.0f + 0.5f) / 256.0f;
  return {first, addressed(below + 1, size, mode), weight};
}

__device__ inline Span spanX(const Sampler &from, float x) {
  return spanOf(from, x, from.width, from.modeX);
}
__device__ inline Span spanY(const Sampler &from, float y) {
  return spanOf(from, y, from.height, from.modeY);
}
__device__ inline Span spanZ(const Sampler &from, float z) {
  return spanOf(from, z, from.depth, from.modeZ);
}
__device__ inline Span exactly(int index) { return {index, index, 0.0f}; }
__device__ inline Span layerOf(const Sampler &from, int layer) {
  return exactly(addressed(layer, from.depth, hpcmAddressModeClamp));
}

__device__ inline unsigned sampleChannel(const Sampler &from, int channel, Span x, Span y, Span z) {
  if (!from.interpolates)
    return channelAt(from, channel, x.first, y.first, z.first);
  float sum = 0.0f;
  for (int corner = 0; corner < 8; ++corner) {
    const bool right = corner & 1, down = corner & 2, back = corner & 4;
    const float weight = (right ? x.weight : 1.0f - x.weight) *
                         (down ? y.weight : 1.0f - y.weight) * (back ? z.weight : 1.0f - z.weight);
    if (weight != 0.0f)
      sum +=
          weight * sameBits<float>(channelAt(from, channel, right ? x.second : x.first,
                                             down ? y.second : y.first, back ? z.second : z.first));
  }
  return sameBits<unsigned>(sum);
}

template <class Channel>
__device__ inline Channel narrowed(unsigned bits) {
  return Channel(bits);
}
template <>
__device__ inline float narrowed<float>(unsigned bits) {
  return sameBits<float>(bits);
}

template <int Count>
struct Channels {};

#define HPCM_CHANNEL(index)                                                                        \
  narrowed<typename Traits<T>::Channel>(sampleChannel(from, index, x, y, z))
template <class T>
__device__ inline T gather(const Sampler &from, Span x, Span y, Span z, Channels<1>) {
  return T{HPCM_CHANNEL(0)};
}
template <class T>
__device__ inline T gather(const Sampler &from, Span x, Span y, Span z, Channels<2>) {
  return T{HPCM_CHANNEL(0), HPCM_CHANNEL(1)};
}
template <class T>
__device__ inline T gather(const Sampler &from, Span x, Span y, Span z, Channels<4>) {
  return T{HPCM_CHANNEL(0), HPCM_CHANNEL(1), HPCM_CHANNEL(2), HPCM_CHANNEL(3)};
}
#undef HPCM_CHANNEL

template <class T>
__device__ inline bool holds(const Sampler &from) {
  return from.channels == Traits<T>::channels && from.channelBytes * 8 == Traits<T>::bits;
}

template <class T>
__device__ inline T sample(const Sampler &from, Span x, Span y, Span z) {
  if (holds<T>(from) && !from.interpolates && (x.first | y.first | z.first) >= 0)
    return ((const T *)rowOf(from, y.first, z.first))[x.first];
  return gather<T>(from, x, y, z, Channels<Traits<T>::channels>());
}

__device__ inline const Sampler &samplerOf(unsigned long long object) {
  return *(const Sampler *)object;
}

// For a linear texture that is known to hold T.
template <class T>
__device__ inline T element(const Sampler &from, int x) {
  return unsigned(x) < unsigned(from.width) ? ((const T *)from.data)[x] : T();
}

// Null outside the surface, if the mode is to ignore such an access. x counts bytes.
template <class T>
__device__ inline T *placeOn(const Sampler &on, int x, int y, int z, hpcmSurfaceBoundaryMode mode) {
  const hpcmTextureAddressMode outside =
      mode == hpcmBoundaryModeClamp ? hpcmAddressModeClamp : hpcmAddressModeBorder;
  const int size = sizeof(T), count = on.width * on.channels * on.channelBytes / size;
  x = addressed(x < 0 ? -1 : x / size, count, outside);
  y = addressed(y, on.height, outside);
  z = addressed(z, on.depth, outside);
  if ((x | y | z) >= 0)
    return (T *)rowOf(on, y, z) + x;
  if (mode == hpcmBoundaryModeTrap)
    __trap();
  return nullptr;
}

} // namespace texels
} // namespace hpcm

template <class T>
__device__ inline T tex1Dfetch(hpcmTextureObject_t object, int x) {
  using namespace hpcm::texels;
  const Sampler &from = samplerOf(object);
  if (holds<T>(from) || unsigned(x) >= unsigned(from.width))
    return element<T>(from, x);
  return sample<T>(from, exactly(x), exactly(0), exactly(0));
}

// Each access gives its value as the result, or through a first parameter.
#define HPCM_FETCH(name, parameters, arguments, ...)                                               \
  template <class T>                                                                               \
  __device__ inline T name(hpcmTextureObject_t object, HPCM_LIST parameters) {                     \
    using namespace hpcm::texels;                                                                  \
    const Sampler &from = samplerOf(object);                                                       \
    return sample<T>(from, __VA_ARGS__);                                                           \
  }                                                                                                \
  HPCM_FETCH_INTO(name, parameters, arguments)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HPCM_FETCH_INTO(name, parameters, arguments)                                               \
  template <class T>                                                                               \
  __device__ inline void name(T *value, hpcmTextureObject_t object, HPCM_LIST parameters) {        \
    *value = name<T>(object, HPCM_LIST arguments);                                                 \
  }
#define HPCM_SURFACE(shape, parameters, arguments, ...)                                            \
  template <class T>                                                                               \
  __device__ inline T surf##shape##read(hpcmSurfaceObject_t object, HPCM_LIST parameters,          \
                                        hpcmSurfaceBoundaryMode mode = hpcmBoundaryModeTrap) {     \
    const T *place = hpcm::texels::placeOn<T>(hpcm::texels::samplerOf(object), __VA_ARGS__, mode); \
    return place ? *place : T();                                                                   \
  }                                                                                                \
  template <class T>                                                                               \
  __device__ inline void surf##shape##read(T *value, hpcmSurfaceObject_t object,                   \
                                           HPCM_LIST parameters,                                   \
                                           hpcmSurfaceBoundaryMode mode = hpcmBoundaryModeTrap) {  \
    *value = surf##shape##read<T>(object, HPCM_LIST arguments, mode);                              \
  }                                                                                                \
  template <class T>                                                                               \
  __device__ inline void surf##shape##write(T value, hpcmSurfaceObject_t object,                   \
                                            HPCM_LIST parameters,                                  \
                                            hpcmSurfaceBoundaryMode mode = hpcmBoundaryModeTrap) { \
    if (T *place = hpcm::texels::placeOn<T>(hpcm::texels::samplerOf(object), __VA_ARGS__, mode))   \
      *place = value;                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

HPCM_FETCH_INTO(tex1Dfetch, (int x), (x))
HPCM_FETCH(tex1D, (float x), (x), spanX(from, x), exactly(0), exactly(0))
HPCM_FETCH(tex2D, (float x, float y), (x, y), spanX(from, x), spanY(from, y), exactly(0))
HPCM_FETCH(tex3D, (float x, float y, float z), (x, y, z), spanX(from, x), spanY(from, y),
           spanZ(from, z))
HPCM_FETCH(tex1DLayered, (float x, int layer), (x, layer), spanX(from, x), exactly(0),
           layerOf(from, layer))
HPCM_FETCH(tex2DLayered, (float x, float y, int layer), (x, y, layer), spanX(from, x),
           spanY(from, y), layerOf(from, layer))
HPCM_SURFACE(1D, (int x), (x), x, 0, 0)
HPCM_SURFACE(2D, (int x, int y), (x, y), x, y, 0)
HPCM_SURFACE(3D, (int x, int y, int z), (x, y, z), x, y, z)
HPCM_SURFACE(2DLayered, (int x, int y, int layer), (x, y, layer), x, y, layer)

#undef HPCM_FETCH
#undef HPCM_FETCH_INTO
#undef HPCM_SURFACE

#endif
