// CUB's block-wide reduction, scan and histogram. A barrier is dear on cpu, so each thread leaves
// its value in shared memory, and one thread combines them all.
#ifndef HPCM_PORTABLE_CUB_BLOCK_H
#define HPCM_PORTABLE_CUB_BLOCK_H

#include <hpcm/portable/cub/basics.h>
#include <hpcm/portable/lanes.h>

namespace cub {

enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

namespace detail {

// Given no storage, all the users of a primitive in a kernel share one.
template <class Storage>
__device__ Storage &ownStorage() {
  static __shared__ Storage storage;
  return storage;
}

template <class Owner, class Contents>
class BlockPrimitive {
public:
  struct TempStorage : Uninitialized<Contents> {};

  __device__ BlockPrimitive() : shared(ownStorage<TempStorage>().Alias()) {}
  __device__ BlockPrimitive(TempStorage &storage) : shared(storage.Alias()) {}

protected:
  Contents &shared;
  int rank = int(hpcm::portable::threadRank());
};

template <class T, int Count>
struct Items {
  T items[Count];
};

// Waits for the block, has one thread do the work, and returns once that is done.
struct Once {
  int pending;

  template <class Work>
  __device__ void operator()(Work work) {
#ifdef HPCM_DEVICE_HIP
    __syncthreads();
    if (hpcm::portable::threadRank() == 0)
      work();
    __syncthreads();
#else
    // Threads take turns, so the first one past the barrier finishes before another goes on.
    pending = 1;
    __syncthreads();
    if (pending && atomicExch(&pending, 0))
      work();
#endif
  }
};

template <class T, int Threads>
struct ScanContents {
  T items[Threads];
  T prefix;
  Once once;
};

template <class T, int Count, class Combine>
__device__ T fold(const T (&items)[Count], Combine combine) {
  T total = items[0];
  for (int item = 1; item < Count; ++item)
    total = combine(total, items[item]);
  return total;
}

// The order is that of CUB's default: a tree in each warp, and then the warps in turn.
template <class T, class Combine>
__device__ T reduceInPlace(T *items, int count, Combine combine) {
  for (int offset = 1; offset < 32; offset *= 2)
    for (int item = 0; item + offset < count; item += 2 * offset)
      items[item] = combine(items[item], items[item + offset]);
  T total = items[0];
  for (int item = 32; item < count; item += 32)
    total = combine(total, items[item]);
  return total;
}

#ifdef HPCM_DEVICE_CPU
// A thread's part in a block's reduction, as hpcm/cpu/exchanges.h describes.
template <class T, class Combine>
struct ReductionPart {
  struct Common {
    T *items;
    int count;
    Combine combine;
  };

  template <class>
  class Exchange {
  public:
    explicit Exchange(const hpcm::cpu::Blocks &blocks) : values(blocks), common(blocks) {}
    HPCM_ALWAYS void put(int t, const ReductionPart &part) {
      values.set(t, part.value);
      if (t == 0)
        common.set(0, part.common);
    }
    void run(const hpcm::cpu::Blocks &, bool, const hpcm::cpu::Lanes &lanes) {
      if (lanes.empty() || lanes.begin()->first != 0)
        return;
      T *const items = common[0].items;
      for (const hpcm::cpu::Run &run : lanes)
        for (int t = run.first, end = t + run.count; t < end; ++t)
          items[t] = values[t];
      values[0] = reduceInPlace(items, common[0].count, common[0].combine);
    }
    HPCM_ALWAYS T get(int t) { return values[t]; }

  private:
    hpcm::cpu::PerThread<T> values;
    hpcm::cpu::PerThread<Common> common;
  };

  T value;
  Common common;
};
#endif

} // namespace detail

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1,
          int = 0>
class BlockReduce {
  static constexpr int threads = X * Y * Z;

public:
  struct TempStorage : Uninitialized<detail::Items<T, threads>> {};

  __device__ BlockReduce() : items(detail::ownStorage<TempStorage>().Alias().items) {}
  __device__ BlockReduce(TempStorage &storage) : items(storage.Alias().items) {}

  // The result is thread 0's.
  template <class Combine>
  __device__ T Reduce(T value, Combine combine, int valid = threads) {
    const unsigned rank = hpcm::portable::threadRank();
    items[rank] = value;
    __syncthreads();
    return rank != 0 ? value
                     : detail::reduceInPlace(items, valid < threads ? valid : threads, combine);
  }
  template <int Count, class Combine>
  __device__ T Reduce(T (&values)[Count], Combine combine) {
    return Reduce(detail::fold(values, combine), combine);
  }
  __device__ T Sum(T value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
  template <int Count>
  __device__ T Sum(T (&values)[Count]) {
    return Reduce(values, cub::Sum());
  }

#ifdef HPCM_DEVICE_CPU
  // A kernel's block form calls these in place of the above.
  template <class Combine>
  HPCM_ALWAYS detail::ReductionPart<T, Combine> hpcm_block_Reduce(T value, Combine combine,
                                                                  int valid = threads) {
    return {value, {items, valid < threads ? valid : threads, combine}};
  }
  template <int Count, class Combine>
  HPCM_ALWAYS auto hpcm_block_Reduce(T (&values)[Count], Combine combine) {
    return hpcm_block_Reduce(detail::fold(values, combine), combine);
  }
  HPCM_ALWAYS auto hpcm_block_Sum(T value, int valid = threads) {
    return hpcm_block_Reduce(value, cub::Sum(), valid);
  }
  template <int Count>
  HPCM_ALWAYS auto hpcm_block_Sum(T (&values)[Count]) {
    return hpcm_block_Reduce(values, cub::Sum());
  }
#endif

private:
  T *items;
};

// Each call takes a value or an array for its input and output. Its last argument may receive the
// block's total, or be a callback that the first warp calls with the total for a prefix.
template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0>
class BlockScan
    : public detail::BlockPrimitive<BlockScan<T, X * Y * Z>, detail::ScanContents<T, X * Y * Z>> {
  static constexpr int threads = X * Y * Z;

public:
  using BlockScan::BlockPrimitive::BlockPrimitive;

  template <class In, class Out, class Combine>
  __device__ void InclusiveScan(const In &input, Out &output, Combine combine) {
    scanThreads(input, combine);
    finish<true>(input, output, combine, nullptr);
  }
  template <class In, class Out, class Combine>
  __device__ void InclusiveScan(const In &input, Out &output, Combine combine, T &total) {
    InclusiveScan(input, output, combine);
    total = this->shared.items[threads - 1];
  }
  template <class In, class Out, class Combine, class Callback>
  __device__ void InclusiveScan(const In &input, Out &output, Combine combine, Callback &callback) {
    scanThreads(input, combine);
    finish<true>(input, output, combine, askPrefix(callback));
  }

  template <class In, class Out, class Combine>
  __device__ void ExclusiveScan(const In &input, Out &output, T initial, Combine combine) {
    scanThreads(input, combine);
    finish<false>(input, output, combine, &initial);
  }
  template <class In, class Out, class Combine>
  __device__ void ExclusiveScan(const In &input, Out &output, T initial, Combine combine,
                                T &total) {
    ExclusiveScan(input, output, initial, combine);
    total = this->shared.items[threads - 1];
  }
  template <class In, class Out, class Combine, class Callback>
  __device__ std::enable_if_t<!std::is_convertible<Combine, T>::value>
  ExclusiveScan(const In &input, Out &output, Combine combine, Callback &callback) {
    scanThreads(input, combine);
    finish<false>(input, output, combine, askPrefix(callback));
  }

  template <class In, class Out, class... Last>
  __device__ void InclusiveSum(const In &input, Out &output, Last &...last) {
    InclusiveScan(input, output, Sum(), last...);
  }
  template <class In, class Out>
  __device__ void ExclusiveSum(const In &input, Out &output) {
    ExclusiveScan(input, output, T(), Sum());
  }
  template <class In, class Out>
  __device__ void ExclusiveSum(const In &input, Out &output, T &total) {
    ExclusiveScan(input, output, T(), Sum(), total);
  }
  template <class In, class Out, class Callback>
  __device__ void ExclusiveSum(const In &input, Out &output, Callback &callback) {
    ExclusiveScan(input, output, Sum(), callback);
  }

private:
  template <class Combine>
  __device__ void scanThreads(const T &value, Combine combine) {
    T *items = this->shared.items;
    items[this->rank] = value;
    this->shared.once([&] {
      for (int item = 1; item < threads; ++item)
        items[item] = combine(items[item - 1], items[item]);
    });
  }
  template <int Count, class Combine>
  __device__ void scanThreads(const T (&values)[Count], Combine combine) {
    scanThreads(detail::fold(values, combine), combine);
  }

  template <class Callback>
  __device__ const T *askPrefix(Callback &callback) {
    if (this->rank < 32) {
      const T prefix = callback(T(this->shared.items[threads - 1]));
      if (this->rank == 0)
        this->shared.prefix = prefix;
    }
    __syncthreads();
    return &this->shared.prefix;
  }

  // Only an inclusive scan may have no prefix.
  template <bool Inclusive, int Count, class Combine>
  __device__ void finish(const T (&input)[Count], T (&output)[Count], Combine combine,
                         const T *prefix) {
    bool started = prefix || this->rank != 0;
    T running = this->rank != 0 ? this->shared.items[this->rank - 1] : prefix ? *prefix : input[0];
    if (prefix && this->rank != 0)
      running = combine(*prefix, running);
    for (int item = 0; item < Count; ++item, started = true) {
      const T next = started ? T(combine(running, input[item])) : input[item];
      output[item] = Inclusive ? next : running;
      running = next;
    }
  }
  template <bool Inclusive, class Combine>
  __device__ void finish(const T &input, T &output, Combine combine, const T *prefix) {
    T items[1] = {input};
    finish<Inclusive>(items, items, combine, prefix);
    output = items[0];
  }
};

template <class T, int X, int Count, int Bins, BlockHistogramAlgorithm = BLOCK_HISTO_SORT,
          int Y = 1, int Z = 1, int = 0>
struct BlockHistogram {
  struct TempStorage {};
  __device__ BlockHistogram() {}
  __device__ BlockHistogram(TempStorage &) {}

  template <class Counter>
  __device__ void InitHistogram(Counter *bins) {
    for (int bin = int(hpcm::portable::threadRank()); bin < Bins; bin += X * Y * Z)
      bins[bin] = 0;
  }
  template <class Counter>
  __device__ void Composite(T (&items)[Count], Counter *bins) {
    // CUB's default algorithm has barriers, on which a caller may be relying.
    __syncthreads();
    for (const T &item : items)
      atomicAdd(bins + item, Counter(1));
  }
  template <class Counter>
  __device__ void Histogram(T (&items)[Count], Counter *bins) {
    InitHistogram(bins);
    Composite(items, bins);
  }
};

} // namespace cub

#endif
