// Cooperative groups. Each thread compares what a call gives with what its rank implies.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>

namespace cg = cooperative_groups;

__managed__ int checks;

#define EXPECT(condition) \
  ((condition) ? atomicAdd(&checks, 1) : printf("line %d fails in thread %d\n", __LINE__, t))

struct Triple { int a, b, c; };

__device__ int sumThroughMemory(cg::thread_group group, int *scratch, int value) {
  const int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half)
      value += scratch[rank + half];
    group.sync();
  }
  return value;
}

__global__ void blocksAndTiles(const int *numbers) {
  __shared__ int scratch[64];
  cg::thread_block block = cg::this_thread_block();
  const int t = block.thread_rank();
  EXPECT(cg::this_grid().thread_rank() == blockIdx.x * 64 + threadIdx.y * 16 + threadIdx.x);
  cg::memcpy_async(block, scratch, numbers, sizeof scratch);
  cg::wait(block);
  EXPECT(scratch[63 - t] == 63 - t);
  cg::sync(block);
  const int all = sumThroughMemory(block, scratch, t);
  EXPECT(t != 0 || all == 2016);
  const int four = sumThroughMemory(cg::tiled_partition(block, 4), scratch + t / 4 * 4, t);
  EXPECT(t % 4 != 0 || four == 4 * t + 6);

  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  auto tile = cg::tiled_partition<8>(warp);
  const int first = t / 8 * 8, rank = t % 8;
  EXPECT(tile.thread_rank() == rank && tile.meta_group_rank() == t % 32 / 8 && tile.meta_group_size() == 4);
  EXPECT(tile.shfl(Triple{1, 2, t}, 3).c == first + 3);
  EXPECT(tile.shfl_down(t, 3) == (rank < 5 ? t + 3 : t));
  EXPECT(tile.shfl_up(t, 2) == (rank >= 2 ? t - 2 : t));
  EXPECT(tile.shfl_xor(t, 5) == (t ^ 5));
  EXPECT(tile.ballot(t % 4 == 1) == 0x22);
  EXPECT(!!tile.any(t == 9) == (first == 8));
  EXPECT(!!tile.all(t != 9) == (first != 8));
  EXPECT(tile.match_any(t / 2) == 3u << rank / 2 * 2);
  EXPECT(cg::reduce(warp, double(t), cg::plus<double>()) == 496 + t / 32 * 1024);
  EXPECT(cg::reduce(tile, t, cg::greater<int>()) == first + 7);
  EXPECT(cg::exclusive_scan(tile, 2) == 2 * rank);

  cg::coalesced_group side = cg::binary_partition(warp, t % 4 == 0);
  EXPECT(cg::reduce(side, 1, cg::plus<int>()) == (t % 4 == 0 ? 8 : 24));
  cg::coalesced_group same = cg::labeled_partition(warp, t % 4);
  EXPECT(cg::inclusive_scan(same, 1) == t % 32 / 4 + 1 && same.meta_group_rank() == t % 4);
  EXPECT(same.ballot(t % 8 >= 4) == 0xaa);
}

// The usual warp-aggregated counter.
__global__ void takeTickets(int *counter, int *taken) {
  if (threadIdx.x % 3 == 0) {
    cg::coalesced_group active = cg::coalesced_threads();
    int base = 0;
    if (active.thread_rank() == 0)
      base = atomicAdd(counter, active.size());
    atomicAdd(taken + active.shfl(base, 0) + active.thread_rank(), 1);
  }
}

int main() {
  int *numbers;
  cudaMallocManaged(&numbers, 65 * sizeof(int));
  for (int i = 0; i < 64; ++i)
    numbers[i] = i;
  blocksAndTiles<<<2, dim3(16, 4)>>>(numbers);
  cudaMemset(numbers, 0, 65 * sizeof(int));
  takeTickets<<<2, 70>>>(numbers + 64, numbers);
  cudaDeviceSynchronize();
  int once = 0;
  for (int i = 0; i < 64; ++i)
    once += numbers[i] == 1;
  printf("%d checks held\n%d of %d tickets taken once\n", checks, once, numbers[64]);
}
