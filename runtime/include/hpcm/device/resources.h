/* The part of hpcm/cuda.h that has arrays, textures, graphs and pools. */
#ifndef HPCM_DEVICE_RESOURCES_H
#define HPCM_DEVICE_RESOURCES_H

#ifdef HPCM_DEVICE_CUDA
#include <hpcm/generated/cuda_array_native.h>
#include <hpcm/generated/cuda_graph_native.h>
#include <hpcm/generated/cuda_tuning_native.h>
#else
#include <hpcm/portable/types.h>
#endif

#ifndef HPCM_DEVICE_CUDA
#include <hpcm/portable/driver.h>
#endif

struct hpcmTextureReference;

#include <hpcm/generated/cuda_array_functions.h>
#include <hpcm/generated/cuda_graph_functions.h>
#include <hpcm/generated/cuda_tuning_functions.h>

#ifdef __cplusplus
extern "C++" {
#include <hpcm/device/texture_reference.h>

/* clang-format off */
HPCM_OVERLOAD(hpcmFuncGetAttributes, (struct hpcmFuncAttributes *attributes, T *kernel),
              (hpcmFuncGetAttributes)(attributes, (const void *)kernel))
HPCM_OVERLOAD(hpcmFuncSetSharedMemConfig, (T *kernel, hpcmSharedMemConfig banks),
              (hpcmFuncSetSharedMemConfig)((const void *)kernel, banks))
HPCM_OVERLOAD(hpcmOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
              (int *blocks, T *kernel, int blockSize, size_t sharedBytes, unsigned),
              (hpcmOccupancyMaxActiveBlocksPerMultiprocessor)(blocks, (const void *)kernel,
                                                              blockSize, sharedBytes))
/* clang-format on */

template <class T>
hpcmError_t hpcmGetSymbolSize(size_t *bytes, T &symbol) {
  void *address = nullptr;
  *bytes = sizeof(T);
  return (hpcmGetSymbolAddress)(&address, hpcm::detail::addressOf(symbol));
}

/* The forms from before CUDA 12. */
namespace hpcm {
namespace detail {

inline hpcmError_t instantiate(hpcmGraphExec_t *executable, hpcmGraph_t graph,
                               hpcmGraphNode_t *errorNode, char *log, size_t logBytes) {
  if (errorNode)
    *errorNode = nullptr;
  if (log && logBytes != 0)
    *log = '\0';
  return (hpcmGraphInstantiateWithFlags)(executable, graph, 0);
}

inline hpcmError_t update(hpcmGraphExec_t executable, hpcmGraph_t graph, hpcmGraphNode_t *errorNode,
                          hpcmGraphExecUpdateResult *result) {
  hpcmGraphExecUpdateResultInfo outcome = {hpcmGraphExecUpdateError, nullptr, nullptr};
  const hpcmError_t error = (hpcmGraphExecUpdate)(executable, graph, &outcome);
  if (errorNode)
    *errorNode = outcome.errorNode;
  if (result)
    *result = outcome.result;
  return error;
}

} /* namespace detail */
} /* namespace hpcm */

/* clang-format off */
HPCM_OVERLOAD(hpcmGraphInstantiate,
              (T *executable, hpcmGraph_t graph, hpcmGraphNode_t *errorNode, char *log,
               size_t logBytes),
              hpcm::detail::instantiate(executable, graph, errorNode, log, logBytes))
HPCM_OVERLOAD(hpcmGraphExecUpdate,
              (T *executable, hpcmGraph_t graph, hpcmGraphNode_t *errorNode,
               hpcmGraphExecUpdateResult *result),
              hpcm::detail::update(executable, graph, errorNode, result))
/* clang-format on */
}
#endif

#endif
