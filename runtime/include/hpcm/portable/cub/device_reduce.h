// CUB's device-wide reductions and histograms.
#ifndef HPCM_PORTABLE_CUB_DEVICE_REDUCE_H
#define HPCM_PORTABLE_CUB_DEVICE_REDUCE_H

#include <hpcm/portable/cub/device_scan.h>

namespace cub {
namespace detail {

template <class Input, class Output, class Combine, class Initial>
hpcmError_t reduce(Steps steps, Input input, Output output, size_t count, Combine combine,
                   Initial initial, bool countsInitial) {
  using Total = Accumulator<Combine, Initial, ValueOf<Input>>;
  const Chunks chunks(count, fewestItems);
  Total *parts = steps.reserve<Total>(chunks.count);
  steps.run(chunks.count, [=](size_t chunk) mutable {
    parts[chunk] = foldRange<Total>(input, chunks.begin(chunk), chunks.end(chunk), combine);
  });
  return steps.run(1, [=](size_t) mutable {
    Total total = initial;
    for (size_t chunk = 0; chunk < chunks.count; ++chunk)
      total = chunk == 0 && !countsInitial ? parts[0] : Total(combine(total, parts[chunk]));
    *output = total;
  });
}

template <class T>
constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
constexpr T highest = std::numeric_limits<T>::max();

// The runs of equal keys: where each starts is found first, and then each is folded.
template <class Keys, class Unique, class Values, class Totals, class Runs, class Combine>
hpcmError_t reduceByKey(Steps steps, Keys keys, Unique unique, Values values, Totals totals,
                        Runs runs, Combine combine, size_t count) {
  using Total = Accumulator<Combine, ValueOf<Values>, ValueOf<Values>>;
  return select(steps, count, runs, StartsRun<Keys, Equality>{keys, {}},
                [=](size_t item, size_t run, bool starts) mutable {
                  if (!starts)
                    return;
                  size_t end = item + 1;
                  while (end < count && ValueOf<Keys>(keys[end]) == ValueOf<Keys>(keys[end - 1]))
                    ++end;
                  unique[run] = ValueOf<Keys>(keys[item]);
                  totals[run] = foldRange<Total>(values, item, end, combine);
                });
}

// `binOf` gives a negative number for a sample that no bin takes.
template <class Samples, class Counter, class BinOf>
hpcmError_t histogram(Steps steps, Samples samples, size_t count, Counter *bins, int binCount,
                      BinOf binOf) {
  // Few enough chunks that clearing and adding their bins costs less than counting.
  const Chunks chunks(count, fewestItems + 4 * size_t(binCount)), columns(binCount, 64);
  Counter *parts = steps.reserve<Counter>(chunks.count * binCount);
  steps.run(chunks.count, [=](size_t chunk) mutable {
    Counter *own = parts + chunk * binCount;
    for (int bin = 0; bin < binCount; ++bin)
      own[bin] = 0;
    for (size_t item = chunks.begin(chunk); item < chunks.end(chunk); ++item) {
      const int bin = binOf(ValueOf<Samples>(samples[item]));
      if (bin >= 0 && bin < binCount)
        ++own[bin];
    }
  });
  return steps.run(columns.count, [=](size_t column) {
    for (size_t bin = columns.begin(column); bin < columns.end(column); ++bin) {
      bins[bin] = 0;
      for (size_t chunk = 0; chunk < chunks.count; ++chunk)
        bins[bin] += parts[chunk * binCount + bin];
    }
  });
}

template <class T>
__host__ __device__ int evenBin(T sample, T lower, T upper, int bins, std::true_type /*whole*/) {
  using Wide = unsigned long long;
  const Wide distance = Wide(sample) - Wide(lower), range = Wide(upper) - Wide(lower);
  if (distance >> 32 == 0)
    return int(distance * bins / range);
  // AMD's GPUs cannot divide numbers this wide.
  int bin = 0;
  for (int bit = 1 << 30; bit != 0; bit /= 2)
    if (__uint128_t(range) * unsigned(bin | bit) <= __uint128_t(distance) * unsigned(bins))
      bin |= bit;
  return bin;
}
template <class T>
__host__ __device__ int evenBin(T sample, T lower, T upper, int bins, std::false_type) {
  const int bin = int((sample - lower) * (T(bins) / (upper - lower)));
  return bin < bins ? bin : bins - 1;
}

} // namespace detail

struct DeviceReduce {
  template <class Input, class Output, class Combine, class T>
  static hpcmError_t Reduce(void *storage, size_t &bytes, Input input, Output output, size_t count,
                            Combine combine, T initial, HPCM_CUB_STREAM) {
    return detail::reduce({storage, bytes, stream}, input, output, count, combine, initial, true);
  }

  template <class Input, class Output, class Combine, class Transform, class T>
  static hpcmError_t TransformReduce(void *storage, size_t &bytes, Input input, Output output,
                                     size_t count, Combine combine, Transform transform, T initial,
                                     HPCM_CUB_STREAM) {
    return Reduce(storage, bytes, TransformInputIterator<T, Transform, Input>(input, transform),
                  output, count, combine, initial, stream);
  }

  template <class Input, class Output>
  static hpcmError_t Sum(void *storage, size_t &bytes, Input input, Output output, size_t count,
                         HPCM_CUB_STREAM) {
    return Reduce(storage, bytes, input, output, count, cub::Sum(),
                  detail::OutputValue<Output, detail::ValueOf<Input>>(), stream);
  }

#define HPCM_EXTREME(Name, limit)                                                                  \
  template <class Input, class Output>                                                             \
  static hpcmError_t Name(void *storage, size_t &bytes, Input input, Output output, size_t count,  \
                          HPCM_CUB_STREAM) {                                                       \
    return Reduce(storage, bytes, input, output, count, cub::Name(),                               \
                  detail::limit<detail::ValueOf<Input>>, stream);                                  \
  }                                                                                                \
  template <class Input, class Output>                                                             \
  static hpcmError_t Arg##Name(void *storage, size_t &bytes, Input input, Output output,           \
                               size_t count, HPCM_CUB_STREAM) {                                    \
    using Pair = detail::OutputValue<Output, KeyValuePair<int, detail::ValueOf<Input>>>;           \
    using Indexed = ArgIndexInputIterator<Input, typename Pair::Key, typename Pair::Value>;        \
    return detail::reduce({storage, bytes, stream}, Indexed(input), output, count,                 \
                          cub::Arg##Name(), Pair(1, detail::limit<detail::ValueOf<Input>>),        \
                          false);                                                                  \
  }
  HPCM_EXTREME(Min, highest)
  HPCM_EXTREME(Max, lowest)
#undef HPCM_EXTREME

  template <class Keys, class Unique, class Values, class Totals, class Runs, class Combine>
  static hpcmError_t ReduceByKey(void *storage, size_t &bytes, Keys keys, Unique unique,
                                 Values values, Totals totals, Runs runs, Combine combine,
                                 size_t count, HPCM_CUB_STREAM) {
    return detail::reduceByKey({storage, bytes, stream}, keys, unique, values, totals, runs,
                               combine, count);
  }
};

struct DeviceSegmentedReduce {
  template <class Input, class Output, class Begins, class Ends, class Combine, class T>
  static hpcmError_t Reduce(void *storage, size_t &bytes, Input input, Output output,
                            size_t segments, Begins begins, Ends ends, Combine combine, T initial,
                            HPCM_CUB_STREAM) {
    using Total = detail::Accumulator<Combine, T, detail::ValueOf<Input>>;
    return detail::Steps(storage, bytes, stream).runEach(segments, [=](size_t segment) mutable {
      Total total = initial;
      for (ptrdiff_t item = begins[segment], end = ends[segment]; item < end; ++item)
        total = combine(total, detail::ValueOf<Input>(input[item]));
      output[segment] = total;
    });
  }

#define HPCM_SEGMENTED(Name, ...)                                                                  \
  template <class Input, class Output, class Begins, class Ends>                                   \
  static hpcmError_t Name(void *storage, size_t &bytes, Input input, Output output,                \
                          size_t segments, Begins begins, Ends ends, HPCM_CUB_STREAM) {            \
    return Reduce(storage, bytes, input, output, segments, begins, ends, cub::Name(), __VA_ARGS__, \
                  stream);                                                                         \
  }
  HPCM_SEGMENTED(Sum, detail::OutputValue<Output, detail::ValueOf<Input>>())
  HPCM_SEGMENTED(Min, detail::highest<detail::ValueOf<Input>>)
  HPCM_SEGMENTED(Max, detail::lowest<detail::ValueOf<Input>>)
#undef HPCM_SEGMENTED
};

struct DeviceRunLengthEncode {
  template <class Input, class Unique, class Lengths, class Runs>
  static hpcmError_t Encode(void *storage, size_t &bytes, Input input, Unique unique,
                            Lengths lengths, Runs runs, size_t count, HPCM_CUB_STREAM) {
    return detail::reduceByKey({storage, bytes, stream}, input, unique,
                               ConstantInputIterator<detail::OutputValue<Lengths, size_t>>(1),
                               lengths, runs, Sum(), count);
  }
};

struct DeviceHistogram {
  template <class Samples, class Counter, class Level>
  static hpcmError_t HistogramEven(void *storage, size_t &bytes, Samples samples, Counter *bins,
                                   int levels, Level lower, Level upper, size_t count,
                                   HPCM_CUB_STREAM) {
    using T = std::common_type_t<detail::ValueOf<Samples>, Level>;
    return detail::histogram(
        {storage, bytes, stream}, samples, count, bins, levels - 1, [=](T sample) {
          return sample >= T(lower) && sample < T(upper)
                     ? detail::evenBin<T>(sample, lower, upper, levels - 1, std::is_integral<T>())
                     : -1;
        });
  }

  template <class Samples, class Counter, class Level>
  static hpcmError_t HistogramRange(void *storage, size_t &bytes, Samples samples, Counter *bins,
                                    int levels, const Level *bounds, size_t count,
                                    HPCM_CUB_STREAM) {
    return detail::histogram({storage, bytes, stream}, samples, count, bins, levels - 1,
                             [=](Level sample) {
                               int low = 0;
                               for (int high = levels; low < high;) {
                                 const int middle = low + (high - low) / 2;
                                 if (sample < bounds[middle])
                                   high = middle;
                                 else
                                   low = middle + 1;
                               }
                               return low - 1;
                             });
  }
};

} // namespace cub

#endif
