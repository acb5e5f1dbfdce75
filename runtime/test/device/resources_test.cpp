// How arrays, textures, graphs, pools and NVML answer, above all to misuse. The cases `textures`
// and `graphs` of test/end-to-end check their results.
#include "kernels.h"

#include <hpcm/nvml.h>

#include <sched.h>

#define OK(call) ASSERT_EQ(call, hpcmSuccess)

namespace {

class Resources : public testing::Test {
  void SetUp() override {
    OK(hpcmStreamCreate(&stream));
    OK(hpcmStreamCreate(&side));
    OK(hpcmEventCreate(&event));
  }
  void TearDown() override {
    hpcmDeviceReset();
    hpcmGetLastError();
  }

protected:
  void capture() { OK(hpcmStreamBeginCapture(stream, hpcmStreamCaptureModeGlobal)); }

  hpcmStream_t stream = nullptr, side = nullptr;
  hpcmEvent_t event = nullptr;
  hpcmGraph_t graph = nullptr;
  hpcmGraphExec_t executable = nullptr;
};

__global__ void add(int *to, int value) { *to += value; }

TEST_F(Resources, CopiesBoxesOfPitchedMemory) {
  hpcmPitchedPtr volume;
  OK(hpcmMalloc3D(&volume, make_hpcmExtent(4, 3, 2)));
  OK(hpcmMemset3D(volume, '.', make_hpcmExtent(4, 3, 2)));
  char box[] = "abcdefgh", whole[25] = {};
  hpcmMemcpy3DParms copy = {};
  copy.srcPtr = make_hpcmPitchedPtr(box, 2, 2, 2);
  copy.dstPtr = volume;
  copy.dstPos = make_hpcmPos(1, 1, 0);
  copy.extent = make_hpcmExtent(2, 2, 2);
  OK(hpcmMemcpy3DAsync(&copy, stream));
  copy.dstPos.y = 2;
  EXPECT_EQ(hpcmMemcpy3D(&copy), hpcmErrorInvalidValue);
  copy = {nullptr, {}, volume, nullptr, {}, {whole, 4, 4, 3}, {4, 3, 2}, hpcmMemcpyDefault};
  OK(hpcmMemcpy3D(&copy));
  EXPECT_STREQ(whole, ".....ab..cd......ef..gh.");
}

TEST_F(Resources, RefusesWhatNoTextureCanBe) {
  hpcmArray_t array = nullptr;
  hpcmChannelFormatDesc format = hpcmCreateChannelDesc<double>();
  EXPECT_EQ(hpcmMallocArray(&array, &format, 4), hpcmErrorInvalidChannelDescriptor);
  format = hpcmCreateChannelDesc<int>();
  OK(hpcmMallocArray(&array, &format, 4, 2));
  int values[9] = {};
  EXPECT_EQ(hpcmMemcpyToArray(array, 0, 0, values, 36, hpcmMemcpyDefault), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmMemcpy2DToArray(array, 4, 0, values, 16, 16, 1, hpcmMemcpyDefault),
            hpcmErrorInvalidValue);

  hpcmResourceDesc resource = {};
  resource.res.array.array = array;
  hpcmTextureDesc settings = {};
  hpcmTextureObject_t texture = 0;
  auto create = [&] { return hpcmCreateTextureObject(&texture, &resource, &settings, nullptr); };
  settings.filterMode = hpcmFilterModeLinear;
  EXPECT_EQ(create(), hpcmErrorInvalidFilterSetting);
  settings.readMode = hpcmReadModeNormalizedFloat;
  EXPECT_EQ(create(), hpcmErrorInvalidNormSetting);
  OK(hpcmFreeArray(array));
  EXPECT_EQ(create(), hpcmErrorInvalidResourceHandle);
  EXPECT_EQ(hpcmFreeArray(array), hpcmErrorInvalidValue);
}

TEST_F(Resources, WidensHalvesAndPicksLayers) {
  // 1, -2.5, and then the second layer: 2^-24, 65504.
  std::uint16_t halves[] = {0x3c00, 0xc100, 0x0001, 0x7bff};
  const hpcmChannelFormatDesc format = hpcmCreateChannelDescHalf();
  hpcmMemcpy3DParms copy = {};
  OK(hpcmMalloc3DArray(&copy.dstArray, &format, make_hpcmExtent(2, 0, 2), hpcmArrayLayered));
  copy.srcPtr = make_hpcmPitchedPtr(halves, 4, 2, 1);
  copy.extent = make_hpcmExtent(2, 1, 2);
  OK(hpcmMemcpy3D(&copy));
  hpcmResourceDesc resource = {};
  resource.res.array.array = copy.dstArray;
  const hpcmTextureDesc settings = {};
  hpcmTextureObject_t texture = 0;
  OK(hpcmCreateTextureObject(&texture, &resource, &settings, nullptr));
  const float wanted[] = {1, -2.5, 0x1p-24, 65504};
  auto matches = [&] {
    return tex1DLayered<float>(texture, float(IN_BLOCK % 2), IN_BLOCK / 2) == wanted[IN_BLOCK];
  };
  EXPECT_EQ(resultsOf(1, 4, matches), Ints(4, 1));
}

TEST_F(Resources, CaptureRunsNothingAndKeepsItsAllocations) {
  int total = 0, *scratch = nullptr;
  capture();
  OK(hpcmMallocAsync(&scratch, sizeof total, stream));
  OK(hpcmMemcpyAsync(scratch, &total, sizeof total, hpcmMemcpyDefault, stream));
  hpcmLaunch(add, 1, 1, 0, stream)(scratch, 7);
  OK(hpcmMemcpyAsync(&total, scratch, sizeof total, hpcmMemcpyDefault, stream));
  OK(hpcmFreeAsync(scratch, stream));
  OK(hpcmStreamEndCapture(stream, &graph));
  EXPECT_EQ(total, 0);
  hpcmGraph_t clone = nullptr;
  OK(hpcmGraphClone(&clone, graph));
  OK(hpcmGraphDestroy(graph));
  OK(hpcmGraphInstantiate(&executable, clone));
  OK(hpcmGraphLaunch(executable, nullptr));
  OK(hpcmGraphLaunch(executable, side));
  EXPECT_EQ(total, 14);
  OK(hpcmGraphExecDestroy(executable));
  EXPECT_EQ(hpcmGraphLaunch(executable, side), hpcmErrorInvalidValue);
}

TEST_F(Resources, WaitingSpoilsACapture) {
  int value = 0;
  auto spoils = [&](auto call, hpcmError_t error) {
    capture();
    EXPECT_EQ(call(), error);
    hpcmStreamCaptureStatus status = hpcmStreamCaptureStatusNone;
    OK(hpcmStreamIsCapturing(stream, &status));
    EXPECT_EQ(status, hpcmStreamCaptureStatusInvalidated);
    EXPECT_EQ(hpcmStreamEndCapture(stream, &graph), hpcmErrorStreamCaptureInvalidated);
    EXPECT_EQ(graph, nullptr);
  };
  spoils([&] { return hpcmStreamSynchronize(stream); }, hpcmErrorStreamCaptureUnsupported);
  spoils([&] { return hpcmDeviceSynchronize(); }, hpcmErrorStreamCaptureUnsupported);
  spoils([&] { return hpcmMemset(&value, 1, 1); }, hpcmErrorStreamCaptureImplicit);
  spoils(
      [&] {
        hpcmEventRecord(event, stream);
        return hpcmEventSynchronize(event);
      },
      hpcmErrorCapturedEvent);
  EXPECT_EQ(hpcmStreamBeginCapture(nullptr, hpcmStreamCaptureModeGlobal),
            hpcmErrorStreamCaptureUnsupported);
  EXPECT_EQ(hpcmStreamEndCapture(stream, &graph), hpcmErrorIllegalState);
}

TEST_F(Resources, AForkMustBeJoined) {
  int value = 0;
  capture();
  OK(hpcmEventRecord(event, stream));
  OK(hpcmStreamWaitEvent(side, event));
  hpcmLaunch(add, 1, 1, 0, side)(&value, 1);
  EXPECT_EQ(hpcmStreamEndCapture(stream, &graph), hpcmErrorStreamCaptureUnjoined);
  hpcmLaunch(add, 1, 1, 0, side)(&value, 10);
  EXPECT_EQ(value, 10);
}

TEST_F(Resources, RefusesCyclesAndUpdatesOfAnotherShape) {
  hpcmGraphNode_t first = nullptr, second = nullptr;
  OK(hpcmGraphCreate(&graph, 0));
  OK(hpcmGraphAddEmptyNode(&first, graph, nullptr, 0));
  OK(hpcmGraphAddEventRecordNode(&second, graph, &first, 1, event));
  OK(hpcmGraphInstantiate(&executable, graph));
  OK(hpcmGraphAddDependencies(graph, &second, &first, 1));
  hpcmGraphExec_t cyclic = nullptr;
  EXPECT_EQ(hpcmGraphInstantiate(&cyclic, graph), hpcmErrorInvalidValue);

  hpcmGraphExecUpdateResultInfo outcome = {};
  OK(hpcmGraphDestroyNode(second));
  EXPECT_EQ(hpcmGraphExecUpdate(executable, graph, &outcome), hpcmErrorGraphExecUpdateFailure);
  EXPECT_EQ(outcome.result, hpcmGraphExecUpdateErrorTopologyChanged);
  OK(hpcmGraphAddEmptyNode(&second, graph, &first, 1));
  EXPECT_EQ(hpcmGraphExecUpdate(executable, graph, &outcome), hpcmErrorGraphExecUpdateFailure);
  EXPECT_EQ(outcome.result, hpcmGraphExecUpdateErrorNodeTypeChanged);

  float milliseconds = -1;
  OK(hpcmGraphLaunch(executable, stream));
  OK(hpcmEventElapsedTime(&milliseconds, event, event));
}

TEST_F(Resources, AnswersTuningQueries) {
  hpcmMemPool_t pool = nullptr;
  std::uint64_t threshold = ~0ULL, readBack = 0;
  OK(hpcmDeviceGetDefaultMemPool(&pool, 0));
  OK(hpcmMemPoolSetAttribute(pool, hpcmMemPoolAttrReleaseThreshold, &threshold));
  OK(hpcmMemPoolGetAttribute(pool, hpcmMemPoolAttrReleaseThreshold, &readBack));
  EXPECT_EQ(readBack, threshold);

  hpcmFuncAttributes kernel = {};
  hpcmDeviceProp properties = {};
  OK(hpcmFuncGetAttributes(&kernel, add));
  OK(hpcmGetDeviceProperties(&properties, 0));
  EXPECT_LE(kernel.numRegs * kernel.maxThreadsPerBlock, properties.regsPerBlock);
  EXPECT_EQ(properties.maxTexture2D[1], 65536);
  int device = -1;
  OK(hpcmChooseDevice(&device, &properties));
  EXPECT_EQ(device, 0);
  EXPECT_EQ(hpcmDeviceGetByPCIBusId(&device, "0000:3b:00.0"), hpcmErrorInvalidDevice);
}

TEST_F(Resources, NvmlDescribesTheDevice) {
  unsigned number = 0;
  EXPECT_EQ(hpcmNvmlDeviceGetCount(&number), HPCM_NVML_ERROR_UNINITIALIZED);
  ASSERT_EQ(hpcmNvmlInit(), HPCM_NVML_SUCCESS);
  hpcmNvmlDevice_t device = nullptr, byBus = nullptr;
  EXPECT_EQ(hpcmNvmlDeviceGetHandleByIndex(1, &device), HPCM_NVML_ERROR_INVALID_ARGUMENT);
  ASSERT_EQ(hpcmNvmlDeviceGetHandleByIndex(0, &device), HPCM_NVML_SUCCESS);
  char text[HPCM_NVML_DEVICE_NAME_BUFFER_SIZE];
  OK(hpcmDeviceGetPCIBusId(text, sizeof text, 0));
  EXPECT_EQ(hpcmNvmlDeviceGetHandleByPciBusId(text, &byBus), HPCM_NVML_SUCCESS);
  EXPECT_EQ(byBus, device);
  EXPECT_EQ(hpcmNvmlDeviceGetName(device, text, 8), HPCM_NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(hpcmNvmlDeviceGetName(device, text, 9), HPCM_NVML_SUCCESS);
  EXPECT_STREQ(text, "hpcm cpu");

  void *block = nullptr;
  hpcmNvmlMemory_t memory = {};
  OK(hpcmMalloc(&block, 1000));
  EXPECT_EQ(hpcmNvmlDeviceGetMemoryInfo(device, &memory), HPCM_NVML_SUCCESS);
  EXPECT_EQ(memory.used, 1000U);

  cpu_set_t allowed = {}, near = {};
  sched_getaffinity(0, sizeof allowed, &allowed);
  auto *words = reinterpret_cast<unsigned long *>(&near);
  EXPECT_EQ(hpcmNvmlDeviceGetCpuAffinity(device, sizeof near / sizeof *words, words),
            HPCM_NVML_SUCCESS);
  EXPECT_TRUE(CPU_EQUAL(&allowed, &near));
  EXPECT_EQ(hpcmNvmlDeviceGetPowerUsage(device, &number), HPCM_NVML_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(hpcmNvmlShutdown(), HPCM_NVML_SUCCESS);
}

} // namespace
