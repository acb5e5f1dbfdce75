#include "stencils.h"

__global__ void stencil(const double *in, double *out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x == 0 || x >= n - 1 || y == 0 || y >= n - 1 || z == 0 || z >= n - 1)
    return;
  const int at = x + n * (y + n * z);
  out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n] -
            6 * in[at];
}

__global__ void jacobi(const float *in, float *out, float *norm, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (y < n - 1 && x < n - 1) {
    const float mean =
        0.25F * (in[y * n + x - 1] + in[y * n + x + 1] + in[(y - 1) * n + x] + in[(y + 1) * n + x]);
    out[y * n + x] = mean;
    const float change = mean - in[y * n + x];
    atomicAdd(norm, change * change);
  }
}

int main(int argc, char **argv) {
  if (isChosen("stencil", argc, argv)) {
    Stencil p;
    const int n = Stencil::n;
    measure(p, [&] { stencil<<<dim3(n / 256, n, n), 256>>>(p.in, p.out, n); });
  }
  if (isChosen("jacobi", argc, argv)) {
    Jacobi p;
    const int n = Jacobi::n;
    measure(p, [&] {
      cudaMemset(p.norm, 0, sizeof *p.norm);
      jacobi<<<dim3(n / 128, n / 4), dim3(128, 4)>>>(p.in, p.out, p.norm, n);
    });
  }
}
