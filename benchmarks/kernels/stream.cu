#include "stream.h"

constexpr int block = 256, dotBlock = 1024, dotGrid = 256;

__global__ void copy(const double *a, double *c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i];
}

__global__ void mul(const double *a, double *c, double scalar, int n) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = scalar * a[i];
}

__global__ void add(const double *a, const double *b, double *c, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  c[i] = a[i] + b[i];
}

__global__ void triad(const double *a, const double *b, double *c, double scalar, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i] + scalar * b[i];
}

__global__ void axpy(double scalar, const double *x, double *y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    y[i] += scalar * x[i];
}

__global__ void dot(const double *a, const double *b, double *result, int n) {
  __shared__ double partial[dotBlock];
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    sum += a[i] * b[i];
  partial[threadIdx.x] = sum;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    atomicAdd(result, partial[0]);
}

int main(int argc, char **argv) {
  const int n = Stream::n, grid = (n + block - 1) / block;
  const double scalar = Stream::scalar;
  if (isChosen("copy", argc, argv)) {
    Stream p(Stream::copied);
    measure(p, [&] { copy<<<grid, block>>>(p.a, p.c, n); });
  }
  if (isChosen("mul", argc, argv)) {
    Stream p(Stream::scaled);
    measure(p, [&] { mul<<<grid, block>>>(p.a, p.c, scalar, n); });
  }
  if (isChosen("add", argc, argv)) {
    Stream p(Stream::added);
    measure(p, [&] { add<<<grid, block>>>(p.a, p.b, p.c, n); });
  }
  if (isChosen("triad", argc, argv)) {
    Stream p(Stream::triad);
    measure(p, [&] { triad<<<grid, block>>>(p.a, p.b, p.c, scalar, n); });
  }
  if (isChosen("axpy", argc, argv)) {
    Stream p(Stream::accumulated);
    measure(p, [&] { axpy<<<4096, block>>>(scalar, p.a, p.c, n); });
  }
  if (isChosen("dot", argc, argv)) {
    Stream p(nullptr);
    measure(p, [&] {
      cudaMemset(p.dot, 0, sizeof *p.dot);
      dot<<<dotGrid, dotBlock>>>(p.a, p.b, p.dot, n);
    });
  }
}
