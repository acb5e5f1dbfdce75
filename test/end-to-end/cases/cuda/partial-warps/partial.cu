// Reductions that rely on lockstep in functions that only some lanes of a warp call.
#include <cstdio>

// Each level calls the next from within its guard. The last five have no barrier.
template <int half> struct Tree {
  __device__ static void fold(int *items, int *out, int (*combine)(int, int)) {
    if (half >= 32) __syncthreads();
    if (threadIdx.x < half) {
      items[threadIdx.x] = combine(items[threadIdx.x], items[threadIdx.x + half]);
      Tree<half / 2>::fold(items, out, combine);
    }
  }
};
template <> struct Tree<0> {
  __device__ static void fold(int *items, int *out, int (*)(int, int)) { *out = items[0]; }
};

template <class Body> __global__ void run(Body body) { body(); }

// It is called second, by more lanes, and needs the sum.
__device__ void spread(volatile int *s, int t) {
  s[t + 32] = s[0] + t;
  s[t + 32] += s[t + 33];
}

__device__ void sumOfSixteen(volatile int *s, int t) {
  s[t] += s[t + 8];
  s[t] += s[t + 4];
  s[t] += s[t + 2];
  s[t] += s[t + 1];
}

__global__ void twoWidths(int *out) {
  __shared__ int s[64];
  const int t = threadIdx.x;
  s[t] = t;
  s[t + 32] = 0;
  __syncthreads();
  if (t < 8) sumOfSixteen(s, t);
  if (t < 20) spread(s, t);
  __syncthreads();
  if (t == 0) *out = s[50];
}

int main() {
  int *out;
  cudaMallocManaged(&out, 3 * sizeof(int));
  run<<<1, 256>>>([=] __device__() {
    __shared__ int sums[256], largest[256];
    sums[threadIdx.x] = threadIdx.x;
    largest[threadIdx.x] = threadIdx.x * 37 % 251;
    Tree<128>::fold(sums, out, [](int a, int b) { return a + b; });
    Tree<128>::fold(largest, out + 1, [](int a, int b) { return a < b ? b : a; });
  });
  twoWidths<<<1, 32>>>(out + 2);
  cudaDeviceSynchronize();
  printf("%d %d %d\n", out[0], out[1], out[2]);
}
