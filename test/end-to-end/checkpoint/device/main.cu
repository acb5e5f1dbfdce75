// Device memory that is swapped, replaced and pointed to from the device, and device variables.
#include "../preempt.h"

#include <mpi.h>

#include <cstdio>
#include <utility>

struct Grid {
  unsigned *values;
  int size;
};

__device__ unsigned launches;
__constant__ unsigned factor;

__global__ void advance(const Grid *grid, const unsigned *from, unsigned *to, unsigned *sum,
                        cudaTextureObject_t texture) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  to[at] = from[(at + 1) % 256] * factor + (grid->values[at % grid->size] ^ launches);
  atomicAdd(sum, to[at] + tex1Dfetch<unsigned>(texture, 0));
}

__global__ void count(Grid *grid) { grid->values[launches++ % grid->size] += 5; }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank, devices;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  cudaGetDeviceCount(&devices);
  unsigned *u, *next, *sum, *pinned;
  Grid grid = {nullptr, 0}, *onDevice;
  cudaStream_t stream = nullptr;
  cudaMalloc(&u, 256 * sizeof *u);
  cudaMalloc(&next, 256 * sizeof *u);
  cudaMemset(u, rank + 1, 256 * sizeof *u);
  cudaMallocManaged(&sum, sizeof *sum);
  cudaMallocHost(&pinned, sizeof *pinned);
  cudaMalloc(&onDevice, sizeof grid);
  *sum = *pinned = 0;
  cudaResourceDesc resource = {};
  cudaTextureDesc reading = {};
  cudaTextureObject_t texture;
  resource.resType = cudaResourceTypeLinear;
  cudaMalloc(&resource.res.linear.devPtr, sizeof *u);
  cudaMemset(resource.res.linear.devPtr, 1, sizeof *u);
  resource.res.linear.desc = cudaCreateChannelDesc<unsigned>();
  resource.res.linear.sizeInBytes = sizeof *u;
  cudaCreateTextureObject(&texture, &resource, &reading, nullptr);
  for (int step = 0; step < 60; ++step) {
    if (step % 9 == 0) {
      cudaFree(grid.values);
      grid.size = 10 + step;
      cudaMalloc(&grid.values, grid.size * sizeof *u);
      cudaMemset(grid.values, step, grid.size * sizeof *u);
      cudaMemcpy(onDevice, &grid, sizeof grid, cudaMemcpyHostToDevice);
      const unsigned value = 3 + step;
      cudaMemcpyToSymbol(factor, &value, sizeof value);
      if (stream)
        cudaStreamDestroy(stream);
      cudaStreamCreate(&stream);
    }
    advance<<<2, 128, 0, stream>>>(onDevice, u, next, sum, texture);
    cudaStreamSynchronize(stream);
    *pinned += *sum;
    MPI_Allreduce(MPI_IN_PLACE, pinned, 1, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
    // It is still running at the top of the next iteration.
    count<<<1, 1, 0, stream>>>(onDevice);
    std::swap(u, next);
    if (rank == 0)
      std::printf("step %d: %u %d\n", step, *pinned, cudaGetLastError());
    pace(step, rank);
  }
  cudaDeviceSynchronize();
  return MPI_Finalize();
}
