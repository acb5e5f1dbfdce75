// Separate compilation: a kernel reaches a barrier, variables and a kernel in another file.
#include <stdio.h>

#include "library.h"

__global__ void sum(int *sums) { sums[blockIdx.x * 64 + threadIdx.x] = blockSum(threadIdx.x + blockIdx.x); }

int main()
{
    int three = 3, *sums, *total;
    cudaMallocManaged(&sums, 128 * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    cudaMemcpyToSymbol(weight, &three, sizeof three);
    sum<<<2, 64>>>(sums);
    void *arguments[] = {&total};
    cudaLaunchKernel((void *)count, 1, 1, arguments, 0, 0);
    cudaDeviceSynchronize();
    printf("sums %d %d calls %d\n", sums[0], sums[127], *total);
    return 0;
}
