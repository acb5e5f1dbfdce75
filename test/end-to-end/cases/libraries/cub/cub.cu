// CUB's primitives, each beside the standard algorithm that it should agree with.
#include <cub/cub.cuh>
#include <cub/iterator/transform_input_iterator.cuh>
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

using Ints = std::vector<int>;
const int threads = 128, each = 3, tile = threads * each;

template <class T> T *upload(const std::vector<T> &items) {
  T *copy;
  cudaMallocManaged(&copy, (items.size() + 1) * sizeof(T));
  std::copy(items.begin(), items.end(), copy);
  return copy;
}

template <class T> void check(const char *name, const T *got, const std::vector<T> &wanted) {
  cudaDeviceSynchronize();
  printf("%s %s\n", name, std::equal(wanted.begin(), wanted.end(), got) ? "ok" : "WRONG");
}

Ints prefixes(Ints items, int initial) {
  for (int &item : items)
    item = (initial += item) - item;
  return items;
}

// Associative, but not commutative.
struct Later { __host__ __device__ int operator()(int a, int b) const { return b % 3 ? b : a; } };
struct IsEven { __host__ __device__ bool operator()(int a) const { return a % 2 == 0; } };
struct ByLastDigit { __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; } };
struct Twice { __host__ __device__ int operator()(int a) const { return 2 * a; } };
struct Add { __device__ int operator()(int a, int b) const { return a + b; } };
struct Running {
  int total;
  __device__ int operator()(int more) { return (total += more) - more; }
};

__global__ void reduceBlock(const int *in, int *out) {
  typedef cub::BlockReduce<int, 32, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 4> Reduce;
  __shared__ typename Reduce::TempStorage storage;
  const int rank = threadIdx.y * 32 + threadIdx.x;
  int items[each];
  cub::LoadDirectStriped<threads>(rank, in, items);
  const int sum = Reduce(storage).Sum(items);
  __syncthreads();
  const int largest = Reduce(storage).Reduce(in[rank], cub::Max(), 41);
  const int last = Reduce().Reduce(in[rank], Later());
  if (rank == 0)
    out[0] = sum, out[1] = largest, out[2] = last;
}

__global__ void scanTiles(const int *in, int count, int *out, int *inclusive) {
  using Load = cub::BlockLoad<int, threads, each, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<int, threads, each, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, threads>;
  __shared__ union {
    Load::TempStorage load;
    Store::TempStorage store;
    Scan::TempStorage scan;
  } storage;
  Running running{5};
  for (int first = 0; first < count; first += tile) {
    int items[each];
    Load(storage.load).Load(in + first, items, count - first, 0);
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, items, running);
    __syncthreads();
    Store(storage.store).Store(out + first, items, count - first);
    __syncthreads();
  }
  int total;
  Scan(storage.scan).InclusiveScan(in[threadIdx.x], inclusive[threadIdx.x], Later(), total);
  if (threadIdx.x == 7)
    inclusive[threads] = total;
}

__global__ void sortBlock(const int *in, int *descending, int *places, int *merged, int *bins) {
  int keys[each], values[each], others[each], digits[each];
  cub::LoadDirectStriped<threads>(threadIdx.x, in, keys);
  cub::BlockExchange<int, threads, each>().StripedToBlocked(keys);
  for (int i = 0; i < each; ++i)
    values[i] = threadIdx.x * each + i, others[i] = abs(keys[i]), digits[i] = others[i] % 10;
  cub::BlockRadixSort<int, threads, each, int>().SortDescendingBlockedToStriped(keys, values);
  cub::StoreDirectStriped<threads>(threadIdx.x, descending, keys);
  cub::StoreDirectStriped<threads>(threadIdx.x, places, values);
  cub::BlockMergeSort<int, threads, each>().StableSort(others, ByLastDigit());
  cub::StoreDirectBlocked(threadIdx.x, merged, others);
  cub::BlockHistogram<int, threads, each, 10>().Histogram(digits, bins);
}

__global__ void warps(const int *in, int *sums, int *scans, int *segments) {
  __shared__ cub::WarpReduce<int, 8>::TempStorage reduce[threads / 8];
  __shared__ cub::WarpScan<int>::TempStorage scan[threads / 32];
  const int t = threadIdx.x;
  const int sum = cub::WarpReduce<int, 8>(reduce[t / 8]).Sum(in[t], 7);
  const int part = cub::WarpReduce<int, 8>(reduce[t / 8]).HeadSegmentedSum(in[t], t % 8 == 3);
  if (t % 8 == 0)
    sums[t / 8] = sum, segments[t / 8] = part;
  cub::WarpScan<int>(scan[t / 32]).ExclusiveSum(in[t], scans[t]);
}

void blockPrimitives(const Ints &items, const int *in) {
  int *a = upload(items), *b = upload(items), *c = upload(items), *d = upload(items);
  const auto at = items.begin();
  reduceBlock<<<1, dim3(32, 4)>>>(in, a);
  check("BlockReduce", a, {std::accumulate(at, at + tile, 0), *std::max_element(at, at + 41),
                           std::accumulate(at + 1, at + threads, *at, Later())});

  scanTiles<<<1, threads>>>(in, 1000, a, b);
  Ints wanted = prefixes(Ints(at, at + 1000), 5);
  wanted.push_back(items[1000]);
  check("BlockScan with a callback", a, wanted);
  wanted.resize(threads);
  std::partial_sum(at, at + threads, wanted.begin(), Later());
  wanted.push_back(wanted.back());
  check("BlockScan", b, wanted);

  sortBlock<<<1, threads>>>(in, a, b, c, d);
  Ints order(tile), sorted, magnitudes, bins(10);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int x, int y) { return items[x] > items[y]; });
  for (int i = 0; i < tile; ++i)
    sorted.push_back(items[order[i]]), magnitudes.push_back(abs(items[i])), ++bins[abs(items[i]) % 10];
  std::stable_sort(magnitudes.begin(), magnitudes.end(), ByLastDigit());
  check("BlockRadixSort keys", a, sorted);
  check("BlockRadixSort values", b, order);
  check("BlockMergeSort", c, magnitudes);
  check("BlockHistogram", d, bins);

  warps<<<1, threads>>>(in, a, b, c);
  Ints sums, heads, scans;
  for (int t = 0; t < threads; ++t) {
    scans.push_back(std::accumulate(at + t / 32 * 32, at + t, 0));
    if (t % 8 == 0)
      sums.push_back(std::accumulate(at + t, at + t + 7, 0)), heads.push_back(std::accumulate(at + t, at + t + 3, 0));
  }
  check("WarpReduce", a, sums);
  check("WarpScan", b, scans);
  check("HeadSegmentedSum", c, heads);
}

cub::CachingDeviceAllocator allocator(true);

#define RUN(algorithm, ...)                                    \
  do {                                                         \
    void *storage = NULL;                                      \
    size_t bytes = 0;                                          \
    CubDebugExit(cub::algorithm(storage, bytes, __VA_ARGS__)); \
    CubDebugExit(allocator.DeviceAllocate(&storage, bytes));   \
    CubDebugExit(cub::algorithm(storage, bytes, __VA_ARGS__)); \
    CubDebugExit(cudaDeviceSynchronize());                     \
    CubDebugExit(allocator.DeviceFree(storage));               \
  } while (0)

void reductions(const Ints &items, const int *in) {
  const int n = items.size();
  const auto at = items.begin();
  int *a = upload(items), *b = upload(items), *found = upload(Ints(1));
  auto *place = upload(std::vector<cub::KeyValuePair<int, int>>(1));
  cub::TransformInputIterator<int, Twice, const int *> doubled(in, Twice());
  RUN(DeviceReduce::Sum, doubled, a, n);
  RUN(DeviceReduce::Min, in, a + 1, n);
  RUN(DeviceReduce::Reduce, cub::CountingInputIterator<int>(1), a + 2, 5000, Add(), 7);
  RUN(DeviceReduce::Sum, in, a + 3, 0);
  RUN(DeviceReduce::ArgMax, in, place, n);
  a[4] = place->key;
  check("DeviceReduce", a, {2 * std::accumulate(at, at + n, 0), *std::min_element(at, at + n), 12502507, 0,
                            int(std::max_element(at, at + n) - at)});

  const int *offsets = upload(Ints{0, 10, 10, 3000});
  RUN(DeviceSegmentedReduce::Sum, in, a, 3, offsets, offsets + 1);
  check("DeviceSegmentedReduce", a, {std::accumulate(at, at + 10, 0), 0, std::accumulate(at + 10, at + 3000, 0)});

  RUN(DeviceScan::ExclusiveSum, b, b, n);
  check("ExclusiveSum in place", b, prefixes(items, 0));
  Ints wanted(n);
  std::partial_sum(at, at + n, wanted.begin(), Later());
  RUN(DeviceScan::InclusiveScan, in, a, Later(), n);
  check("InclusiveScan", a, wanted);

  wanted = items;
  const auto rejected = std::stable_partition(wanted.begin(), wanted.end(), IsEven());
  std::reverse(rejected, wanted.end());
  RUN(DevicePartition::If, in, a, found, n, IsEven());
  check("DevicePartition", a, wanted);
  RUN(DeviceSelect::If, in, b, found, n, IsEven());
  check("DeviceSelect", b, Ints(wanted.begin(), rejected));
  check("selected", found, {int(rejected - wanted.begin())});

  Ints runs(n), lengths(n / 1500, 1500), bins(4);
  for (int i = 0; i < n; ++i) {
    runs[i] = i / 1500 % 2;
    if (items[i] >= -100 && items[i] < 300)
      ++bins[(items[i] + 100) / 100];
  }
  lengths.push_back(n % 1500);
  const int *keys = upload(runs);
  RUN(DeviceRunLengthEncode::Encode, keys, a, b, found, n);
  check("DeviceRunLengthEncode", b, lengths);
  RUN(DeviceSelect::Unique, keys, a, found, n);
  check("Unique", a, Ints(runs.begin(), std::unique(runs.begin(), runs.end())));
  RUN(DeviceHistogram::HistogramEven, in, a, 5, -100, 300, n);
  check("HistogramEven", a, bins);
  int *bounds = upload(Ints{-100, 0, 100, 200, 300});
  RUN(DeviceHistogram::HistogramRange, in, b, 5, bounds, n);
  check("HistogramRange", b, bins);
}

void sorts(const Ints &items, const int *in) {
  const int n = items.size();
  Ints order(n), wanted = items;
  std::iota(order.begin(), order.end(), 0);
  std::vector<float> reals;
  for (int item : items)
    reals.push_back(item == 0 && reals.size() % 2 ? -0.0f : item / 8.0f);
  cub::DoubleBuffer<float> keys(upload(reals), upload(reals));
  cub::DoubleBuffer<int> values(upload(order), upload(order));
  RUN(DeviceRadixSort::SortPairsDescending, keys, values, n);
  std::stable_sort(order.begin(), order.end(), [&](int x, int y) { return reals[x] > reals[y]; });
  check("SortPairsDescending", values.Current(), order);

  int *a = upload(items);
  RUN(DeviceRadixSort::SortKeys, in, a, n, 2, 7);
  std::stable_sort(wanted.begin(), wanted.end(), [](int x, int y) { return (x & 124) < (y & 124); });
  check("SortKeys on some bits", a, wanted);
  RUN(DeviceMergeSort::StableSortKeys, a, n, ByLastDigit());
  std::stable_sort(wanted.begin(), wanted.end(), ByLastDigit());
  check("DeviceMergeSort", a, wanted);

  const int *offsets = upload(Ints{0, 77, 77, n});
  RUN(DeviceSegmentedRadixSort::SortKeys, in, a, n, 3, offsets, offsets + 1);
  wanted = items;
  std::sort(wanted.begin(), wanted.begin() + 77);
  std::sort(wanted.begin() + 77, wanted.end());
  check("DeviceSegmentedRadixSort", a, wanted);
}

int main() {
  Ints items(50021);
  unsigned state = 1;
  for (int &item : items)
    item = int((state = state * 1664525 + 1013904223) >> 22) - 500;
  const int *in = upload(items);
  blockPrimitives(items, in);
  reductions(items, in);
  sorts(items, in);
  size_t tooFew = 0;
  printf("small storage %s\n", cudaGetErrorName(cub::DeviceReduce::Sum(upload(items), tooFew, in, upload(items), 50021)));
}
