// Device code sees __CUDA_ARCH__, and host code does not.
#include <cassert>
#include <cstdio>

#ifdef __CUDA_ARCH__
#define SIDE 'd'
#define BOTH __host__ __device__
#else
#define SIDE 'h'
#define BOTH
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600
#else
__device__ double atomicAdd(double *, double) { return -1; }
#endif

// Only the host's side has this one, since an undefined name counts as 0.
#if __CUDA_ARCH__ < 300
__device__ int across(int) { return -1; }
#else
__device__ int across(int mine) { return __shfl_xor_sync(0xffffffff, mine, 1); }
#endif

#if __CUDA_ARCH__ >= 350
#define READ(x) __ldg(&(x))
static __device__ int onlyOnDevice() { return 4; }
#else
#define READ(x) (x)
#endif

// The host has one more block of this namespace than the device.
#ifndef __CUDA_ARCH__
namespace model {
inline int onlyOnHost() { return 5; }
}
#endif

namespace model {

BOTH inline char side() { return SIDE; }

template <class T = int>
struct Counter {
    T *total;
    __host__ __device__ Counter(T *to) : total{to} {}
    __host__ __device__ char side() const;
    __host__ __device__ void operator+=(T amount) const
    {
        assert(total);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 200
        atomicAdd(total, amount);
#else
        *total += 1000 * amount;
#endif
    }
};

template <class T>
__host__ __device__ char Counter<T>::side() const { return SIDE; }

} // namespace model

__global__ void look(char *sides, int *numbers, double *total)
{
    model::Counter<double> counter(total);
    counter += 1;
    int neighbour = across(threadIdx.x + 7);
    if (threadIdx.x + blockIdx.x > 0)
        return;
    sides[0] = SIDE;
    sides[1] = model::side();
    sides[2] = counter.side();
    numbers[0] = neighbour;
#ifdef __CUDA_ARCH__
    numbers[1] = READ(numbers[2]) + onlyOnDevice() + (__CUDA_ARCH__ >= 700);
#endif
}

template <class Body>
__global__ void call(Body body) { body(); }

int main()
{
    char *sides;
    int *numbers;
    double *total;
    cudaMallocManaged(&sides, 8);
    cudaMallocManaged(&numbers, 3 * sizeof(int));
    cudaMallocManaged(&total, sizeof(double));
    numbers[2] = 10;
    *total = 0;

    look<<<8, 32>>>(sides, numbers, total);
    call<<<1, 1>>>([=] __device__ () { sides[3] = SIDE; });
    auto either = [=] __host__ __device__ () { sides[4] = SIDE; };
    call<<<1, 1>>>(either);
    cudaDeviceSynchronize();
    printf("device %.5s %d %d %.0f\n", sides, numbers[0], numbers[1], *total);

    model::Counter<double> counter(total);
    counter += 1;
    either();
    printf("host %c%c%c%c %.0f line %d\n", SIDE, model::side(), counter.side(), sides[4], *total, __LINE__);
}
