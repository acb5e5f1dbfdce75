// CUB's device-wide scans and selections.
#ifndef HPCM_PORTABLE_CUB_DEVICE_SCAN_H
#define HPCM_PORTABLE_CUB_DEVICE_SCAN_H

#include <hpcm/portable/cub/device_steps.h>

namespace cub {
namespace detail {

// The output may be the input. An inclusive scan has no initial value, and ignores the one given.
template <bool Inclusive, class Input, class Output, class Combine, class Initial>
hpcmError_t scan(Steps steps, Input input, Output output, size_t count, Combine combine,
                 Initial initial) {
  using Total = Accumulator<Combine, Initial, ValueOf<Input>>;
  const Chunks chunks(count, fewestItems);
  // What comes before each chunk.
  Total *before = steps.reserve<Total>(chunks.count + 1);
  steps.run(chunks.count, [=](size_t chunk) mutable {
    before[chunk + 1] = foldRange<Total>(input, chunks.begin(chunk), chunks.end(chunk), combine);
  });
  steps.run(1, [=](size_t) mutable {
    before[0] = initial;
    for (size_t chunk = Inclusive ? 2 : 1; chunk < chunks.count; ++chunk)
      before[chunk] = combine(before[chunk - 1], before[chunk]);
  });
  return steps.run(chunks.count, [=](size_t chunk) mutable {
    Total running = before[chunk];
    for (size_t item = chunks.begin(chunk), end = chunks.end(chunk); item < end; ++item) {
      const ValueOf<Input> value = input[item];
      const Total next = Inclusive && item == 0 ? Total(value) : Total(combine(running, value));
      output[item] = Inclusive ? next : running;
      running = next;
    }
  });
}

// Calls place(item, how many before it were chosen, whether it is) for each item.
template <class Selected, class IsChosen, class Place>
hpcmError_t select(Steps &steps, size_t count, Selected selected, IsChosen isChosen, Place place) {
  const Chunks chunks(count, fewestItems);
  size_t *before = steps.reserve<size_t>(chunks.count + 1);
  // Kept, so that a predicate runs once for each item.
  bool *chosen = steps.reserve<bool>(count);
  steps.run(chunks.count, [=](size_t chunk) mutable {
    size_t found = 0;
    for (size_t item = chunks.begin(chunk), end = chunks.end(chunk); item < end; ++item)
      found += chosen[item] = isChosen(item);
    before[chunk + 1] = found;
  });
  steps.run(1, [=](size_t) mutable {
    before[0] = 0;
    for (size_t chunk = 0; chunk < chunks.count; ++chunk)
      before[chunk + 1] += before[chunk];
    *selected = OutputValue<Selected, size_t>(before[chunks.count]);
  });
  return steps.run(chunks.count, [=](size_t chunk) mutable {
    size_t found = before[chunk];
    for (size_t item = chunks.begin(chunk), end = chunks.end(chunk); item < end; ++item) {
      place(item, found, chosen[item]);
      found += chosen[item];
    }
  });
}

// A partition also keeps the items that were not chosen, from the end backwards.
template <bool Partitions, class Input, class Output, class Selected, class IsChosen>
hpcmError_t copyChosen(Steps steps, Input input, Output output, Selected selected, size_t count,
                       IsChosen isChosen) {
  // Programs pass their input as the output, which CUB's own order of work tolerates.
  auto *copy = steps.reserve<ValueOf<Input>>(count);
  return select(
      steps, count, selected,
      [=](size_t item) mutable { return copy[item] = input[item], isChosen(item); },
      [=](size_t item, size_t before, bool chosen) mutable {
        if (chosen || Partitions)
          output[chosen ? before : count - 1 - (item - before)] = copy[item];
      });
}

template <class Keys, class Equal>
struct StartsRun {
  Keys keys;
  Equal equal;
  __host__ __device__ bool operator()(size_t item) {
    return item == 0 || !equal(ValueOf<Keys>(keys[item - 1]), ValueOf<Keys>(keys[item]));
  }
};

template <bool Partitions>
struct Selection {
  template <class Input, class Flags, class Output, class Selected>
  static hpcmError_t Flagged(void *storage, size_t &bytes, Input input, Flags flags, Output output,
                             Selected selected, size_t count, HPCM_CUB_STREAM) {
    return copyChosen<Partitions>({storage, bytes, stream}, input, output, selected, count,
                                  [=](size_t item) { return bool(ValueOf<Flags>(flags[item])); });
  }

  template <class Input, class Output, class Selected, class Test>
  static hpcmError_t If(void *storage, size_t &bytes, Input input, Output output, Selected selected,
                        size_t count, Test test, HPCM_CUB_STREAM) {
    return copyChosen<Partitions>(
        {storage, bytes, stream}, input, output, selected, count,
        [=](size_t item) mutable -> bool { return test(ValueOf<Input>(input[item])); });
  }
};

} // namespace detail

struct DeviceScan {
  template <class Input, class Output, class Combine>
  static hpcmError_t InclusiveScan(void *storage, size_t &bytes, Input input, Output output,
                                   Combine combine, size_t count, HPCM_CUB_STREAM) {
    return detail::scan<true>({storage, bytes, stream}, input, output, count, combine,
                              detail::ValueOf<Input>());
  }
  template <class Input, class Output, class Combine, class T>
  static hpcmError_t ExclusiveScan(void *storage, size_t &bytes, Input input, Output output,
                                   Combine combine, T initial, size_t count, HPCM_CUB_STREAM) {
    return detail::scan<false>({storage, bytes, stream}, input, output, count, combine, initial);
  }

#define HPCM_SUM(name, inclusive)                                                                  \
  template <class Input, class Output, class Count>                                                \
  static std::enable_if_t<std::is_convertible<Count, size_t>::value, hpcmError_t> name(            \
      void *storage, size_t &bytes, Input input, Output output, Count count, HPCM_CUB_STREAM) {    \
    return detail::scan<inclusive>({storage, bytes, stream}, input, output, count, Sum(),          \
                                   detail::ValueOf<Input>());                                      \
  }                                                                                                \
  template <class Items>                                                                           \
  static hpcmError_t name(void *storage, size_t &bytes, Items items, size_t count,                 \
                          hpcmStream_t stream = nullptr) {                                         \
    return name(storage, bytes, items, items, count, stream);                                      \
  }
  HPCM_SUM(InclusiveSum, true)
  HPCM_SUM(ExclusiveSum, false)
#undef HPCM_SUM
};

struct DeviceSelect : detail::Selection<false> {
  template <class Input, class Output, class Selected>
  static hpcmError_t Unique(void *storage, size_t &bytes, Input input, Output output,
                            Selected selected, size_t count, HPCM_CUB_STREAM) {
    return detail::copyChosen<false>({storage, bytes, stream}, input, output, selected, count,
                                     detail::StartsRun<Input, Equality>{input, {}});
  }
};

struct DevicePartition : detail::Selection<true> {};

} // namespace cub

#endif
