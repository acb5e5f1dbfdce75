/* NVTX annotations under the prefixes hpcmNvtx and HPCM_NVTX_. */
#ifndef HPCM_NVTX_H
#define HPCM_NVTX_H

#include <hpcm/cuda.h>
#include <stdint.h>

#ifdef HPCM_DEVICE_CUDA
#include <nvtx3/nvToolsExt.h>

#include <hpcm/generated/nvtx_native.h>
typedef nvtxMessageValue_t hpcmNvtxMessageValue_t;
typedef nvtxEventAttributes_t hpcmNvtxEventAttributes_t;
#else
#include <hpcm/generated/nvtx_types.h>
typedef enum hpcmNvtxColorType_t hpcmNvtxColorType_t;
typedef enum hpcmNvtxMessageType_t hpcmNvtxMessageType_t;
typedef enum hpcmNvtxPayloadType_t hpcmNvtxPayloadType_t;

typedef union hpcmNvtxMessageValue_t {
  const char *ascii;
  const wchar_t *unicode;
} hpcmNvtxMessageValue_t;

typedef struct hpcmNvtxEventAttributes_t {
  uint16_t version;
  uint16_t size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType;
  int32_t reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
  } payload;
  int32_t messageType;
  hpcmNvtxMessageValue_t message;
} hpcmNvtxEventAttributes_t;
#endif

#include <hpcm/generated/nvtx_functions.h>

#endif
