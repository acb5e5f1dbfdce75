// The calls about graphs and kernels whose structs or results differ from HIP's.
#include "device/hip/conversions.h"
#include "device/portable/arrays.h"
#include "device/shared/errors.h"

using namespace hpcm::device;
using backend::toHip;

namespace {

template <class Call>
hpcmError_t callWith(const void *needed, Call call) {
  return checked([&] { return needed ? backend::callHip(call) : hpcmErrorInvalidValue; });
}

hipKernelNodeParams convert(const hpcmKernelNodeParams &launch) {
  hipKernelNodeParams made = {};
  made.func = launch.func;
  made.gridDim = launch.gridDim;
  made.blockDim = launch.blockDim;
  made.sharedMemBytes = launch.sharedMemBytes;
  made.kernelParams = launch.kernelParams;
  made.extra = launch.extra;
  return made;
}

hipPitchedPtr convert(const hpcmPitchedPtr &memory) {
  return {memory.ptr, memory.pitch, memory.xsize, memory.ysize};
}

hpcmGraphNodeType convert(hipGraphNodeType type) {
  switch (type) {
  case hipGraphNodeTypeKernel:
    return hpcmGraphNodeTypeKernel;
  case hipGraphNodeTypeMemset:
    return hpcmGraphNodeTypeMemset;
  case hipGraphNodeTypeHost:
    return hpcmGraphNodeTypeHost;
  case hipGraphNodeTypeGraph:
    return hpcmGraphNodeTypeGraph;
  case hipGraphNodeTypeEmpty:
    return hpcmGraphNodeTypeEmpty;
  case hipGraphNodeTypeWaitEvent:
    return hpcmGraphNodeTypeWaitEvent;
  case hipGraphNodeTypeEventRecord:
    return hpcmGraphNodeTypeEventRecord;
#if HIP_VERSION_MAJOR >= 6
  case hipGraphNodeTypeMemAlloc:
    return hpcmGraphNodeTypeMemAlloc;
  case hipGraphNodeTypeMemFree:
    return hpcmGraphNodeTypeMemFree;
#endif
  default: // HIP has several kinds of copy.
    return hpcmGraphNodeTypeMemcpy;
  }
}

} // namespace

hpcmError_t hpcmStreamIsCapturing(hpcmStream_t stream, hpcmStreamCaptureStatus *status) {
  static_assert(int(hipStreamCaptureStatusInvalidated) == hpcmStreamCaptureStatusInvalidated);
  return callWith(status, [&] {
    hipStreamCaptureStatus native = hipStreamCaptureStatusNone;
    const hipError_t error = stream ? hipStreamIsCapturing(stream, &native) : hipSuccess;
    *status = hpcmStreamCaptureStatus(native);
    return error;
  });
}

hpcmError_t hpcmGraphAddDependencies(hpcmGraph_t graph, const hpcmGraphNode_t *from,
                                     const hpcmGraphNode_t *to, size_t count) {
  return callWith(
      graph, [&] { return hipGraphAddDependencies(toHip(graph), toHip(from), toHip(to), count); });
}

hpcmError_t hpcmGraphAddKernelNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                   const hpcmGraphNode_t *after, size_t count,
                                   const hpcmKernelNodeParams *launch) {
  return callWith(launch, [&] {
    const hipKernelNodeParams native = convert(*launch);
    return hipGraphAddKernelNode(toHip(node), toHip(graph), toHip(after), count, &native);
  });
}

hpcmError_t hpcmGraphKernelNodeSetParams(hpcmGraphNode_t node, const hpcmKernelNodeParams *launch) {
  return callWith(launch, [&] {
    const hipKernelNodeParams native = convert(*launch);
    return hipGraphKernelNodeSetParams(toHip(node), &native);
  });
}

hpcmError_t hpcmGraphExecKernelNodeSetParams(hpcmGraphExec_t executable, hpcmGraphNode_t node,
                                             const hpcmKernelNodeParams *launch) {
  return callWith(launch, [&] {
    const hipKernelNodeParams native = convert(*launch);
    return hipGraphExecKernelNodeSetParams(toHip(executable), toHip(node), &native);
  });
}

hpcmError_t hpcmGraphAddHostNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                 const hpcmGraphNode_t *after, size_t count,
                                 const hpcmHostNodeParams *call) {
  return callWith(call, [&] {
    const hipHostNodeParams native = {call->fn, call->userData};
    return hipGraphAddHostNode(toHip(node), toHip(graph), toHip(after), count, &native);
  });
}

hpcmError_t hpcmGraphAddMemcpyNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                   const hpcmGraphNode_t *after, size_t count,
                                   const hpcmMemcpy3DParms *copy) {
  return callWith(copy, [&] {
    const std::optional<hpcmMemcpy3DParms> plain = withoutArrays(*copy);
    if (!plain)
      return hipErrorInvalidValue;
    hipMemcpy3DParms native = {};
    native.srcPos = {plain->srcPos.x, plain->srcPos.y, plain->srcPos.z};
    native.srcPtr = convert(plain->srcPtr);
    native.dstPos = {plain->dstPos.x, plain->dstPos.y, plain->dstPos.z};
    native.dstPtr = convert(plain->dstPtr);
    native.extent = {plain->extent.width, plain->extent.height, plain->extent.depth};
    native.kind = toHip(plain->kind);
    return hipGraphAddMemcpyNode(toHip(node), toHip(graph), toHip(after), count, &native);
  });
}

hpcmError_t hpcmGraphAddMemsetNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                   const hpcmGraphNode_t *after, size_t count,
                                   const hpcmMemsetParams *fill) {
  return callWith(fill, [&] {
    hipMemsetParams native = {};
    native.dst = fill->dst;
    native.pitch = fill->pitch;
    native.value = fill->value;
    native.elementSize = fill->elementSize;
    native.width = fill->width;
    native.height = fill->height;
    return hipGraphAddMemsetNode(toHip(node), toHip(graph), toHip(after), count, &native);
  });
}

hpcmError_t hpcmGraphNodeGetType(hpcmGraphNode_t node, hpcmGraphNodeType *type) {
  return callWith(type, [&] {
    hipGraphNodeType native = hipGraphNodeTypeEmpty;
    const hipError_t error = hipGraphNodeGetType(toHip(node), &native);
    *type = convert(native);
    return error;
  });
}

// A launch uploads the graph anyway, and HIP 5.2 has no other way.
hpcmError_t hpcmGraphUpload(hpcmGraphExec_t executable, hpcmStream_t) {
  return callWith(executable, [] { return hipSuccess; });
}

hpcmError_t hpcmGraphExecUpdate(hpcmGraphExec_t executable, hpcmGraph_t graph,
                                hpcmGraphExecUpdateResultInfo *outcome) {
  static_assert(int(hipGraphExecUpdateErrorNotSupported) == hpcmGraphExecUpdateErrorNotSupported);
  return callWith(outcome, [&] {
    *outcome = {};
    hipGraphExecUpdateResult native = hipGraphExecUpdateError;
    const hipError_t error =
        hipGraphExecUpdate(toHip(executable), toHip(graph), toHip(&outcome->errorNode), &native);
    outcome->result = native > hipGraphExecUpdateErrorNotSupported
                          ? hpcmGraphExecUpdateErrorFunctionChanged
                          : hpcmGraphExecUpdateResult(native);
    return error;
  });
}

hpcmError_t hpcmFuncGetAttributes(hpcmFuncAttributes *attributes, const void *kernel) {
  return callWith(attributes, [&] {
    hipFuncAttributes native = {};
    const hipError_t error = hipFuncGetAttributes(&native, kernel);
    *attributes = {.sharedSizeBytes = native.sharedSizeBytes,
                   .constSizeBytes = native.constSizeBytes,
                   .localSizeBytes = native.localSizeBytes,
                   .maxThreadsPerBlock = native.maxThreadsPerBlock,
                   .numRegs = native.numRegs,
                   .ptxVersion = HPCM_CUDA_ARCH / 10,
                   .binaryVersion = HPCM_CUDA_ARCH / 10,
                   .cacheModeCA = native.cacheModeCA,
                   .maxDynamicSharedSizeBytes = native.maxDynamicSharedSizeBytes,
                   .preferredShmemCarveout = native.preferredShmemCarveout};
    return error;
  });
}
