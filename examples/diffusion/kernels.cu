#include <cuda_runtime.h>

#include "diffusion.h"

#define THREADS 64

__global__ void diffuse_kernel(const double *now, double *next, int rows)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x + 1;
    int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
    if (x <= SIDE && y <= rows) {
        int i = y * PITCH + x;
        double around = now[i - 1] + now[i + 1] + now[i - PITCH] + now[i + PITCH];
        next[i] = now[i] + RATE * (around - 4 * now[i]);
    }
}

// One block adds up one row.
__global__ void sum_kernel(const double *plate, double *total)
{
    __shared__ double partial[THREADS];
    double sum = 0;
    for (int x = threadIdx.x + 1; x <= SIDE; x += THREADS)
        sum += plate[(blockIdx.x + 1) * PITCH + x];
    partial[threadIdx.x] = sum;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, partial[0]);
}

void diffuse(const double *now, double *next, int rows)
{
    dim3 block(THREADS, 4);
    dim3 grid((SIDE + block.x - 1) / block.x, (rows + block.y - 1) / block.y);
    diffuse_kernel<<<grid, block>>>(now, next, rows);
}

double total_heat(const double *plate, int rows)
{
    double heat, *total;
    cudaMalloc(&total, sizeof heat);
    cudaMemset(total, 0, sizeof heat);
    sum_kernel<<<rows, THREADS>>>(plate, total);
    cudaMemcpy(&heat, total, sizeof heat, cudaMemcpyDeviceToHost);
    cudaFree(total);
    return heat;
}
