// Stands in for cooperative_groups.h and its folder, on devices that have none of their own.
#ifndef HPCM_PORTABLE_COOPERATIVE_GROUPS_H
#define HPCM_PORTABLE_COOPERATIVE_GROUPS_H

#ifdef __HPCMCC__

#include <hpcm/portable/cuda_only.h>
#include <hpcm/portable/lanes.h>
#include <type_traits>

namespace cooperative_groups {

// The whole block, or some lanes of the caller's warp.
class thread_group {
public:
  __device__ explicit thread_group(unsigned laneMask = 0) : lanes(laneMask) {}

  __device__ void sync() const {
    if (lanes)
      __syncwarp(lanes);
    else
      __syncthreads();
  }
  __device__ unsigned long long thread_rank() const {
    return lanes ? rankInLanes() : hpcm::portable::threadRank();
  }
  __device__ unsigned long long size() const {
    return lanes ? __popc(lanes) : hpcm::portable::blockSize();
  }
  __device__ unsigned long long num_threads() const { return size(); }

  // The lanes of the caller's tile, if the group is cut into tiles of this size.
  __device__ unsigned tileLanes(unsigned tile) const {
    const unsigned first = unsigned(thread_rank()) / tile * tile;
    if (!lanes)
      return hpcm::portable::laneRange(first % 32, min(tile, unsigned(size()) - first));
    unsigned chosen = 0;
    for (unsigned left = lanes, rank = 0; left != 0; left &= left - 1, ++rank)
      if (rank - first < tile)
        chosen |= left & -left;
    return chosen;
  }

protected:
  __device__ unsigned rankInLanes() const {
    return __popc(lanes & ((1U << hpcm::portable::lane()) - 1));
  }

  unsigned lanes;
};

class thread_block : public thread_group {
public:
  __device__ static void sync() { __syncthreads(); }
  __device__ static unsigned thread_rank() { return hpcm::portable::threadRank(); }
  __device__ static unsigned size() { return hpcm::portable::blockSize(); }
  __device__ static unsigned num_threads() { return size(); }
  __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  __device__ static dim3 group_dim() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  __device__ static dim3 dim_threads() { return group_dim(); }
};

#define HPCM_GRID_SYNC                                                                             \
  HPCM_CUDA_ONLY("split the kernel at each grid-wide barrier and launch the parts in turn")

// No thread_group, since that could be made to wait for the grid.
class grid_group {
public:
  __device__ void sync() const HPCM_GRID_SYNC;
  __device__ bool is_valid() const { return false; }
  __device__ static unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
  }
  __device__ static unsigned long long num_blocks() {
    return 1ULL * gridDim.x * gridDim.y * gridDim.z;
  }
  __device__ static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  __device__ static unsigned long long size() { return num_blocks() * thread_block::size(); }
  __device__ static unsigned long long num_threads() { return size(); }
  __device__ static dim3 block_index() { return thread_block::group_index(); }
  __device__ static dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  __device__ static dim3 group_dim() { return dim_blocks(); }
};

__device__ void sync(const grid_group &) HPCM_GRID_SYNC;
__device__ void synchronize(const grid_group &) HPCM_GRID_SYNC;
__device__ grid_group this_multi_grid() HPCM_GRID_SYNC;
__device__ thread_block this_cluster()
    HPCM_CUDA_ONLY("exchange data between blocks through global memory and another launch");
#undef HPCM_GRID_SYNC

class coalesced_group : public thread_group {
public:
  __device__ explicit coalesced_group(unsigned laneMask, unsigned rank = 0, unsigned groups = 1)
      : thread_group(laneMask), groupRank(rank), groupCount(groups) {}

  __device__ void sync() const { __syncwarp(lanes); }
  __device__ unsigned thread_rank() const { return rankInLanes(); }
  __device__ unsigned size() const { return __popc(lanes); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned meta_group_rank() const { return groupRank; }
  __device__ unsigned meta_group_size() const { return groupCount; }

  template <class T>
  __device__ T shfl(T value, unsigned rank) const {
    return hpcm::portable::readLane(lanes, value, laneOf(rank % size()));
  }
  template <class T>
  __device__ T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class T>
  __device__ T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }
  __device__ int any(int vote) const { return __any_sync(lanes, vote); }
  __device__ int all(int vote) const { return __all_sync(lanes, vote); }
  __device__ unsigned ballot(int vote) const { return byRank(__ballot_sync(lanes, vote)); }
  template <class T>
  __device__ unsigned match_any(T value) const {
    return byRank(__match_any_sync(lanes, value));
  }
  template <class T>
  __device__ unsigned match_all(T value, int &allSame) const {
    return byRank(__match_all_sync(lanes, value, &allSame));
  }

  __device__ unsigned laneMask() const { return lanes; }

private:
  __device__ unsigned firstLane() const { return __ffs(int(lanes)) - 1; }
  __device__ bool hasGaps() const {
    const unsigned shifted = lanes >> firstLane();
    return (shifted & (shifted + 1)) != 0;
  }
  __device__ unsigned laneOf(unsigned rank) const {
    if (!hasGaps())
      return firstLane() + rank;
    unsigned left = lanes;
    for (; rank != 0; --rank)
      left &= left - 1;
    return __ffs(int(left)) - 1;
  }
  // Turns a bit for each lane into a bit for each rank.
  __device__ unsigned byRank(unsigned bits) const {
    if (!hasGaps())
      return (bits & lanes) >> firstLane();
    unsigned packed = 0;
    for (unsigned left = lanes, rank = 0; left != 0; left &= left - 1, ++rank)
      packed |= unsigned((bits & left & -left) != 0) << rank;
    return packed;
  }

  unsigned groupRank, groupCount;
};

template <unsigned Size, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(Size != 0 && Size <= 32 && (Size & (Size - 1)) == 0,
                "except with HPCM_DEVICE=cuda, a tile has 1, 2, 4, 8, 16 or 32 threads");

public:
  __device__ thread_block_tile(unsigned rank, unsigned groups)
      : coalesced_group(hpcm::portable::laneRange(hpcm::portable::lane() / Size * Size, Size), rank,
                        groups) {}
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<Size, Other> &tile)
      : coalesced_group(tile) {}

  __device__ static unsigned thread_rank() { return hpcm::portable::threadRank() % Size; }
  __host__ __device__ static constexpr unsigned size() { return Size; }
  __host__ __device__ static constexpr unsigned num_threads() { return Size; }

  template <class T>
  __device__ T shfl_xor(T value, unsigned bits) const {
    return shfl(value, bits < Size ? thread_rank() ^ bits : thread_rank());
  }
};

__device__ inline thread_block this_thread_block() { return thread_block(); }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return {0, 1}; }
// The line tells the cpu device which lanes are in the same place.
__device__ inline coalesced_group coalesced_threads(int line = __builtin_LINE()) {
#ifdef HPCM_DEVICE_HIP
  return (void)line, coalesced_group(__activemask());
#else
  return coalesced_group(__activemask(line));
#endif
}

template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}

__device__ inline coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
  if (size == 0 || size > 32 || (size & (size - 1)) != 0)
    __trap();
  return coalesced_group(parent.tileLanes(size), unsigned(parent.thread_rank() / size),
                         unsigned((parent.size() + size - 1) / size));
}

__device__ inline coalesced_group binary_partition(const coalesced_group &parent, bool side) {
  const unsigned all = parent.laneMask(), yes = __ballot_sync(all, side);
  const unsigned no = __ballot_sync(all, !side);
  return yes && no ? coalesced_group(side ? yes : no, side, 2) : coalesced_group(yes | no);
}

template <class Label>
__device__ coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
  const unsigned same = __match_any_sync(parent.laneMask(), label);
  const unsigned leader = __ffs(int(same)) - 1;
  const unsigned leaders = __ballot_sync(parent.laneMask(), hpcm::portable::lane() == leader);
  return coalesced_group(same, __popc(leaders & ((1U << leader) - 1)), __popc(leaders));
}

#define HPCM_FOR_GROUPS(name, member)                                                              \
  template <class Group>                                                                           \
  __device__ auto name(const Group &group) -> decltype(group.member()) {                           \
    return group.member();                                                                         \
  }
HPCM_FOR_GROUPS(thread_rank, thread_rank)
HPCM_FOR_GROUPS(group_size, size)
#undef HPCM_FOR_GROUPS

template <class Group>
__device__ void sync(const Group &group) {
  group.sync();
}
template <class Group>
__device__ void synchronize(const Group &group) {
  group.sync();
}

#define HPCM_OPERATOR(name, ...)                                                                   \
  template <class T>                                                                               \
  struct name {                                                                                    \
    __device__ T operator()(T a, T b) const { return __VA_ARGS__; }                                \
  }
HPCM_OPERATOR(plus, a + b);
HPCM_OPERATOR(less, b < a ? b : a);
HPCM_OPERATOR(greater, a < b ? b : a);
HPCM_OPERATOR(bit_and, (a & b));
HPCM_OPERATOR(bit_or, a | b);
HPCM_OPERATOR(bit_xor, a ^ b);
#undef HPCM_OPERATOR

template <class T, class Combine = plus<T>>
__device__ T inclusive_scan(const coalesced_group &group, T value, Combine combine = {}) {
  for (unsigned offset = 1; offset < group.size(); offset *= 2) {
    const T earlier = group.shfl_up(value, offset);
    if (group.thread_rank() >= offset)
      value = combine(earlier, value);
  }
  return value;
}

template <class T, class Combine = plus<T>>
__device__ T exclusive_scan(const coalesced_group &group, T value, Combine combine = {}) {
  value = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T() : value;
}

template <class T, class Combine>
__device__ T reduce(const coalesced_group &group, T value, Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Parent, class T, class Combine>
__device__ T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  for (unsigned bits = Size / 2; bits != 0; bits /= 2)
    value = combine(value, tile.shfl_xor(value, bits));
  return value;
}

// The copy is made at once, so waiting for it only needs the other threads.
template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, const T *from, size_t bytes) {
  const size_t each = (bytes + group.size() - 1) / group.size(), first = each * group.thread_rank();
  if (first < bytes)
    __builtin_memcpy(reinterpret_cast<char *>(to) + first,
                     reinterpret_cast<const char *>(from) + first,
                     each < bytes - first ? each : bytes - first);
}
template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
  memcpy_async(group, to, from, sizeof(T) * (room < count ? room : count));
}
template <class Group>
__device__ void wait(const Group &group) {
  group.sync();
}
template <unsigned Pending, class Group>
__device__ void wait_prior(const Group &group) {
  group.sync();
}

} // namespace cooperative_groups

#endif

#endif
