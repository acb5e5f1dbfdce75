// The hip device's warp functions, on a model of AMD's wavefronts, against the cpu device's own.
#include "kernels.h"

namespace amd {
namespace hpcm::wavefront {
namespace {

// A block is one wavefront, and its barriers stand for lockstep.
unsigned lane() { return threadIdx.x; }

unsigned long long ballot(bool vote) {
  static __shared__ unsigned long long votes;
  votes = 0;
  __syncthreads();
  votes |= static_cast<unsigned long long>(vote) << lane();
  __syncthreads();
  const unsigned long long all = votes;
  __syncthreads();
  return all;
}

int read(int word, unsigned source) {
  static __shared__ int words[64];
  words[lane()] = word;
  __syncthreads();
  const int theirs = source < blockDim.x ? words[source] : 0;
  __syncthreads();
  return theirs;
}

[[maybe_unused]] void order() { __syncthreads(); }

} // namespace
} // namespace hpcm::wavefront

#include <hpcm/hip/warp.h>
} // namespace amd

namespace {

int valueOfLane() { return int(threadIdx.x * 2654435761U >> 20) - 2000; }

// The lanes of a warp form two groups, which call at once.
unsigned groupOfLane() { return threadIdx.x % 32 % 3 == 0 ? 0x49249249U : ~0x49249249U; }

#define EXPECT_AGREEMENT(threads, call)                                                            \
  EXPECT_EQ(resultsOf(1, threads, [&] { return amd::call; }),                                      \
            resultsOf(1, threads, [&] { return ::call; }))

TEST(Wavefront, ShufflesStayWithinAWarpOf32) {
  for (const int width : {32, 8, 2})
    for (const int which : {0, 1, 5, 16, 31, 33}) {
      EXPECT_AGREEMENT(64, __shfl_sync(~0U, valueOfLane(), which, width));
      EXPECT_AGREEMENT(64, __shfl_up_sync(~0U, valueOfLane(), which, width));
      EXPECT_AGREEMENT(64, __shfl_down_sync(~0U, valueOfLane() / 3.0, which, width) * 1000);
      EXPECT_AGREEMENT(64, __shfl_xor_sync(~0U, valueOfLane(), which, width));
    }
  EXPECT_EQ(resultsOf(1, 64, [] { return amd::__shfl_down(threadIdx.x, 16); }),
            tabulate(64, [](int i) { return i % 32 < 16 ? i + 16 : i; }));
}

TEST(Wavefront, VotesAndMasksAreThoseOfTheCallersWarp) {
  for (const int threads : {64, 45, 32, 7}) {
    EXPECT_AGREEMENT(threads, __activemask());
    EXPECT_AGREEMENT(threads, __ballot(valueOfLane() > 0));
    EXPECT_AGREEMENT(threads, __ballot_sync(groupOfLane(), valueOfLane() > 0));
    EXPECT_AGREEMENT(threads, __any_sync(groupOfLane(), threadIdx.x == 35));
    EXPECT_AGREEMENT(threads, __all_sync(groupOfLane(), threadIdx.x != 35));
    EXPECT_AGREEMENT(threads, __match_any_sync(groupOfLane(), valueOfLane() % 4));
    EXPECT_AGREEMENT(threads, __reduce_add_sync(groupOfLane(), valueOfLane()));
    EXPECT_AGREEMENT(threads, __reduce_min_sync(groupOfLane(), valueOfLane()));
  }
}

} // namespace
