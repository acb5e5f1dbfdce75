// The 16-bit and complex types. Each digest covers every bit pattern. The digests in the expected
// text are NVIDIA's: built with nvcc, this file prints them with no GPU.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cstdio>
#include <cstring>

struct Digest {
  unsigned long long state = 0;
  template <class T> void operator()(T value) {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    state = (state ^ state >> 29 ^ bits) * 0x100000001b3ULL + 1;
  }
  void operator()(float value) { (*this)(value == value ? double(value) : 0.125); }
};

#define DIGESTS(H, name)                                                                    \
  {                                                                                         \
    Digest widened, rounded, whole, arithmetic, compared, pairs;                            \
    unsigned random = 1;                                                                    \
    for (unsigned bits = 0; bits < 65536; ++bits) {                                         \
      random = random * 1664525 + 1013904223;                                               \
      const H a = __ushort_as_##name(bits), b = __ushort_as_##name(random >> 16);           \
      const float x = __##name##2float(a), next = __##name##2float(__ushort_as_##name(bits + 1)); \
      widened(x);                                                                           \
      for (float y : {x, x / 2 + next / 2, x * 1.0001f, x * 0.99f, x * 1.5f, x / 1e7f})     \
        for (H z : {__float2##name(y), __float2##name##_rz(y), __float2##name##_rd(y),      \
                    __float2##name##_ru(y), __double2##name(y * (1 + 1e-12))})              \
          rounded(float(z));                                                                \
      whole(__##name##2int_rz(a)), whole(__##name##2ushort_rz(a)), whole(__##name##2ll_rz(a)); \
      whole(float(__int2##name##_rn(int(random) >> bits % 32)));                            \
      for (H z : {a + b, a - b, __hmul(a, b), -a, __habs(a), __hmax(a, b), __hmin(a, b)})   \
        arithmetic(float(z));                                                               \
      for (bool z : {a < b, a >= b, a != b, a == a, __hne(a, b), __hleu(a, b), __hisnan(a)}) \
        compared(z);                                                                        \
      const H##2 pair = __hmul2(__halves2##name##2(a, b), __floats2##name##2_rn(3, x));     \
      pairs(__low2float(pair)), pairs(__##name##22float2(pair + pair).y);                   \
    }                                                                                       \
    printf(#name " %llx %llx %llx %llx %llx %llx\n", widened.state, rounded.state,          \
           whole.state, arithmetic.state, compared.state, pairs.state);                     \
  }

__global__ void accumulate(half *sum, half2 *pair, nv_bfloat16 *fused, cuDoubleComplex *z) {
  atomicAdd(sum, hsqrt(__float2half(4)));
  atomicAdd(pair, __floats2half2_rn(1, -0.5f));
  if (threadIdx.x + blockIdx.x != 0)
    return;
  // The product, 259, lies halfway between two numbers, so the tiny addend decides.
  *fused = __hfma(__float2bfloat16(7), __float2bfloat16(37), __float2bfloat16(-1e-30f));
  *z = cuCdiv(cuCmul(*z, cuConj(*z)), make_cuDoubleComplex(3e300, -4e300));
}

int main() {
  DIGESTS(__half, half)
  DIGESTS(__nv_bfloat16, bfloat16)
  fflush(stdout);

  struct Results { half2 pair; half sum; nv_bfloat16 fused; cuDoubleComplex z; } *r;
  if (cudaMallocManaged(&r, sizeof *r) != cudaSuccess)
    return 1;
  cudaMemset(r, 0, sizeof *r);
  cudaDeviceSynchronize();
  r->z = make_cuDoubleComplex(3e150, 4e150);
  accumulate<<<8, 64>>>(&r->sum, &r->pair, &r->fused, &r->z);
  cudaDeviceSynchronize();
  printf("%g %g %g %g, %g %g %g\n", float(r->sum), __low2float(r->pair), __high2float(r->pair),
         float(r->fused), cuCreal(r->z), cuCimag(r->z), cuCabs(r->z));
}
