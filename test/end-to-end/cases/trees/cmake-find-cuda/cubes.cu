#include "width.h"

__device__ int total;

__global__ void addPowers(int first) {
  int value = 1;
  for (int i = 0; i < EXPONENT; ++i)
    value *= first + threadIdx.x;
  atomicAdd(&total, value);
}

extern "C" int sumPart(int part) {
  int sum;
  addPowers<<<1, WIDTH>>>(1 + WIDTH * part);
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  return sum;
}
