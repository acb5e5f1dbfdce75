#include "staging.h"

__global__ void mix(int *cells, const int *ghosts, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < CELLS)
    cells[i] = (3 * cells[i] + ghosts[i] + step + i) % 1009;
}

void to_host(int *host, const int *device, int count) {
  cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
}

void to_device(int *device, const int *host, int count) {
  cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
}

void stir(int *cells, const int *ghosts, int step) { mix<<<(CELLS + 127) / 128, 128>>>(cells, ghosts, step); }
