// The texture limits that the devices without a CUDA toolkit report: those of CUDA's devices.
#pragma once

#include <hpcm/cuda.h>

#include <optional>

namespace hpcm::device {

inline std::optional<int> textureLimit(hpcmDeviceAttr attribute) {
  switch (attribute) {
  case hpcmDevAttrMaxTexture1DLinearWidth:
    return 1 << 28;
  case hpcmDevAttrMaxTexture2DLinearPitch:
    return (1 << 21) - 32;
  case hpcmDevAttrMaxTexture1DWidth:
  case hpcmDevAttrMaxTexture2DWidth:
  case hpcmDevAttrMaxTexture2DLinearWidth:
    return 1 << 17;
  case hpcmDevAttrMaxTexture2DHeight:
  case hpcmDevAttrMaxTexture2DLinearHeight:
    return 1 << 16;
  case hpcmDevAttrMaxTexture1DLayeredWidth:
  case hpcmDevAttrMaxTexture2DLayeredWidth:
  case hpcmDevAttrMaxTexture2DLayeredHeight:
    return 1 << 15;
  case hpcmDevAttrMaxTexture3DWidth:
  case hpcmDevAttrMaxTexture3DHeight:
  case hpcmDevAttrMaxTexture3DDepth:
    return 1 << 14;
  case hpcmDevAttrMaxTexture1DLayeredLayers:
  case hpcmDevAttrMaxTexture2DLayeredLayers:
    return 2048;
  case hpcmDevAttrTextureAlignment:
  case hpcmDevAttrSurfaceAlignment:
    return 256;
  case hpcmDevAttrTexturePitchAlignment:
    return 32;
  default:
    return std::nullopt;
  }
}

} // namespace hpcm::device
