// Vector types with a program's own operators, functors, device lambdas, and intrinsics that only
// CUDA has.
#include <cstdio>

inline __host__ __device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline __host__ __device__ void operator+=(float3 &a, float3 b) { a = a + b; }
inline __host__ __device__ float4 operator-(float4 &a) { return make_float4(-a.x, -a.y, -a.z, -a.w); }
static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(double2) == 16, "layout");

template <class Body> __global__ void __launch_bounds__(64) forAll(int count, Body body) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    body(i);
}

template <class T> struct Scale {
  T *values, factor;
  __device__ void operator()(int i) const { __stcs(values + i, __ldg(values + i) * factor); }
};

struct Field {
  float *values;
  float shift;
  void add(int count) {
    forAll<<<3, 64>>>(count, [*this] __device__(int i) { values[i] += shift; });
  }
};

__global__ void report(const float *values) {
  float3 sum = {};
  for (int i = 0; i < 999; i += 3)
    sum += make_float3(values[i], values[i + 1], __ldcg(values + i + 2));
  float4 one = {1};
  const uint3 place = threadIdx;
  printf("%g %g %g, %g %g, %u\n", sum.x, sum.y, sum.z, (-one).x, one.w, place.x);
  printf("%d %x %.6f %g\n", __dp4a(0x01020304, 0x01010101, 5), __vaddus4(0xf0, 0x20), erfinv(0.5),
         __ldg(reinterpret_cast<const float4 *>(values)).w);
}

int main() {
  const int count = 999;
  float *values;
  cudaMalloc(&values, count * sizeof(float));
  auto value = [] __host__ __device__(int i) -> float { return i % 3; };
  forAll<<<3, 64>>>(count, [=] __device__(int i) mutable { values[i] = value(i); });
  forAll<<<3, 64>>>(count, Scale<float>{values, value(2)});
  Field{values, 1}.add(count);
  report<<<1, 1>>>(values);
  return cudaDeviceSynchronize();
}
