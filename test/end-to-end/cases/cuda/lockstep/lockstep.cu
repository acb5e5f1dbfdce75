// Kernels from before Volta, which rely on the lanes of a warp running in lockstep.
#include <cstdio>

const int THREADS = 128;

template <unsigned Size>
__device__ void finish(volatile int *s, unsigned t)
{
    if (Size >= 64) s[t] += s[t + 32];
    if (Size >= 32) s[t] += s[t + 16];
    if (Size >= 16) s[t] += s[t + 8];
    s[t] += s[t + 4]; // the last three steps are always needed
    s[t] += s[t + 2];
    s[t] += s[t + 1];
}

__global__ void inHelper(const int *in, int *out)
{
    extern __shared__ int s[];
    unsigned t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    if (t < 64) s[t] += s[t + 64];
    __syncthreads();
    if (t < 32) finish<THREADS>(s, t);
    if (t == 31) out[0] = s[0];
}

__global__ void chained(const int *in, int *out)
{
    __shared__ int s[THREADS];
    int t = threadIdx.x, sum = in[t];
    s[t] = sum;
    __syncthreads();
    if (t < 16) {
        volatile int *v = s;
        v[t] = sum = sum + v[t + 16];
        v[t] = sum = sum + v[t + 8];
        v[t] = sum = sum + v[t + 4];
        v[t] = sum = sum + v[t + 2];
        v[t] = sum = sum + v[t + 1];
    }
    if (t == 0) out[0] = sum;
}

__global__ void withoutVolatile(const int *in, int *out)
{
    __shared__ int s[THREADS];
    int t = threadIdx.x, lane = t & 31;
    s[t] = in[t];
#pragma unroll
    for (int k = 16; k > 0; k >>= 1)
        if (lane < k)
            s[t] += s[t + k];
    if (lane == 0) out[t / 32] = s[t];
}

__global__ void scan(const int *in, int *out)
{
    __shared__ volatile int s[THREADS];
    const int t = threadIdx.x, lane = t % warpSize;
    s[t] = in[t];
    for (int k = 1; k < 32; k *= 2)
        if (lane >= k)
            s[t] += s[t - k];
    out[t] = s[t];
}

// One warp for each row, and the last lane tells the others the row's length.
__global__ void rows(const int *in, int *out, int count)
{
    __shared__ volatile int sums[THREADS + 16], length[THREADS / 32];
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const int lane = threadIdx.x & 31, warp = threadIdx.x / 32;
    for (int row = thread / 32; row < count; row += gridDim.x * blockDim.x / 32) {
        if (lane == 31)
            length[warp] = 10 * row + 7;
        int sum = 0;
        for (int i = lane; i < length[warp]; i += 32)
            sum += in[i];
        sums[threadIdx.x] = sum;
        if (lane < 16) sums[threadIdx.x] += sums[threadIdx.x + 16];
        if (lane < 8) sums[threadIdx.x] += sums[threadIdx.x + 8];
        if (lane < 4) sums[threadIdx.x] += sums[threadIdx.x + 4];
        if (lane < 2) sums[threadIdx.x] += sums[threadIdx.x + 2];
        if (lane == 0) out[row] = sums[threadIdx.x] + sums[threadIdx.x + 1];
    }
}

// The block has two dimensions, and each half of the warp takes a branch of its own.
__global__ void halves(const int *in, int *out)
{
    __shared__ int s[THREADS];
    int t = threadIdx.y * blockDim.x + threadIdx.x;
    volatile int *mine = s + t;
    *mine = in[t];
    if (threadIdx.y % 2) {
        if (threadIdx.x > 0) mine[0] = mine[-1];
    } else if (threadIdx.x < 15)
        mine[0] = mine[1];
    out[t] = s[t ^ 16];
}

static int *in, *out;

static int sumOf(int first, int end)
{
    int sum = 0;
    while (first < end)
        sum += in[first++];
    return sum;
}

template <class Wanted>
static void report(const char *name, int count, Wanted wanted)
{
    int wrong = cudaDeviceSynchronize() != cudaSuccess;
    for (int i = 0; i < count; i++)
        wrong += out[i] != wanted(i);
    printf("%s: %d wrong\n", name, wrong);
}

int main()
{
    cudaMallocManaged(&in, THREADS * sizeof(int));
    cudaMallocManaged(&out, THREADS * sizeof(int));
    for (int i = 0; i < THREADS; i++)
        in[i] = i * i % 251 + 1;

    inHelper<<<1, THREADS, THREADS * sizeof(int)>>>(in, out);
    report("helper", 1, [](int) { return sumOf(0, THREADS); });
    chained<<<1, THREADS>>>(in, out);
    report("chained", 1, [](int) { return sumOf(0, 32); });
    withoutVolatile<<<1, THREADS>>>(in, out);
    report("plain", 4, [](int i) { return sumOf(32 * i, 32 * i + 32); });
    scan<<<1, THREADS>>>(in, out);
    report("scan", THREADS, [](int i) { return sumOf(i / 32 * 32, i + 1); });
    rows<<<2, THREADS>>>(in, out, 11);
    report("rows", 11, [](int i) { return sumOf(0, 10 * i + 7); });
    halves<<<1, dim3(16, 8)>>>(in, out);
    report("halves", THREADS, [](int i) {
        int j = i ^ 16;
        return in[j / 16 % 2 ? j - (j % 16 > 0) : j + (j % 16 < 15)];
    });
}
