#include "kernels.h"

#include <chrono>
#include <cstdint>
#include <thread>

#define OK(call) ASSERT_EQ(call, hpcmSuccess)

namespace {

class Api : public testing::Test {
  void TearDown() override {
    hpcmDeviceReset();
    hpcmGetLastError();
  }
};

__constant__ int table[4];
__device__ double scale;

__global__ void add(int *to, int value) { to[IN_GRID] += value; }
__global__ void nothing() {}

hpcmMemoryType typeOf(const void *pointer) {
  hpcmPointerAttributes attributes;
  EXPECT_EQ(hpcmPointerGetAttributes(&attributes, pointer), hpcmSuccess);
  return attributes.type;
}

TEST_F(Api, KnowsEachKindOfMemory) {
  int *device = nullptr, *managed = nullptr, *pinned = nullptr, *mapped = nullptr, plain[8] = {};
  OK(hpcmMalloc(&device, 100));
  OK(::hpcmMallocManaged(&managed, 100));
  OK(hpcmMallocHost(&pinned, 100));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(device) % 256, 0U);
  EXPECT_EQ(typeOf(device + 24), hpcmMemoryTypeDevice);
  EXPECT_EQ(typeOf(device + 25), hpcmMemoryTypeUnregistered);
  EXPECT_EQ(typeOf(managed), hpcmMemoryTypeManaged);
  EXPECT_EQ(typeOf(pinned), hpcmMemoryTypeHost);

  EXPECT_EQ(hpcmHostGetDevicePointer(&mapped, plain, 0), hpcmErrorInvalidValue);
  OK(hpcmHostRegister(plain + 2, 16, hpcmHostRegisterMapped));
  EXPECT_EQ(hpcmHostRegister(plain, 12, 0), hpcmErrorHostMemoryAlreadyRegistered);
  OK(hpcmHostGetDevicePointer(&mapped, plain + 3, 0));
  EXPECT_EQ(mapped, plain + 3);
  OK(hpcmHostUnregister(plain + 2));
  EXPECT_EQ(hpcmHostUnregister(plain + 2), hpcmErrorHostMemoryNotRegistered);

  OK(hpcmMemAdvise(managed, 100, hpcmMemAdviseSetPreferredLocation, hpcmCpuDeviceId));
  OK(hpcmMemPrefetchAsync(managed, 100, 0));
  EXPECT_EQ(hpcmMemPrefetchAsync(device, 100, 0), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmMemPrefetchAsync(managed, 100, 1), hpcmErrorInvalidDevice);
}

TEST_F(Api, FreesOnlyWhatItAllocated) {
  char *device = nullptr, *pinned = nullptr;
  OK(hpcmMallocAsync(&device, 8, nullptr));
  OK(hpcmHostAlloc(&pinned, 8, hpcmHostAllocPortable));
  EXPECT_EQ(hpcmFree(pinned), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmFreeHost(device), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmFree(device + 1), hpcmErrorInvalidValue);
  OK(hpcmFreeAsync(device, nullptr));
  EXPECT_EQ(hpcmFree(device), hpcmErrorInvalidValue);
  OK(hpcmFreeHost(pinned));
  OK(hpcmFree(nullptr));
  OK(hpcmMalloc(&device, 0));
  EXPECT_EQ(device, nullptr);
  EXPECT_EQ(hpcmMalloc(&device, SIZE_MAX), hpcmErrorMemoryAllocation);
  EXPECT_EQ(hpcmMalloc(nullptr, 8), hpcmErrorInvalidValue);
}

TEST_F(Api, ResetFreesEverything) {
  size_t before = 0, during = 0, after = 0, total = 0;
  void *memory = nullptr;
  hpcmStream_t stream = nullptr;
  OK(hpcmMemGetInfo(&before, &total));
  OK(hpcmMalloc(&memory, 4096));
  OK(hpcmStreamCreate(&stream));
  OK(hpcmMemGetInfo(&during, &total));
  OK(hpcmThreadExit());
  OK(hpcmMemGetInfo(&after, &total));
  EXPECT_EQ(before - during, 4096U);
  EXPECT_EQ(after, before);
  EXPECT_EQ(hpcmStreamQuery(stream), hpcmErrorInvalidResourceHandle);
}

TEST_F(Api, CopiesAndFillsLargeBuffers) {
  const int count = 700001;
  const size_t bytes = count * sizeof(int);
  const Ints source = tabulate(count, [](int i) { return i; });
  Ints back(count), expected = source;
  int *first = nullptr, *second = nullptr;
  OK(hpcmMalloc(&first, bytes));
  OK(hpcmMalloc(&second, bytes));
  OK(hpcmMemcpy(first, source.data(), bytes, hpcmMemcpyHostToDevice));
  OK(hpcmMemcpyPeer(second, 0, first, 0, bytes));
  OK(hpcmMemset(second + 1, 0xff, bytes - 8));
  OK(hpcmMemsetAsync(second + 2, 0, 4));
  OK(hpcmMemcpyPeerAsync(second + 3, 0, first + 9, 0, 4));
  OK(hpcmMemcpyAsync(back.data(), second, bytes, hpcmMemcpyDefault));
  std::fill(expected.begin() + 1, expected.end() - 1, -1);
  expected[2] = 0;
  expected[3] = 9;
  EXPECT_EQ(back, expected);
  OK(hpcmMemcpy(back.data(), first, bytes, hpcmMemcpyDeviceToHost));
  EXPECT_EQ(back, source);

  EXPECT_EQ(hpcmMemcpy(first + 1, second, bytes, hpcmMemcpyDefault), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmMemset(first, 0, bytes + 1), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmMemcpy(first, nullptr, 1, hpcmMemcpyDefault), hpcmErrorInvalidValue);
  EXPECT_EQ(hpcmMemcpy(first, second, 1, hpcmMemcpyKind(7)), hpcmErrorInvalidMemcpyDirection);
  EXPECT_EQ(hpcmMemcpyPeer(first, 1, second, 0, 1), hpcmErrorInvalidDevice);
}

TEST_F(Api, CopiesPitchedRows) {
  char *rows = nullptr, back[] = "............";
  size_t pitch = 0;
  OK(hpcmMallocPitch(&rows, &pitch, 3, 3));
  EXPECT_EQ(pitch, 256U);
  OK(hpcmMemcpy2D(rows, pitch, "abcdefghi", 3, 3, 3, hpcmMemcpyHostToDevice));
  OK(hpcmMemset2D(rows + 1, pitch, '-', 1, 2));
  OK(hpcmMemset2DAsync(rows + 2 * pitch, pitch, '+', 2, 1));
  OK(hpcmMemcpy2DAsync(back, 4, rows, pitch, 3, 3, hpcmMemcpyDeviceToHost));
  EXPECT_STREQ(back, "a-c.d-f.++i.");
  EXPECT_EQ(hpcmMemcpy2D(back, 2, rows, pitch, 3, 3, hpcmMemcpyDefault),
            hpcmErrorInvalidPitchValue);
  EXPECT_EQ(hpcmMemset2D(rows, pitch, 0, 1, 4), hpcmErrorInvalidValue);
}

TEST_F(Api, CopiesSymbols) {
  const int values[] = {1, 2, 3, 4};
  const double half = 0.5;
  int back = 0;
  void *address = nullptr;
  OK(hpcmMemcpyToSymbol(table, values, sizeof values));
  OK(hpcmMemcpyToSymbolAsync(table, values, sizeof(int), 3 * sizeof(int)));
  OK(hpcmMemcpyToSymbol(scale, &half, sizeof half));
  EXPECT_EQ(resultsOf(1, 4, [] { return table[threadIdx.x] / scale; }), (Ints{2, 4, 6, 2}));
  OK(hpcmMemcpyFromSymbol(&back, table, sizeof back, sizeof back));
  EXPECT_EQ(back, 2);
  OK(hpcmMemcpyFromSymbolAsync(&back, table, sizeof back));
  EXPECT_EQ(back, 1);
  OK(hpcmGetSymbolAddress(&address, scale));
  EXPECT_EQ(address, &scale);
  EXPECT_NE(hpcmMemcpyToSymbol(table, values, sizeof values, 1), hpcmSuccess);
}

TEST_F(Api, OrdersStreamsAndEvents) {
  hpcmStream_t first = nullptr, second = nullptr;
  hpcmEvent_t done = nullptr;
  int least = 1, greatest = 1, priority = 0, value = 1;
  unsigned flags = 0;
  OK(hpcmDeviceGetStreamPriorityRange(&least, &greatest));
  OK(hpcmStreamCreateWithPriority(&first, hpcmStreamDefault, greatest - 10));
  OK(hpcmStreamCreateWithFlags(&second, hpcmStreamNonBlocking));
  OK(hpcmStreamGetPriority(first, &priority));
  OK(hpcmStreamGetFlags(second, &flags));
  EXPECT_LT(greatest, least);
  EXPECT_EQ(priority, greatest);
  EXPECT_EQ(flags, unsigned(hpcmStreamNonBlocking));

  OK(hpcmEventCreate(&done, hpcmEventDisableTiming));
  hpcmLaunch(add, 1, 1, 0, first)(&value, 2);
  OK(hpcmEventRecord(done, first));
  OK(hpcmStreamWaitEvent(second, done));
  OK(hpcmLaunchHostFunc(second, [](void *data) { *static_cast<int *>(data) *= 10; }, &value));
  OK(hpcmStreamAddCallback(
      second, [](hpcmStream_t, hpcmError_t, void *data) { ++*static_cast<int *>(data); }, &value,
      0));
  OK(hpcmStreamSynchronize(second));
  EXPECT_EQ(value, 31);
  OK(hpcmEventQuery(done));
  OK(hpcmStreamSynchronize(hpcmStreamPerThread));

  OK(hpcmStreamDestroy(first));
  OK(hpcmEventDestroy(done));
  EXPECT_EQ(hpcmStreamDestroy(first), hpcmErrorInvalidResourceHandle);
  EXPECT_EQ(hpcmEventRecord(done), hpcmErrorInvalidResourceHandle);
  hpcmLaunch(add, 1, 1, 0, first)(&value, 2);
  EXPECT_EQ(value, 31);
}

TEST_F(Api, TimesOnlyRecordedEvents) {
  hpcmEvent_t start = nullptr, end = nullptr, untimed = nullptr;
  float milliseconds = 0;
  OK(hpcmEventCreate(&start));
  OK(hpcmEventCreate(&end));
  OK(hpcmEventCreateWithFlags(&untimed, hpcmEventDisableTiming));
  OK(hpcmEventRecord(start));
  OK(hpcmEventRecord(untimed));
  EXPECT_EQ(hpcmEventElapsedTime(&milliseconds, start, end), hpcmErrorInvalidResourceHandle);
  EXPECT_EQ(hpcmEventElapsedTime(&milliseconds, start, untimed), hpcmErrorInvalidResourceHandle);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  OK(hpcmEventRecord(end));
  OK(hpcmEventSynchronize(end));
  OK(hpcmEventElapsedTime(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 2);
}

TEST_F(Api, RunsOneKernelAtATimeForManyHostThreads) {
  Ints counts(256);
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int round = 0; round < 200; ++round)
        hpcmLaunch(eachThread, 8, 32)([&] {
          __syncthreads();
          ++counts[IN_GRID];
        });
    });
  threads.clear();
  EXPECT_EQ(counts, Ints(256, 800));
}

TEST_F(Api, KeepsTheLastErrorOfEachThread) {
  EXPECT_EQ(hpcmSetDevice(1), hpcmErrorInvalidDevice);
  OK(hpcmThreadSynchronize());
  std::jthread([] { EXPECT_EQ(hpcmGetLastError(), hpcmSuccess); }).join();
  EXPECT_EQ(hpcmPeekAtLastError(), hpcmErrorInvalidDevice);
  EXPECT_EQ(hpcmGetLastError(), hpcmErrorInvalidDevice);
  OK(hpcmGetLastError());
  EXPECT_STREQ(hpcmGetErrorName(hpcmErrorInvalidDevice), "cudaErrorInvalidDevice");
  EXPECT_STREQ(hpcmGetErrorString(hpcmSuccess), "no error");
}

TEST_F(Api, RefusesLaunchesBeyondTheLimits) {
  int value = 0;
  const std::pair<dim3, dim3> shapes[] = {
      {0, 1},          {1, 0},          {1, 1025},     {1, {32, 32, 2}},
      {1, {1, 1, 65}}, {{1, 65536}, 1}, {1U << 31, 1}, {1, {65536, 65536}}};
  for (const auto &shape : shapes) {
    hpcmLaunch(add, shape.first, shape.second)(&value, 1);
    EXPECT_EQ(hpcmGetLastError(), hpcmErrorInvalidConfiguration);
  }
  hpcmLaunch(add, 1, 1, 1 << 20)(&value, 1);
  EXPECT_EQ(hpcmGetLastError(), hpcmErrorInvalidValue);
  EXPECT_EQ(value, 0);
}

TEST_F(Api, TrapIsStickyUntilReset) {
  hpcmLaunch(eachThread, 4, 64)([] {
    if (threadIdx.x == 5)
      __trap();
    __syncthreads();
  });
  void *memory = nullptr;
  EXPECT_EQ(hpcmDeviceSynchronize(), hpcmErrorLaunchFailure);
  EXPECT_EQ(hpcmGetLastError(), hpcmErrorLaunchFailure);
  EXPECT_EQ(hpcmMalloc(&memory, 1), hpcmErrorLaunchFailure);
  OK(hpcmDeviceReset());
  EXPECT_EQ(resultsOf(1, 64, [] { return __syncthreads_count(1); }), Ints(64, 64));
}

TEST_F(Api, DescribesOneDevice) {
  hpcmDeviceProp properties;
  int number = -1;
  char bus[16] = {};
  OK(hpcmGetDeviceCount(&number));
  EXPECT_EQ(number, 1);
  OK(hpcmSetDevice(0));
  OK(hpcmGetDevice(&number));
  OK(hpcmGetDeviceProperties(&properties, number));
  EXPECT_STREQ(properties.name, "hpcm cpu");
  EXPECT_EQ(properties.warpSize, warpSize);
  EXPECT_EQ(properties.maxThreadsDim[2], 64);
  EXPECT_EQ(properties.sharedMemPerBlock, 49152U);
  EXPECT_GT(properties.totalGlobalMem, 1U << 20);
  OK(hpcmDeviceGetAttribute(&number, hpcmDevAttrMultiProcessorCount, 0));
  EXPECT_EQ(number, properties.multiProcessorCount);
  EXPECT_EQ(hpcmGetDeviceProperties(&properties, 1), hpcmErrorInvalidDevice);
  OK(hpcmDeviceGetPCIBusId(bus, sizeof bus, 0));
  EXPECT_STREQ(bus, "0000:00:00.0");
  OK(hpcmDriverGetVersion(&number));
  EXPECT_EQ(number, HPCM_CUDA_VERSION);
  OK(hpcmRuntimeGetVersion(&number));
  EXPECT_EQ(number, HPCMRT_VERSION);
  OK(hpcmDeviceCanAccessPeer(&number, 0, 0));
  EXPECT_EQ(number, 0);
  EXPECT_EQ(hpcmDeviceEnablePeerAccess(1, 0), hpcmErrorInvalidDevice);
  EXPECT_EQ(hpcmDeviceDisablePeerAccess(1), hpcmErrorInvalidDevice);
}

TEST_F(Api, RemembersSettings) {
  hpcmFuncCache preference = hpcmFuncCachePreferNone;
  size_t limit = 0;
  unsigned flags = 0;
  OK(hpcmThreadSetCacheConfig(hpcmFuncCachePreferL1));
  OK(hpcmDeviceGetCacheConfig(&preference));
  EXPECT_EQ(preference, hpcmFuncCachePreferL1);
  OK(hpcmThreadSetLimit(hpcmLimitMallocHeapSize, 12345));
  OK(hpcmDeviceGetLimit(&limit, hpcmLimitMallocHeapSize));
  EXPECT_EQ(limit, 12345U);
  EXPECT_EQ(hpcmDeviceSetLimit(hpcmLimitStackSize, 1 << 20), hpcmErrorInvalidValue);
  OK(hpcmSetDeviceFlags(hpcmDeviceScheduleYield));
  OK(hpcmGetDeviceFlags(&flags));
  EXPECT_EQ(flags, unsigned(hpcmDeviceScheduleYield | hpcmDeviceMapHost));
  OK(hpcmDeviceSetCacheConfig(hpcmFuncCachePreferNone));
  OK(hpcmDeviceSetSharedMemConfig(hpcmSharedMemBankSizeEightByte));
  OK(hpcmFuncSetCacheConfig(add, hpcmFuncCachePreferShared));
  OK(hpcmFuncSetAttribute(add, hpcmFuncAttributeMaxDynamicSharedMemorySize, 100000));
  EXPECT_EQ(hpcmFuncSetAttribute(add, hpcmFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
            hpcmErrorInvalidValue);
}

TEST_F(Api, SuggestsShapesThatLaunch) {
  int grid = 0, block = 0, resident = 0;
  OK(hpcmOccupancyMaxActiveBlocksPerMultiprocessor(&resident, add, 256, 100000));
  EXPECT_EQ(resident, 2);
  OK(hpcmOccupancyMaxPotentialBlockSize(&grid, &block, add, 0, 128));
  EXPECT_EQ(block, 128);
  hpcmLaunch(nothing, grid, block)();
  OK(hpcmGetLastError());
  OK(hpcmOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, add,
                                                    [](int size) { return size * 2048; }));
  hpcmLaunch(nothing, grid, block, block * 2048)();
  OK(hpcmGetLastError());
}

TEST_F(Api, LaunchesFromAnArrayOfArguments) {
  Ints sums(6, 1);
  int *to = sums.data(), value = 4;
  void *arguments[] = {static_cast<void *>(&to), &value};
  OK(hpcmLaunchKernel(add, 2, 3, arguments));
  EXPECT_EQ(sums, Ints(6, 5));
  EXPECT_EQ(hpcmLaunchKernel(add, 0, 3, arguments, 0, nullptr), hpcmErrorInvalidConfiguration);
}

TEST_F(Api, AcceptsAnnotations) {
  hpcmNvtxEventAttributes_t attributes = {};
  attributes.size = HPCM_NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  EXPECT_EQ(attributes.size, 48);
  OK(hpcmProfilerStart());
  EXPECT_EQ(hpcmNvtxRangePushA("a"), 0);
  EXPECT_EQ(hpcmNvtxRangePushEx(&attributes), 1);
  EXPECT_EQ(hpcmNvtxRangePush("c"), 2);
  hpcmNvtxMark("m");
  hpcmNvtxMarkA("m");
  hpcmNvtxMarkEx(&attributes);
  hpcmNvtxNameCategoryA(1, "n");
  hpcmNvtxNameOsThread(1, "n");
  hpcmNvtxNameOsThreadA(1, "n");
  hpcmNvtxNameCudaDeviceA(0, "n");
  hpcmNvtxNameCudaStreamA(nullptr, "n");
  hpcmNvtxNameCudaEventA(nullptr, "n");
  for (const int depth : {2, 1, 0, -1})
    EXPECT_EQ(hpcmNvtxRangePop(), depth);
  const hpcmNvtxRangeId_t range = hpcmNvtxRangeStartA("r");
  EXPECT_NE(hpcmNvtxRangeStart("r"), range);
  EXPECT_NE(hpcmNvtxRangeStartEx(&attributes), range);
  hpcmNvtxRangeEnd(range);
  OK(hpcmProfilerStop());
}

} // namespace
