// What HIP itself has with another meaning than CUDA's, or lacks. It need only compile.
#include <algorithm>
#include <type_traits>

#define HAS_TYPE(expression, T) static_assert(std::is_same<decltype(expression), T>::value, "")

static_assert(sizeof TEXT == 4, "");
static_assert(warpSize == 32 && sizeof(float3) == 12 && alignof(float4) == 16, "");
static_assert(hpcmDevAttrWarpSize == 10 && hpcmMemoryTypeDevice == 2, "");

// Programs define these for themselves.
__device__ float atomicMax(float *to, float value) { return *to = value; }
__device__ double atomicAdd(double *to, double value) { return *to += value; }
__device__ double __shfl_down(double value, unsigned, int = 32) { return value; }
__device__ void operator+=(float4 &to, float4 more) { to.x += more.x; }

__global__ void use(unsigned *to, long long *wide, float *real) {
#ifdef __CUDA_ARCH__
  static_assert(__CUDA_ARCH__ == 750, "");
#elif defined(__HIP_DEVICE_COMPILE__)
#error device code must see __CUDA_ARCH__
#endif
  HAS_TYPE(__ballot(1), unsigned);
  HAS_TYPE(__ffs(1), int);
  HAS_TYPE(__popc(1), int);
  HAS_TYPE(min(1, 2U), unsigned);
  HAS_TYPE(max(1.0F, 2.0), double);
  float4 four = {1, 2};
  four += make_float4(1, 2, 3, 4);
  HAS_TYPE(four.x, float);
  const uint3 index = threadIdx;
  const dim3 shape = blockDim;
  auto mine = threadIdx.x;
  mine += min(threadIdx.x, 5) + max(blockIdx.x, gridDim.x) + index.y + shape.z;
  printf("%u\n", threadIdx.x);
  __syncwarp();
  *to = __match_any_sync(~0U, *real) + __reduce_add_sync(__activemask(), mine) + umin(1, 2) +
        __shfl_sync(~0U, threadIdx.x, 0);
  atomicInc_block(to, atomicDec(to, 3));
  atomicMin(wide, atomicSub(to, 1));
  atomicCAS((unsigned short *)to, 1, 2);
  atomicExch(real, atomicAdd(real, __ldg(real)));
}

HAS_TYPE(min(0.5, 1.5), double);
HAS_TYPE(max(size_t(1), size_t(2)), size_t);
using namespace std;
size_t larger(size_t a, size_t b) { return max(a, b) + min(1, 2); }
