// STREAM's triad as plain CUDA. Usage: triad [ELEMENTS]
// Prints the time of one pass, from the fastest of several batches.
#include <cuda_runtime.h>

#include "triad.h"

#define CHECK(call)                                                                                \
  do {                                                                                             \
    const cudaError_t error = (call);                                                              \
    if (error != cudaSuccess) {                                                                    \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error));                          \
      std::exit(1);                                                                                \
    }                                                                                              \
  } while (0)

__global__ void fill(double *a, double *b, double *c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    a[i] = 0;
    b[i] = i % periodOfB;
    c[i] = i % periodOfC;
  }
}

__global__ void triad(double *a, const double *b, const double *c, double scalar, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    a[i] = b[i] + scalar * c[i];
}

int main(int argc, char **argv) {
  const int n = elementCount(argc, argv);
  const int threads = 256, blocks = (n + threads - 1) / threads;
  double *a = nullptr, *b = nullptr, *c = nullptr;
  CHECK(cudaMalloc(&a, n * sizeof(double)));
  CHECK(cudaMalloc(&b, n * sizeof(double)));
  CHECK(cudaMalloc(&c, n * sizeof(double)));
  fill<<<blocks, threads>>>(a, b, c, n);

  const double seconds = timeOfOnePass(n, [&](int passes) {
    for (int pass = 0; pass < passes; ++pass)
      triad<<<blocks, threads>>>(a, b, c, triadScalar, n);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
  });

  double *result = nullptr;
  CHECK(cudaMallocHost(&result, n * sizeof(double)));
  CHECK(cudaMemcpy(result, a, n * sizeof(double), cudaMemcpyDeviceToHost));
  const int status = report(result, n, seconds);
  CHECK(cudaFreeHost(result));
  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
  CHECK(cudaFree(c));
  return status;
}
