// CUB's device-wide sorts. All are stable.
#ifndef HPCM_PORTABLE_CUB_DEVICE_SORT_H
#define HPCM_PORTABLE_CUB_DEVICE_SORT_H

#include <hpcm/portable/cub/block_sort.h>
#include <hpcm/portable/cub/device_steps.h>

namespace cub {
namespace detail {

// Keys, and the values that move with them unless their type is NullType.
template <class Keys, class Values>
struct Pairs {
  static constexpr bool hasValues = !std::is_same<ValueOf<Values>, NullType>::value;
  Keys keys;
  Values values;

  template <class From>
  __host__ __device__ void take(size_t place, const From &from, size_t source) const {
    keys[place] = from.keys[source];
    if (hasValues)
      values[place] = from.values[source];
  }
};

template <class Key, class Value>
Pairs<Key *, Value *> reservePairs(Steps &steps, size_t count) {
  return {steps.reserve<Key>(count),
          steps.reserve<Value>(std::is_same<Value, NullType>::value ? 0 : count)};
}

template <class From, class To>
hpcmError_t copyPairs(Steps &steps, From from, To to, size_t count) {
  return steps.runEach(count, [=](size_t item) { to.take(item, from, item); }, fewestItems);
}

// Sorts by one digit of at most 8 bits. `starts` has room for 256 counts a chunk, and 256 more.
template <class From, class To, class Key>
hpcmError_t sortByDigit(Steps &steps, From from, To to, Chunks chunks, size_t *starts,
                        RadixOrder<Key> digit) {
  size_t *totals = starts + 256 * chunks.count;
  const auto digitAt = [=](size_t item) {
    return radixBits(from.keys[item], digit.descending, digit.begin, digit.end);
  };
  steps.run(chunks.count, [=](size_t chunk) {
    size_t *own = starts + 256 * chunk;
    for (int value = 0; value < 256; ++value)
      own[value] = 0;
    for (size_t item = chunks.begin(chunk), end = chunks.end(chunk); item < end; ++item)
      ++own[digitAt(item)];
  });
  steps.run(256, [=](size_t value) {
    size_t total = 0;
    for (size_t chunk = 0; chunk < chunks.count; ++chunk) {
      const size_t found = starts[256 * chunk + value];
      starts[256 * chunk + value] = total;
      total += found;
    }
    totals[value] = total;
  });
  return steps.run(chunks.count, [=](size_t chunk) {
    size_t *own = starts + 256 * chunk;
    for (size_t value = 0, smaller = 0; value < 256; smaller += totals[value++])
      own[value] += smaller;
    for (size_t item = chunks.begin(chunk), end = chunks.end(chunk); item < end; ++item)
      to.take(own[digitAt(item)]++, from, item);
  });
}

template <class Key, class Value>
hpcmError_t radixSort(Steps steps, Pairs<const Key *, const Value *> input,
                      Pairs<Key *, Value *> output, size_t count, RadixOrder<Key> order) {
  const Chunks chunks(count, 16 * fewestItems);
  size_t *starts = steps.reserve<size_t>(256 * (chunks.count + 1));
  const auto spare = reservePairs<Key, Value>(steps, count);
  int passes = (order.end - order.begin + 7) / 8;
  // The last pass writes the output, and the first must not write what it reads.
  if (passes <= 0 || (passes % 2 == 1 && (input.keys == output.keys ||
                                          (input.values && input.values == output.values)))) {
    copyPairs(steps, input, spare, count);
    input = {spare.keys, spare.values};
  }
  hpcmError_t error = passes <= 0 ? copyPairs(steps, input, output, count) : hpcmSuccess;
  for (int bit = order.begin; passes > 0; --passes, bit += 8) {
    const auto to = passes % 2 == 1 ? output : spare;
    error = sortByDigit(steps, input, to, chunks, starts,
                        RadixOrder<Key>{order.descending, bit, CUB_MIN(bit + 8, order.end)});
    input = {to.keys, to.values};
  }
  return error;
}

// Writes places [from, to) of the merge of each two runs of the items in [first, last).
template <class Arrays, class Before>
__device__ void mergePass(Arrays source, Arrays target, size_t first, size_t last, size_t run,
                          size_t from, size_t to, Before &before) {
  for (size_t begin = from - (from - first) % (2 * run); begin < to; begin += 2 * run) {
    const size_t middle = CUB_MIN(begin + run, last), end = CUB_MIN(middle + run, last);
    merge(
        begin, middle, end, CUB_MAX(begin, from), CUB_MIN(end, to),
        [&](size_t a, size_t b) -> bool { return before(source.keys[a], source.keys[b]); },
        [&](size_t item, size_t place) { target.take(place, source, item); });
  }
}

template <class Keys, class Values, class Before>
hpcmError_t mergeSort(Steps steps, Pairs<Keys, Values> items, size_t count, Before before) {
  auto source = reservePairs<ValueOf<Keys>, ValueOf<Values>>(steps, count);
  auto target = reservePairs<ValueOf<Keys>, ValueOf<Values>>(steps, count);
  const Chunks chunks(count, fewestItems);
  copyPairs(steps, items, source, count);
  for (size_t run = 1; run < count; run *= 2, std::swap(source, target))
    steps.run(chunks.count, [=](size_t chunk) mutable {
      mergePass(source, target, 0, count, run, chunks.begin(chunk), chunks.end(chunk), before);
    });
  return copyPairs(steps, source, items, count);
}

template <class Key, class Value, class Begins, class Ends>
hpcmError_t segmentedSort(Steps steps, Pairs<const Key *, const Value *> input,
                          Pairs<Key *, Value *> output, size_t count, size_t segments,
                          Begins begins, Ends ends, RadixOrder<Key> order) {
  const auto one = reservePairs<Key, Value>(steps, count);
  const auto other = reservePairs<Key, Value>(steps, count);
  return steps.runEach(segments, [=](size_t segment) mutable {
    if (!(begins[segment] < ends[segment]))
      return;
    const size_t first = begins[segment], last = ends[segment];
    for (size_t item = first; item < last; ++item)
      one.take(item, input, item);
    bool inOne = true;
    for (size_t run = 1; run < last - first; run *= 2, inOne = !inOne)
      mergePass(inOne ? one : other, inOne ? other : one, first, last, run, first, last, order);
    for (size_t item = first; item < last; ++item)
      output.take(item, inOne ? one : other, item);
  });
}

} // namespace detail

// The four forms of a radix sort, in one direction. A DoubleBuffer's result is in its other half.
#define HPCM_BITS int begin = 0, int end = 8 * sizeof(Key), HPCM_CUB_STREAM
#define HPCM_RADIX_SORTS(Direction, descending)                                                    \
  template <class Key, class Value HPCM_TYPES>                                                     \
  static hpcmError_t SortPairs##Direction(void *storage, size_t &bytes, const Key *keys,           \
                                          Key *sortedKeys, const Value *values,                    \
                                          Value *sortedValues, HPCM_EXTENT, HPCM_BITS) {           \
    return HPCM_SORT<Key, Value>({storage, bytes, stream}, {keys, values},                         \
                                 {sortedKeys, sortedValues}, HPCM_PASSED,                          \
                                 {descending, begin, end});                                        \
  }                                                                                                \
  template <class Key HPCM_TYPES>                                                                  \
  static hpcmError_t SortKeys##Direction(void *storage, size_t &bytes, const Key *keys,            \
                                         Key *sortedKeys, HPCM_EXTENT, HPCM_BITS) {                \
    return SortPairs##Direction<Key, NullType>(storage, bytes, keys, sortedKeys, nullptr, nullptr, \
                                               HPCM_PASSED, begin, end, stream);                   \
  }                                                                                                \
  template <class Key, class Value HPCM_TYPES>                                                     \
  static hpcmError_t SortPairs##Direction(void *storage, size_t &bytes, DoubleBuffer<Key> &keys,   \
                                          DoubleBuffer<Value> &values, HPCM_EXTENT, HPCM_BITS) {   \
    const hpcmError_t error =                                                                      \
        SortPairs##Direction(storage, bytes, keys.Current(), keys.Alternate(), values.Current(),   \
                             values.Alternate(), HPCM_PASSED, begin, end, stream);                 \
    if (storage && error == hpcmSuccess) {                                                         \
      keys.selector ^= 1;                                                                          \
      values.selector ^= 1;                                                                        \
    }                                                                                              \
    return error;                                                                                  \
  }                                                                                                \
  template <class Key HPCM_TYPES>                                                                  \
  static hpcmError_t SortKeys##Direction(void *storage, size_t &bytes, DoubleBuffer<Key> &keys,    \
                                         HPCM_EXTENT, HPCM_BITS) {                                 \
    DoubleBuffer<NullType> none;                                                                   \
    return SortPairs##Direction(storage, bytes, keys, none, HPCM_PASSED, begin, end, stream);      \
  }

#define HPCM_SORT detail::radixSort
#define HPCM_TYPES
#define HPCM_EXTENT size_t count
#define HPCM_PASSED count
struct DeviceRadixSort {
  HPCM_RADIX_SORTS(, false)
  HPCM_RADIX_SORTS(Descending, true)
};
#undef HPCM_SORT
#undef HPCM_TYPES
#undef HPCM_EXTENT
#undef HPCM_PASSED

#define HPCM_SORT detail::segmentedSort
#define HPCM_TYPES , class Begins, class Ends
#define HPCM_EXTENT size_t count, size_t segments, Begins begins, Ends ends
#define HPCM_PASSED count, segments, begins, ends
struct DeviceSegmentedRadixSort {
  HPCM_RADIX_SORTS(, false)
  HPCM_RADIX_SORTS(Descending, true)
};
#undef HPCM_SORT
#undef HPCM_TYPES
#undef HPCM_EXTENT
#undef HPCM_PASSED
#undef HPCM_RADIX_SORTS
#undef HPCM_BITS

struct DeviceMergeSort {
#define HPCM_MERGE_SORTS(Stable)                                                                   \
  template <class Keys, class Values, class Before>                                                \
  static hpcmError_t Stable##SortPairs(void *storage, size_t &bytes, Keys keys, Values values,     \
                                       size_t count, Before before, HPCM_CUB_STREAM) {             \
    return detail::mergeSort<Keys, Values>({storage, bytes, stream}, {keys, values}, count,        \
                                           before);                                                \
  }                                                                                                \
  template <class Keys, class Before>                                                              \
  static hpcmError_t Stable##SortKeys(void *storage, size_t &bytes, Keys keys, size_t count,       \
                                      Before before, HPCM_CUB_STREAM) {                            \
    return SortPairs<Keys, NullType *>(storage, bytes, keys, nullptr, count, before, stream);      \
  }
  HPCM_MERGE_SORTS()
  HPCM_MERGE_SORTS(Stable)
#undef HPCM_MERGE_SORTS
};

} // namespace cub

#endif
