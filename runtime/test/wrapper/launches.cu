// Every form of launch, as migration writes it. Prints the checks that fail, then "done".
#include <hpcm/nvtx.h>

#define EXPECT(launch, value) (launch, check(value, __LINE__))
#define ONE_THREAD , 1, 1

__managed__ int result;
__constant__ int offsets[2];
static int conversions, evaluations;

static void check(int expected, int line) {
  const hpcmError_t error = hpcmDeviceSynchronize();
  if (error != hpcmSuccess || hpcmGetLastError() != hpcmSuccess || result != expected)
    printf("line %d: %d is not %d\n", line, result, expected);
  result = 0;
}

struct Pair {
  int first, second;
};
struct alignas(64) Wide {
  int value;
};
struct Limits {
  static const int undefined = 6;
  int narrow : 5;
};
template <class A, class B>
struct Both {
  A a;
  B b;
};

// Owns nothing, but like a device array it converts to a pointer and must not be copied.
struct Owner {
  Owner() = default;
  Owner(const Owner &) = delete;
  operator int *() const { return ++conversions, &result; }
};

// A program's own versions of what old devices lacked.
#ifdef HPCM_DEVICE_CPU
__device__ double atomicAdd(double *, double) { return 41; }
__device__ double __shfl_down(double, unsigned, int = 32) { return 1; }
#define OWN_OVERLOADS (atomicAdd((double *)0, 0.0) + __shfl_down(0.0, 1))
#else
#define OWN_OVERLOADS (__shfl_down(42, 0) * __all(1))
#endif

__global__ void none() { result = OWN_OVERLOADS + offsets[1]; }
__global__ void __launch_bounds__(64) count() { atomicAdd(&result, 1); }
__global__ void store(int value) { result = value; }
__global__ void sum(Pair pair) { result = pair.first + pair.second; }
__global__ void optional(const int *pointer, int value = 9) { result = pointer ? *pointer : value; }
__global__ void overloaded(int *to, int value) { *to = value; }
__global__ void overloaded(int *to, double) { *to = -1; }
__global__ void overloaded(Pair pair, const float *pointer, int) { result = pair.first + !pointer; }
__global__ void wide(Wide argument) { result = argument.value; }
__device__ __noinline__ int twice(int value) { return 2 * value; }

template <class T>
__global__ void deduced(T value, const int *first, T other, char *second) {
  result = int(value + other) + !first + !second;
}
template <class A, class B>
__global__ void sizes() {
  result = sizeof(A) * 10 + sizeof(B);
}
template <int Scale, class T = int>
__global__ void scaled(T value) {
  result = int(Scale * value);
}
template <int Base, class... Values>
__global__ void counted(Values...) {
  result = Base + sizeof...(Values);
}
template <class Function>
__global__ void apply(Function function) {
  result = function(3);
}
template <class T>
__global__ void reversed(T *__restrict__ to) {
  HPCM_DYNAMIC_SHARED(Both<T, T>, stage);
  static __shared__ int bias;
  stage[threadIdx.x].a = threadIdx.x;
  bias = 100;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 1; ++i)
    if (threadIdx.x == 0)
      *to = stage[blockDim.x - 1].a + bias;
}

namespace physics {
__global__ void store(int value) { result = twice(value); }
} // namespace physics

template <class... Values>
void forward(Values... values) {
  hpcmLaunch(counted<10>, 1, 1)(values...);
}

struct Solver {
  void (*kernel)(int);
  int value;
  void step() const { hpcmLaunch(kernel, 1, 1)(value); }
};

int main() {
  hpcmNvtxRangePushA("launches");
  const int values[] = {0, 8};
  if (hpcmMemcpyToSymbol(offsets, values, sizeof values) != hpcmSuccess)
    return 77;
  int width = 4;
  Limits limits = {7};
  const Owner owner;
  void (*table[])(int) = {store, physics::store};

  EXPECT(hpcmLaunch(none, 1, 1)(), 50);
  EXPECT(hpcmLaunch(count, {2, 3, 1}, {unsigned(width), 2, 1}, 0, 0)(), 48);
  EXPECT(hpcmLaunch(count, sizeof(Both<int, int>), dim3(1, 2))(), 16);
  EXPECT(hpcmLaunch(store ONE_THREAD)(width * 0.7), 2);
  EXPECT(hpcmLaunch(store, 1, 1)(Limits::undefined), 6);
  EXPECT(hpcmLaunch(store, 1, 1)(limits.narrow), 7);
  EXPECT(hpcmLaunch(::physics::store, 1, 1)(4), 8);
  EXPECT(hpcmLaunch(sum, 1, 1)({1, 2}), 3);
  EXPECT(hpcmLaunch(wide, 1, 1)(Wide{5}), 5);
  EXPECT(hpcmLaunch(optional, 1, 1)(0, 5), 5);
  EXPECT(hpcmLaunch(optional, 1, 1)(NULL), 9);
  EXPECT(hpcmLaunch(overloaded, 1, 1)(&result, 3), 3);
  EXPECT(hpcmLaunch(overloaded, 1, 1)(&result, 3.0), -1);
  EXPECT(hpcmLaunch(overloaded, 1, 1)(Pair{4, 0}, 0, 0), 5);
  EXPECT(hpcmLaunch(deduced, 1, 1)(0, NULL, 5, 0), 7);
  EXPECT(hpcmLaunch(deduced, 1, 1)(1.5, nullptr, 1.5, nullptr), 5);
  EXPECT(hpcmLaunch((sizes<char, double>), 1, 1)(), 18);
  EXPECT(hpcmLaunch(scaled<10>, 1, 1)(0.5), 5);
  EXPECT(forward(), 10);
  EXPECT(forward(1, 'a', 2.0), 13);
  EXPECT(hpcmLaunch(apply, 1, 1)([=] __device__(int x) { return x * width; }), 12);
  EXPECT(hpcmLaunch(reversed, 1, 40, 320)(&result), 139);
  EXPECT((Solver{physics::store, 3}.step()), 6);
  EXPECT(hpcmLaunch((*table[1]), 1, 1)(5), 10);

  EXPECT(hpcmLaunch(table[evaluations++], 9, 9)(width++), 4);
  EXPECT(hpcmLaunch(overloaded, 9, 9)(owner, width++), 5);
  EXPECT(hpcmLaunch(reversed<int>, 9, 9, 72)(owner), 108);
  EXPECT(result = evaluations * 100 + conversions * 10 + width, 126);
  printf("done\n");
  hpcmNvtxRangePop();
}
