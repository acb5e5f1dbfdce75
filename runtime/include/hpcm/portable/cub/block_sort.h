// CUB's block-wide sorts. One thread merges the items' positions, which is stable.
#ifndef HPCM_PORTABLE_CUB_BLOCK_SORT_H
#define HPCM_PORTABLE_CUB_BLOCK_SORT_H

#include <hpcm/portable/cub/block_transfer.h>

namespace cub {
namespace detail {

// Merges the sorted runs [begin, middle) and [middle, end), as places [from, to) of the result.
// `move(source, place)` moves an item, and `before(a, b)` compares those at two sources.
template <class Index, class Before, class Move>
__device__ void merge(Index begin, Index middle, Index end, Index from, Index to, Before before,
                      Move move) {
  // How many of the items before `from` come from the first run.
  const Index skipped = from - begin;
  Index low = skipped > end - middle ? skipped - (end - middle) : 0;
  for (Index high = skipped < middle - begin ? skipped : middle - begin; low < high;) {
    const Index taken = low + (high - low) / 2;
    if (before(middle + (skipped - taken - 1), begin + taken))
      high = taken;
    else
      low = taken + 1;
  }
  Index left = begin + low, right = middle + (skipped - low);
  for (Index place = from; place < to; ++place)
    move(left == middle || (right < end && before(right, left)) ? right++ : left++, place);
}

template <class Key, class Value, int Total>
struct SortContents {
  static_assert(Total <= 65536, "a block sorts at most 65536 items");
  Key keys[Total];
  Value values[std::is_same<Value, NullType>::value ? 1 : Total];
  unsigned short order[2][Total];
  Once once;
};

template <class Key, class Value, int Threads, int Count>
class BlockSort : public BlockPrimitive<BlockSort<Key, Value, Threads, Count>,
                                        SortContents<Key, Value, Threads * Count>> {
public:
  using BlockSort::BlockPrimitive::BlockPrimitive;

protected:
  // The items after the valid ones stay where they are.
  template <class Before>
  __device__ void sort(Key *keys, Value *values, Before before, bool toStriped,
                       int valid = Threads * Count) {
    auto &all = this->shared;
    for (int item = 0, place = this->rank * Count; item < Count; ++item, ++place) {
      all.keys[place] = keys[item];
      if (values)
        all.values[place] = values[item];
      all.order[0][place] = all.order[1][place] = place;
    }
    const int count = valid < Threads * Count ? valid : Threads * Count;
    int passes = 0;
    while (1 << passes < count)
      ++passes;
    all.once([&] {
      for (int pass = 0; pass < passes; ++pass)
        mergeRuns(all.order[pass % 2], all.order[1 - pass % 2], 1 << pass, count, before);
    });
    const Arrangement places =
        toStriped ? Arrangement{this->rank, Threads} : Arrangement{this->rank * Count, 1};
    for (int item = 0; item < Count; ++item) {
      const int source = all.order[passes % 2][places[item]];
      keys[item] = all.keys[source];
      if (values)
        values[item] = all.values[source];
    }
  }

private:
  template <class Before>
  __device__ void mergeRuns(const unsigned short *from, unsigned short *to, int run, int count,
                            Before before) {
    Key *keys = this->shared.keys;
    for (int begin = 0; begin < count; begin += 2 * run) {
      const int middle = CUB_MIN(begin + run, count), end = CUB_MIN(middle + run, count);
      merge(
          begin, middle, end, begin, end,
          [&](int a, int b) { return before(keys[from[a]], keys[from[b]]); },
          [&](int source, int place) { to[place] = from[source]; });
    }
  }
};

template <class Key>
struct RadixOrder {
  bool descending;
  int begin, end;
  __host__ __device__ bool operator()(Key a, Key b) const {
    return radixBits(a, descending, begin, end) < radixBits(b, descending, begin, end);
  }
};

} // namespace detail

template <class Key, int X, int Count, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int Y = 1, int Z = 1, int = 0>
struct BlockRadixSort : detail::BlockSort<Key, Value, X * Y * Z, Count> {
  using detail::BlockSort<Key, Value, X * Y * Z, Count>::BlockSort;

#define HPCM_SORT(name, descending, toStriped)                                                     \
  __device__ void name(Key(&keys)[Count], int begin = 0, int end = 8 * sizeof(Key)) {              \
    this->sort(keys, nullptr, detail::RadixOrder<Key>{descending, begin, end}, toStriped);         \
  }                                                                                                \
  __device__ void name(Key(&keys)[Count], Value(&values)[Count], int begin = 0,                    \
                       int end = 8 * sizeof(Key)) {                                                \
    this->sort(keys, values, detail::RadixOrder<Key>{descending, begin, end}, toStriped);          \
  }
  HPCM_SORT(Sort, false, false)
  HPCM_SORT(SortDescending, true, false)
  HPCM_SORT(SortBlockedToStriped, false, true)
  HPCM_SORT(SortDescendingBlockedToStriped, true, true)
#undef HPCM_SORT
};

template <class Key, int X, int Count, class Value = NullType, int Y = 1, int Z = 1>
struct BlockMergeSort : detail::BlockSort<Key, Value, X * Y * Z, Count> {
  using detail::BlockSort<Key, Value, X * Y * Z, Count>::BlockSort;

  template <class Before>
  __device__ void Sort(Key (&keys)[Count], Before before, int valid = INT_MAX, Key = Key()) {
    this->sort(keys, nullptr, before, false, valid);
  }
  template <class Before>
  __device__ void Sort(Key (&keys)[Count], Value (&values)[Count], Before before,
                       int valid = INT_MAX, Key = Key()) {
    this->sort(keys, values, before, false, valid);
  }
  template <class... Arguments>
  __device__ void StableSort(Arguments &&...arguments) {
    Sort(arguments...);
  }
};

} // namespace cub

#endif
