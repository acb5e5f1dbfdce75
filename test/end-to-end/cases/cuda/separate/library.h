extern __constant__ int weight;
extern __device__ int calls;

__device__ int blockSum(int value);
__global__ void count(int *total);
