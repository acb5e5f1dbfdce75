extern __device__ unsigned power(unsigned base);

__global__ void addPowers(unsigned first, unsigned *sum) {
  atomicAdd(sum, power(first + threadIdx.x));
}

void sumPowers(unsigned first, unsigned count, unsigned *sum) {
  addPowers<<<1, count>>>(first, sum);
}
