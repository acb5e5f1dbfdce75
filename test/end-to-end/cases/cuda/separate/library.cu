#include "library.h"

__constant__ int weight;
__device__ int calls;

__device__ int blockSum(int value)
{
    __shared__ int values[64];
    values[threadIdx.x] = value * weight;
    __syncthreads();
    atomicAdd(&calls, 1);
    int sum = 0;
    for (int i = 0; i < blockDim.x; i++)
        sum += values[i];
    return sum;
}

__global__ void count(int *total) { *total = calls; }
