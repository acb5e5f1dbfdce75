#include "kernels.h"

#include <random>

namespace {

constexpr unsigned everyLane = ~0U;

HPCM_DYNAMIC_SHARED(volatile int, outerShared);

TEST(Barrier, RotatesValuesInBlocksOfAnyShape) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  auto upTo = [&](unsigned most) { return unsigned(random() % most + 1); };
  for (int round = 0; round < 30; ++round) {
    const dim3 grid(upTo(4), upTo(3), upTo(2));
    const dim3 block = round == 0 ? dim3(16, 8, 8) : dim3(upTo(40), upTo(5), upTo(3));
    const int size = int(block.x * block.y * block.z), steps = int(upTo(5));
    const Ints results = resultsOf(grid, block, [=] {
      __shared__ int ring[1024];
      int value = IN_GRID;
      for (int step = 0; step < steps; ++step) {
        ring[IN_BLOCK] = value;
        __syncthreads();
        value = ring[(IN_BLOCK + 1) % size];
        __syncthreads();
      }
      return value;
    });
    ASSERT_EQ(results, tabulate(int(results.size()),
                                [=](int i) { return i / size * size + (i + steps) % size; }));
  }
}

TEST(Barrier, DoesNotWaitForThreadsThatHaveReturned) {
  auto staysFor = [](int thread) { return thread * 7 % 4; };
  const Ints results = resultsOf(3, 100, [=] {
    int seen = 0;
    for (int round = 0; round < staysFor(IN_BLOCK); ++round)
      seen += __syncthreads_count(1);
    return seen;
  });
  EXPECT_EQ(results,
            tabulate(300, [=](int i) { return Ints{0, 75, 125, 150}[staysFor(i % 100)]; }));
}

TEST(Barrier, CombinesVotes) {
  EXPECT_EQ(resultsOf(2, 70,
                      [] {
                        int digits = __syncthreads_and(1);
                        digits = digits * 10 + __syncthreads_and(threadIdx.x != 69);
                        digits = digits * 10 + __syncthreads_or(threadIdx.x == 69);
                        return digits * 10 + __syncthreads_or(0);
                      }),
            Ints(140, 1010));
}

TEST(Barrier, AllNamesOfDynamicSharedMemoryAreOneArray) {
  const Ints results = resultsOf(
      5, 64,
      [] {
        HPCM_DYNAMIC_SHARED(__align__(8) unsigned char, bytes);
        reinterpret_cast<int *>(&bytes)[threadIdx.x] = IN_GRID;
        __syncthreads();
        return outerShared[63 - threadIdx.x];
      },
      64 * sizeof(int));
  EXPECT_EQ(results, tabulate(320, [](int i) { return i ^ 63; }));
}

TEST(Barrier, ThreadsMayUseAllOfTheirLocalMemory) {
  const Ints results = resultsOf(1, 3, [] {
    constexpr int count = 500 * 1024 / sizeof(int);
    volatile int local[count];
    for (int i = 0; i < count; i += 256)
      local[i] = IN_BLOCK;
    __syncthreads();
    return local[0] + local[count - 256];
  });
  EXPECT_EQ(results, (Ints{0, 2, 4}));
}

TEST(Warp, ShufflesWithinSegments) {
  for (const int width : {32, 8, 2})
    for (const int step : {0, 1, 5, 16}) {
      auto check = [](auto kernel, auto source) {
        EXPECT_EQ(resultsOf(1, {8, 8}, kernel), tabulate(64, source));
      };
      auto at = [=](int i) { return i - i % width + step % width; };
      auto up = [=](int i) { return i % width >= step ? i - step : i; };
      auto down = [=](int i) { return i % width + step < width ? i + step : i; };
      auto across = [=](int i) { return (i ^ step) / width > i / width ? i : i ^ step; };
      check([=] { return __shfl_sync(everyLane, IN_BLOCK, step, width); }, at);
      check([=] { return __shfl_up_sync(everyLane, double(IN_BLOCK), step, width); }, up);
      check([=] { return __shfl_down_sync(everyLane, float(IN_BLOCK), step, width); }, down);
      check([=] { return __shfl_xor_sync(everyLane, char(IN_BLOCK), step, width); }, across);
      check([=] { return __shfl(IN_BLOCK, step, width); }, at);
      check([=] { return __shfl_up(IN_BLOCK, step, width); }, up);
      check([=] { return __shfl_down(IN_BLOCK, step, width); }, down);
      check([=] { return __shfl_xor(IN_BLOCK, step, width); }, across);
    }
}

TEST(Warp, MasksSplitAWarpAndItJoinsAgain) {
  const Ints results = resultsOf(1, 32, [] {
    int value = IN_BLOCK;
    if (IN_BLOCK % 2 == 1)
      value = __shfl_sync(0xaaaaaaaa, value, 31);
    else if (IN_BLOCK < 4)
      value = __shfl_sync(0x5, value, 2);
    return value * 100 + __shfl_xor_sync(everyLane, value, 1);
  });
  auto first = [](int i) { return i % 2 == 1 ? 31 : i < 4 ? 2 : i; };
  EXPECT_EQ(results, tabulate(32, [=](int i) { return first(i) * 100 + first(i ^ 1); }));
}

TEST(Warp, VotesLeaveOutLanesThatAreGone) {
  auto expected = [](int early, int late) {
    return tabulate(40, [=](int i) { return i == 31 ? 0 : i < 32 ? early : late; });
  };
  auto run = [](auto vote) {
    return resultsOf(1, 40, [=] { return IN_BLOCK == 31 ? 0 : int(vote()); });
  };
  EXPECT_EQ(run([] { return __ballot_sync(everyLane, 1); }), expected(0x7fffffff, 0xff));
  EXPECT_EQ(run([] { return __ballot(IN_BLOCK % 2); }), expected(0x2aaaaaaa, 0xaa));
  EXPECT_EQ(run([] { return __all_sync(everyLane, IN_BLOCK < 39); }), expected(1, 0));
  EXPECT_EQ(run([] { return __all(IN_BLOCK < 39); }), expected(1, 0));
  EXPECT_EQ(run([] { return __any_sync(everyLane, IN_BLOCK == 39); }), expected(0, 1));
  EXPECT_EQ(run([] { return __any(IN_BLOCK == 39); }), expected(0, 1));
}

TEST(Warp, LanesWithoutMasksJoinAfterABranch) {
  const Ints results = resultsOf(1, 32, [] {
    unsigned inside = 0;
    if (IN_BLOCK >= 28)
      inside = __activemask() >> 28;
    return inside * 100 + __popc(__ballot(1));
  });
  EXPECT_EQ(results, tabulate(32, [](int i) { return i >= 28 ? 1532 : 32; }));
}

TEST(Warp, SyncOrdersSharedMemory) {
  const Ints results = resultsOf(2, 64, [] {
    __shared__ int values[64];
    values[threadIdx.x] = IN_GRID;
    __syncwarp();
    return values[threadIdx.x ^ 31];
  });
  EXPECT_EQ(results, tabulate(128, [](int i) { return i ^ 31; }));
}

TEST(Warp, MatchesAndReduces) {
  auto run = [](auto body) { return resultsOf(1, 4, body); };
  EXPECT_EQ(run([] { return __match_any_sync(0xf, IN_BLOCK % 2); }), (Ints{5, 10, 5, 10}));
  int same = 0;
  EXPECT_EQ(run([&] { return __match_all_sync(0xf, 2.5, &same); }), Ints(4, 15));
  EXPECT_EQ(run([&] { return __match_all_sync(0xf, IN_BLOCK, &same); }), Ints(4, 0));
  EXPECT_EQ(run([] { return __reduce_add_sync(0xf, IN_BLOCK - 3); }), Ints(4, -6));
  EXPECT_EQ(run([] { return __reduce_min_sync(0xf, IN_BLOCK - 3); }), Ints(4, -3));
  EXPECT_EQ(run([] { return __reduce_max_sync(0xf, threadIdx.x); }), Ints(4, 3));
  EXPECT_EQ(run([] { return __reduce_and_sync(0xf, threadIdx.x + 4); }), Ints(4, 4));
  EXPECT_EQ(run([] { return __reduce_or_sync(0xf, threadIdx.x); }), Ints(4, 3));
  EXPECT_EQ(run([] { return __reduce_xor_sync(0xf, threadIdx.x + 1); }), Ints(4, 4));
}

TEST(CooperationDeathTest, MistakesNameTheLaunch) {
  auto deadlock = [] { return threadIdx.x == 0 ? __syncthreads_or(0) : __any_sync(everyLane, 0); };
  EXPECT_DEATH(resultsOf(1, 2, deadlock), "kernels.h:[0-9]+: error: deadlock in a kernel");
  EXPECT_DEATH(resultsOf(1, 2, [] { return __any_sync(1, 0); }), "mask that leaves it out");
  EXPECT_DEATH(resultsOf(1, 1, [] { return hpcmDeviceSynchronize(); }), "a kernel cannot launch");
  EXPECT_DEATH(__syncthreads(), "host code called a kernel");
}

} // namespace
