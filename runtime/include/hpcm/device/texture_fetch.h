// Fetches through texture references: each reads the texture object that binding stored.
#ifndef HPCM_DEVICE_TEXTURE_FETCH_H
#define HPCM_DEVICE_TEXTURE_FETCH_H

#ifndef HPCM_DEVICE_CUDA
#include <hpcm/portable/fetch.h>
#endif

// A reference that was never bound gives zeros.
#define HPCM_FETCH(name, Shape, parameters, ...)                                                   \
  template <class T, hpcmTextureReadMode Mode>                                                     \
  __device__ __forceinline__ typename hpcm::texels::Fetched<T, Mode>::Type name(                   \
      const hpcmTexture<T, hpcmTextureType##Shape, Mode> &reference, HPCM_LIST parameters) {       \
    typedef typename hpcm::texels::Fetched<T, Mode>::Type Result;                                  \
    const hpcmTextureObject_t object = reference.onDevice.object;                                  \
    return object ? name<Result>(object, __VA_ARGS__) : Result();                                  \
  }
HPCM_FETCH(tex1Dfetch, 1D, (int x), x)
HPCM_FETCH(tex1D, 1D, (float x), x)
HPCM_FETCH(tex2D, 2D, (float x, float y), x, y)
HPCM_FETCH(tex3D, 3D, (float x, float y, float z), x, y, z)
HPCM_FETCH(tex1DLayered, 1DLayered, (float x, int layer), x, layer)
HPCM_FETCH(tex2DLayered, 2DLayered, (float x, float y, int layer), x, y, layer)
#undef HPCM_FETCH

#endif
