// Kernels in the forms that `hpc-migrate lower` writes.
#include "kernels.h"

#include <random>

#ifdef __clang__
#define SPECIFIERS __attribute__((always_inline)) mutable
#else
#define SPECIFIERS mutable __attribute__((always_inline))
#endif
#define NAMED                                                                                      \
  (const uint3 threadIdx, const uint3 blockIdx, const dim3 blockDim, const dim3 gridDim) SPECIFIERS
#define UNNAMED (uint3, uint3, dim3, dim3) SPECIFIERS

namespace {

using hpcm::cpu::Form;
using hpcm::cpu::threadLoop;

// These change their parameters, which the next thread must not see.
template <Form form>
__global__ void stamp(int *out, int value, int count) {
  threadLoop<form>([=] NAMED {
    if (IN_GRID >= count)
      return;
    out += IN_GRID;
    value += IN_GRID;
    *out += value;
  });
}

[[gnu::noinline]] __device__ int globalIndex() { return IN_GRID; }

__global__ void stampPublished(int *out, int value, int count) {
  threadLoop<Form::published>([=] UNNAMED {
    if (globalIndex() >= count)
      return;
    out += globalIndex();
    value += IN_GRID;
    *out += value;
  });
}

__global__ void stampOnFibers(int *out, int value, int count) {
  if (IN_GRID < count)
    out[IN_GRID] += value + IN_GRID;
}

TEST(Loop, EveryFormRunsEachThreadOnce) {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  auto upTo = [&](unsigned most) { return unsigned(random() % most + 1); };
  for (int round = 0; round < 60; ++round) {
    const dim3 grid(upTo(20), upTo(4), upTo(3)), block(upTo(70), upTo(4), upTo(3));
    const int total = int(grid.x * grid.y * grid.z * block.x * block.y * block.z);
    const int count = int(upTo(total));
    const Ints expected = tabulate(total, [=](int i) { return i < count ? i + 7 : 0; });
    for (auto kernel : {stamp<Form::simd>, stamp<Form::serial>, stampPublished, stampOnFibers}) {
      Ints out(total);
      hpcmLaunch(kernel, grid, block)(out.data(), 7, count);
      ASSERT_EQ(out, expected);
    }
  }
}

__global__ void markLast(unsigned *last) {
  threadLoop<Form::simd>([=] NAMED {
    if (blockIdx.x == gridDim.x - 1)
      last[threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
  });
}

TEST(Loop, IndicesMayPassTheLargestInt) {
  std::vector<unsigned> last(1024);
  hpcmLaunch(markLast, (1 << 21) + 1, 1024)(last.data());
  EXPECT_EQ(last.front(), 1U << 31);
  EXPECT_EQ(last.back(), (1U << 31) + 1023);
}

TEST(Loop, ManySmallLaunchesLoseNoBlock) {
  Ints out(5);
  for (int round = 0; round < 20000; ++round)
    hpcmLaunch(stamp<Form::simd>, 5, 1)(out.data(), 1, 5);
  EXPECT_EQ(out, tabulate(5, [](int i) { return 20000 * (i + 1); }));
}

__global__ void wronglyLowered(bool barrier) {
  threadLoop<Form::published>([=] UNNAMED { barrier ? __syncthreads() : __syncwarp(); });
}

TEST(LoopDeathTest, CooperationIsFatal) {
  EXPECT_DEATH(hpcmLaunch(wronglyLowered, 1, 2)(true), "loop_test.cpp:[0-9]+: error: .* as a loop");
  EXPECT_DEATH(hpcmLaunch(wronglyLowered, 1, 2)(false), "as a loop");
}

} // namespace
