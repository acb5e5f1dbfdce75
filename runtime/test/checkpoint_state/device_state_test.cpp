#include "common/device_state.h"

#include <gtest/gtest.h>
#include <hpcm/cuda.h>

#include <array>

namespace {

using hpcm::deviceState;
using Kind = hpcm::DeviceState::Kind;
using Bytes = std::array<char, 4>;

TEST(DeviceState, ListsWhatTheProgramHasAllocated) {
  void *memory = nullptr;
  Bytes registered = {};
  ASSERT_EQ(hpcmMallocManaged(&memory, 100), hpcmSuccess);
  ASSERT_EQ(hpcmHostRegister(registered.data(), registered.size(), 0), hpcmSuccess);
  const auto before = deviceState->allocations();
  ASSERT_EQ(before.size(), 1U);
  EXPECT_EQ(before[0].start, memory);
  EXPECT_EQ(before[0].size, 100U);
  EXPECT_EQ(before[0].kind, Kind::managed);

  deviceState->release(Kind::managed, memory);
  memory = deviceState->allocate(Kind::managed, 100);
  EXPECT_NE(deviceState->allocations().at(0).serial, before[0].serial);
  EXPECT_EQ(hpcmFree(memory), hpcmSuccess);
  EXPECT_EQ(hpcmHostUnregister(registered.data()), hpcmSuccess);
  EXPECT_TRUE(deviceState->allocations().empty());
}

TEST(DeviceState, SeesTheWorkOfEveryStream) {
  hpcmStream_t stream = nullptr;
  ASSERT_EQ(hpcmStreamCreateWithFlags(&stream, hpcmStreamNonBlocking), hpcmSuccess);
  for (const Kind kind : {Kind::device, Kind::managed, Kind::pinned}) {
    void *memory = deviceState->allocate(kind, sizeof(Bytes));
    Bytes bytes = {1, 2, 3, 4};
    deviceState->copy(memory, bytes.data(), bytes.size());
    ASSERT_EQ(hpcmMemsetAsync(memory, 9, 2, stream), hpcmSuccess);
    deviceState->finish();
    deviceState->copy(bytes.data(), memory, bytes.size());
    EXPECT_EQ(bytes, (Bytes{9, 9, 3, 4}));
    deviceState->release(kind, memory);
  }
  EXPECT_EQ(deviceState->isOnHost(), std::getenv("HPCM_CPU_STRICT") != std::string("1"));
}

TEST(DeviceState, FailsWithoutATraceForTheProgram) {
  EXPECT_THROW(deviceState->allocate(Kind::device, SIZE_MAX / 2), std::runtime_error);
  EXPECT_THROW(deviceState->makeHandle("graph 0 0"), std::runtime_error);
  EXPECT_EQ(hpcmGetLastError(), hpcmSuccess);

  hpcmStream_t stream = nullptr;
  hpcmGraph_t graph = nullptr;
  ASSERT_EQ(hpcmStreamCreate(&stream), hpcmSuccess);
  ASSERT_EQ(hpcmStreamBeginCapture(stream, hpcmStreamCaptureModeGlobal), hpcmSuccess);
  EXPECT_THROW(deviceState->finish(), std::runtime_error);
  EXPECT_EQ(hpcmStreamEndCapture(stream, &graph), hpcmSuccess);
}

TEST(DeviceState, MakesTheLikeOfAStream) {
  hpcmStream_t stream = nullptr;
  ASSERT_EQ(hpcmStreamCreateWithPriority(&stream, hpcmStreamNonBlocking, -1), hpcmSuccess);
  auto *like = static_cast<hpcmStream_t>(
      deviceState->makeHandle(deviceState->describeHandle(stream).value()));
  unsigned flags = 0;
  EXPECT_EQ(hpcmStreamGetFlags(like, &flags), hpcmSuccess);
  EXPECT_EQ(flags, hpcmStreamNonBlocking);
  EXPECT_EQ(deviceState->describeHandle(like), deviceState->describeHandle(stream));
  EXPECT_EQ(hpcmStreamDestroy(stream), hpcmSuccess);
  EXPECT_EQ(deviceState->describeHandle(stream), std::nullopt);
}

TEST(DeviceState, EventsHaveTimesAfterARestart) {
  hpcmEvent_t ofSetUp = nullptr;
  ASSERT_EQ(hpcmEventCreate(&ofSetUp), hpcmSuccess);
  auto *made = static_cast<hpcmEvent_t>(
      deviceState->makeHandle(deviceState->describeHandle(ofSetUp).value()));
  deviceState->recordUnusedEvents();
  float milliseconds = 0;
  EXPECT_EQ(hpcmEventElapsedTime(&milliseconds, made, ofSetUp), hpcmSuccess);
  EXPECT_EQ(hpcmGetLastError(), hpcmSuccess);
}

} // namespace
