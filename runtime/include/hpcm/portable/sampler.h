// What a texture or surface object points to on the devices that sample in software.
#ifndef HPCM_PORTABLE_SAMPLER_H
#define HPCM_PORTABLE_SAMPLER_H

namespace hpcm {
namespace texels {

struct Sampler {
  char *data;
  size_t pitch;
  // In texels, and at least 1 but for an empty linear texture. Layers count as depth.
  int width, height, depth;
  int channels, channelBytes;
  hpcmChannelFormatKind kind;
  hpcmTextureAddressMode modeX, modeY, modeZ;
  bool interpolates, normalizedCoordinates, normalizedValues;
  // The bits of each channel outside a texture with hpcmAddressModeBorder.
  unsigned border[4];
};

} // namespace texels
} // namespace hpcm

#endif
