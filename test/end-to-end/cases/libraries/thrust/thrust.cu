// Thrust as applications use it: vectors, raw pointers, policies, streams and device lambdas.
#include <thrust/sort.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/count.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>
#include <cstdio>

struct Square : thrust::unary_function<int, long long> {
  __host__ __device__ long long operator()(int x) const { return (long long)x * x; }
};

struct AddTo {
  template <class Pair> __device__ void operator()(Pair pair) const {
    thrust::get<0>(pair) += thrust::get<1>(pair);
  }
};

__global__ void sumRows(const int *values, int width, int *sums) {
  const int *row = values + threadIdx.x * width;
  sums[threadIdx.x] = thrust::reduce(thrust::seq, row, row + width) +
                      thrust::reduce(thrust::device, row, row + width);
}

int main() {
  const int n = 100003;
  thrust::device_vector<int> keys(n), values(n);
  thrust::sequence(values.begin(), values.end());
  thrust::transform(values.begin(), values.end(), keys.begin(),
                    [] __device__(int i) { return i * 7 % 1000; });
  printf("squares %lld\n", thrust::transform_reduce(values.begin(), values.end(), Square(), 0LL,
                                                    thrust::plus<long long>()));
  printf("first largest at %d\n", int(thrust::max_element(keys.begin(), keys.end()) - keys.begin()));

  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *raw = thrust::raw_pointer_cast(keys.data());
  thrust::stable_sort_by_key(thrust::cuda::par.on(stream), raw, raw + n, values.data().get());
  printf("sorted %d %d %d\n", int(values[0]), int(values[1]), int(keys[n - 1]));
  printf("sevens %d\n", int(thrust::count(thrust::device, raw, raw + n, 7)));
  keys.erase(thrust::unique(keys.begin(), keys.end()), keys.end());
  thrust::host_vector<int> host = keys;
  printf("unique %d %d\n", int(host.size()), host.back());

  int *bins;
  cudaMalloc(&bins, 4 * sizeof(int));
  cudaMemsetAsync(bins, 0, 4 * sizeof(int), stream);
  thrust::for_each_n(thrust::cuda::par.on(stream), thrust::counting_iterator<int>(0), n,
                     [=] __device__(int i) { atomicAdd(bins + i % 4, 1); });
  thrust::device_ptr<int> counts = thrust::device_pointer_cast(bins);
  thrust::inclusive_scan(counts, counts + 4, counts);
  auto pairs = thrust::make_zip_iterator(thrust::make_tuple(counts, keys.begin()));
  thrust::for_each(pairs, pairs + 4, AddTo());
  printf("bins %d %d\n", int(counts[0]), int(counts[3]));

  sumRows<<<1, 4>>>(thrust::raw_pointer_cast(keys.data()), 250, bins);
  printf("rows %d\n", thrust::reduce(counts, counts + 4));

  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, thrust::raw_pointer_cast(values.data()));
  printf("device memory %d\n", attributes.type == cudaMemoryTypeDevice);
  printf("freed %d\n", cudaFree(thrust::device_malloc<int>(8).get()) == cudaSuccess);
  thrust::device_free(counts);
  try {
    throw thrust::system_error(cudaErrorInvalidValue, thrust::cuda_category());
  } catch (const thrust::system_error &error) {
    printf("error %d\n", error.code().value());
  }
  printf("last error %d\n", cudaGetLastError());
}
