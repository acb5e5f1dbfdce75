// CUB's warp primitives. They use only shuffles, since CUB's own do, and programs count on that
// when they share or reuse the temporary storage.
#ifndef HPCM_PORTABLE_CUB_WARP_H
#define HPCM_PORTABLE_CUB_WARP_H

#include <hpcm/portable/cub/basics.h>
#include <hpcm/portable/lanes.h>

namespace cub {
namespace detail {

// A size that is no power of two takes the first lanes of a warp, as in CUB.
template <int Size>
struct LogicalWarp {
  static_assert(Size >= 1 && Size <= 32, "a logical warp has 1 to 32 lanes");
  static constexpr unsigned stride = (Size & (Size - 1)) == 0 ? Size : 32;

  int rank = int(hpcm::portable::lane() % stride);
  unsigned first = hpcm::portable::lane() - rank;
  unsigned mask = hpcm::portable::laneRange(first, Size);

  // A rank beyond either end gives the caller's own value.
  template <class T>
  __device__ T read(T value, int from) const {
    return hpcm::portable::readLane(mask, value, first + (from >= 0 && from < Size ? from : rank));
  }
};

} // namespace detail

__device__ inline unsigned LaneId() { return hpcm::portable::lane(); }
__device__ inline unsigned WarpId() { return hpcm::portable::threadRank() / 32; }

template <int Size, class T>
__device__ T ShuffleIndex(T value, int source, unsigned mask) {
  return hpcm::portable::readLane(mask, value, LaneId() / Size * Size + unsigned(source) % Size);
}
template <int Size, class T>
__device__ T ShuffleUp(T value, int offset, int firstLane, unsigned mask) {
  const int rank = int(LaneId() % Size);
  return ShuffleIndex<Size>(value, rank - offset >= firstLane ? rank - offset : rank, mask);
}
template <int Size, class T>
__device__ T ShuffleDown(T value, int offset, int lastLane, unsigned mask) {
  const int rank = int(LaneId() % Size);
  return ShuffleIndex<Size>(value, rank + offset <= lastLane ? rank + offset : rank, mask);
}

template <class T, int Size = 32, int = 0>
class WarpReduce {
public:
  struct TempStorage {};
  __device__ WarpReduce(TempStorage &) {}

  template <class Combine>
  __device__ T Reduce(T value, Combine combine, int valid = Size) {
    const int end = valid < Size ? valid : Size;
    for (int offset = 1; offset < Size; offset *= 2) {
      const T later = warp.read(value, warp.rank + offset);
      if (warp.rank + offset < end)
        value = combine(value, later);
    }
    return value;
  }
  __device__ T Sum(T value, int valid = Size) { return Reduce(value, cub::Sum(), valid); }
  __device__ T Min(T value, int valid = Size) { return Reduce(value, cub::Min(), valid); }
  __device__ T Max(T value, int valid = Size) { return Reduce(value, cub::Max(), valid); }

  template <class Flag, class Combine>
  __device__ T TailSegmentedReduce(T value, Flag isTail, Combine combine) {
    return Reduce(value, combine, segmentEnd(votes(isTail)));
  }
  template <class Flag, class Combine>
  __device__ T HeadSegmentedReduce(T value, Flag isHead, Combine combine) {
    return Reduce(value, combine, segmentEnd(votes(isHead) >> 1));
  }
  template <class Flag>
  __device__ T TailSegmentedSum(T value, Flag isTail) {
    return TailSegmentedReduce(value, isTail, cub::Sum());
  }
  template <class Flag>
  __device__ T HeadSegmentedSum(T value, Flag isHead) {
    return HeadSegmentedReduce(value, isHead, cub::Sum());
  }

private:
  __device__ unsigned votes(bool vote) const {
    return __ballot_sync(warp.mask, vote) >> warp.first;
  }
  __device__ int segmentEnd(unsigned tails) const {
    return tails >> warp.rank ? warp.rank + __ffs(int(tails >> warp.rank)) : Size;
  }

  detail::LogicalWarp<Size> warp;
};

template <class T, int Size = 32, int = 0>
class WarpScan {
public:
  struct TempStorage {};
  __device__ WarpScan(TempStorage &) {}

  __device__ T Broadcast(T value, unsigned source) { return warp.read(value, int(source)); }

  template <class Combine>
  __device__ void InclusiveScan(T value, T &output, Combine combine) {
    for (int offset = 1; offset < Size; offset *= 2) {
      const T earlier = warp.read(value, warp.rank - offset);
      if (warp.rank >= offset)
        value = combine(earlier, value);
    }
    output = value;
  }
  template <class Combine>
  __device__ void InclusiveScan(T value, T &output, Combine combine, T &total) {
    InclusiveScan(value, output, combine);
    total = Broadcast(output, Size - 1);
  }

  template <class Combine>
  __device__ void Scan(T value, T &inclusive, T &exclusive, Combine combine) {
    InclusiveScan(value, inclusive, combine);
    exclusive = warp.read(inclusive, warp.rank - 1);
  }
  template <class Combine>
  __device__ void Scan(T value, T &inclusive, T &exclusive, T initial, Combine combine) {
    Scan(value, inclusive, exclusive, combine);
    inclusive = combine(initial, inclusive);
    exclusive = after(initial, exclusive, combine);
  }

  template <class Combine>
  __device__ void ExclusiveScan(T value, T &output, Combine combine) {
    Scan(value, value, output, combine);
  }
  template <class Combine>
  __device__ void ExclusiveScan(T value, T &output, T initial, Combine combine) {
    Scan(value, value, output, initial, combine);
  }
  template <class Combine>
  __device__ void ExclusiveScan(T value, T &output, Combine combine, T &total) {
    Scan(value, value, output, combine);
    total = Broadcast(value, Size - 1);
  }
  template <class Combine>
  __device__ void ExclusiveScan(T value, T &output, T initial, Combine combine, T &total) {
    ExclusiveScan(value, output, combine, total);
    output = after(initial, output, combine);
  }

  __device__ void InclusiveSum(T value, T &output) { InclusiveScan(value, output, Sum()); }
  __device__ void InclusiveSum(T value, T &output, T &total) {
    InclusiveScan(value, output, Sum(), total);
  }
  __device__ void ExclusiveSum(T value, T &output) { ExclusiveScan(value, output, T(), Sum()); }
  __device__ void ExclusiveSum(T value, T &output, T &total) {
    ExclusiveScan(value, output, T(), Sum(), total);
  }

private:
  template <class Combine>
  __device__ T after(T initial, T exclusive, Combine combine) const {
    return warp.rank == 0 ? initial : T(combine(initial, exclusive));
  }

  detail::LogicalWarp<Size> warp;
};

} // namespace cub

#endif
