#include "algebra.h"

constexpr int block = 256, tile = 32;

__global__ void gemv(const double *a, const double *x, double *y, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n)
    return;
  double sum = 0;
  for (int column = 0; column < n; ++column)
    sum += a[column * n + row] * x[column];
  y[row] = sum;
}

__global__ void gemm(const float *a, const float *b, float *c, int n) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * tile + ty, column = blockIdx.x * tile + tx;
  float sum = 0;
  for (int base = 0; base < n; base += tile) {
    left[ty][tx] = a[row * n + base + tx];
    right[ty][tx] = b[(base + ty) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < tile; ++k)
      sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void spmv(const int *starts, const int *columns, const double *values, const double *x,
                     double *y, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n)
    return;
  double sum = 0;
  for (int entry = starts[row]; entry < starts[row + 1]; ++entry)
    sum += values[entry] * x[columns[entry]];
  y[row] = sum;
}

__device__ double sumOverWarp(double value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  return value;
}

__global__ void dot(const double *a, const double *b, double *result, int n) {
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    sum += a[i] * b[i];
  sum = sumOverWarp(sum);
  if (threadIdx.x % warpSize == 0)
    atomicAdd(result, sum);
}

__global__ void step(double alpha, const double *p, const double *q, double *x, double *r,
                     double *norm, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    atomicAdd(norm, r[i] * r[i]);
  }
}

__global__ void turn(double beta, const double *r, double *p, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    p[i] = r[i] + beta * p[i];
}

// Returns the sum that `launch` leaves in `total`.
template <class Launch>
static double summed(double *total, Launch launch) {
  cudaMemset(total, 0, sizeof *total);
  launch();
  double sum = 0;
  cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
  return sum;
}

static void solve(Sparse &s, double *total) {
  const int n = Sparse::n, grid = n / block;
  cudaMemset(s.x, 0, n * sizeof(double));
  cudaMemcpy(s.r, s.b, n * sizeof(double), cudaMemcpyDeviceToDevice);
  cudaMemcpy(s.p, s.b, n * sizeof(double), cudaMemcpyDeviceToDevice);
  double norm = summed(total, [&] { dot<<<128, block>>>(s.r, s.r, total, n); });
  for (int iteration = 0; iteration < Sparse::iterations; ++iteration) {
    spmv<<<grid, block>>>(s.starts, s.columns, s.values, s.p, s.q, n);
    const double alpha = norm / summed(total, [&] { dot<<<128, block>>>(s.p, s.q, total, n); });
    const double next =
        summed(total, [&] { step<<<grid, block>>>(alpha, s.p, s.q, s.x, s.r, total, n); });
    turn<<<grid, block>>>(next / norm, s.r, s.p, n);
    norm = next;
  }
}

int main(int argc, char **argv) {
  if (isChosen("gemv", argc, argv)) {
    Gemv p;
    measure(p, [&] { gemv<<<Gemv::n / block, block>>>(p.a, p.x, p.y, Gemv::n); });
  }
  if (isChosen("gemm", argc, argv)) {
    Gemm p;
    const int n = Gemm::n;
    measure(p, [&] { gemm<<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(p.a, p.b, p.c, n); });
  }
  if (isChosen("spmv", argc, argv)) {
    Sparse s;
    const int n = Sparse::n;
    measure(s, [&] { spmv<<<n / block, block>>>(s.starts, s.columns, s.values, s.b, s.x, n); });
  }
  if (isChosen("cg", argc, argv)) {
    Sparse s;
    s.solves = true;
    double *total = zeros<double>(1);
    measure(s, [&] { solve(s, total); });
  }
}
