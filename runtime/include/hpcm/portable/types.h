/* The types of arrays, textures, graphs and pools on the devices that have no CUDA toolkit. */
#ifndef HPCM_PORTABLE_TYPES_H
#define HPCM_PORTABLE_TYPES_H

#include <hpcm/generated/cuda_array_types.h>
#include <hpcm/generated/cuda_graph_types.h>
#include <hpcm/generated/cuda_tuning_types.h>

typedef struct hpcmArray hpcmArray;
typedef struct hpcmResourceViewDesc hpcmResourceViewDesc;

typedef struct hpcmExtent {
  size_t width, height, depth;
} hpcmExtent;

typedef struct hpcmPos {
  size_t x, y, z;
} hpcmPos;

typedef struct hpcmPitchedPtr {
  void *ptr;
  size_t pitch, xsize, ysize;
} hpcmPitchedPtr;

typedef struct hpcmMemcpy3DParms {
  hpcmArray_t srcArray;
  hpcmPos srcPos;
  hpcmPitchedPtr srcPtr;
  hpcmArray_t dstArray;
  hpcmPos dstPos;
  hpcmPitchedPtr dstPtr;
  hpcmExtent extent;
  enum hpcmMemcpyKind kind;
} hpcmMemcpy3DParms;

typedef struct hpcmChannelFormatDesc {
  int x, y, z, w;
  enum hpcmChannelFormatKind f;
} hpcmChannelFormatDesc;

typedef struct hpcmResourceDesc {
  enum hpcmResourceType resType;
  union {
    struct {
      hpcmArray_t array;
    } array;
    struct {
      void *devPtr;
      hpcmChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void *devPtr;
      hpcmChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
} hpcmResourceDesc;

typedef struct hpcmTextureDesc {
  enum hpcmTextureAddressMode addressMode[3];
  enum hpcmTextureFilterMode filterMode;
  enum hpcmTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned int maxAnisotropy;
  enum hpcmTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization, seamlessCubemap;
} hpcmTextureDesc;

typedef struct hpcmKernelNodeParams {
  void *func;
  dim3 gridDim, blockDim;
  unsigned int sharedMemBytes;
  void **kernelParams, **extra;
} hpcmKernelNodeParams;

typedef struct hpcmMemsetParams {
  void *dst;
  size_t pitch;
  unsigned int value, elementSize;
  size_t width, height;
} hpcmMemsetParams;

typedef struct hpcmHostNodeParams {
  hpcmHostFn_t fn;
  void *userData;
} hpcmHostNodeParams;

typedef struct hpcmGraphExecUpdateResultInfo {
  enum hpcmGraphExecUpdateResult result;
  hpcmGraphNode_t errorNode, errorFromNode;
} hpcmGraphExecUpdateResultInfo;

typedef struct hpcmFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
  int maxDynamicSharedSizeBytes, preferredShmemCarveout;
} hpcmFuncAttributes;

HPCM_INLINE hpcmExtent make_hpcmExtent(size_t width, size_t height, size_t depth) {
  hpcmExtent made = {width, height, depth};
  return made;
}

HPCM_INLINE hpcmPos make_hpcmPos(size_t x, size_t y, size_t z) {
  hpcmPos made = {x, y, z};
  return made;
}

HPCM_INLINE hpcmPitchedPtr make_hpcmPitchedPtr(void *start, size_t pitch, size_t width,
                                               size_t height) {
  hpcmPitchedPtr made = {start, pitch, width, height};
  return made;
}

HPCM_INLINE hpcmChannelFormatDesc hpcmCreateChannelDesc(int x, int y, int z, int w,
                                                        enum hpcmChannelFormatKind kind) {
  hpcmChannelFormatDesc made = {x, y, z, w, kind};
  return made;
}

HPCM_INLINE hpcmChannelFormatDesc hpcmCreateChannelDescHalf(void) {
  return hpcmCreateChannelDesc(16, 0, 0, 0, hpcmChannelFormatKindFloat);
}

#endif
