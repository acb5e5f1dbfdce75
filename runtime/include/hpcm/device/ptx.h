// What migration writes for common inline PTX. Each function is named after its instruction, and on
// cuda it is that instruction.
#ifndef HPCM_DEVICE_PTX_H
#define HPCM_DEVICE_PTX_H

#define HPCM_PTX __device__ __forceinline__

// The body of a function that returns a T: the instruction on cuda, and the expression elsewhere.
#ifdef HPCM_DEVICE_CUDA
#define HPCM_EITHER(T, expression, instruction, output, ...)                                       \
  T result;                                                                                        \
  asm(instruction : output(result) : __VA_ARGS__);                                                 \
  return result
#else
#define HPCM_EITHER(T, expression, ...) return expression
#endif

namespace hpcm {
namespace ptx {

#define HPCM_THREAD (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define HPCM_REGISTER(name, expression)                                                            \
  HPCM_PTX unsigned name() {                                                                       \
    HPCM_EITHER(unsigned, expression, "mov.u32 %0, %%" #name ";", "=r", );                         \
  }
HPCM_REGISTER(laneid, HPCM_THREAD % 32)
HPCM_REGISTER(warpid, HPCM_THREAD / 32)
HPCM_REGISTER(lanemask_eq, 1U << laneid())
HPCM_REGISTER(lanemask_lt, lanemask_eq() - 1)
HPCM_REGISTER(lanemask_le, lanemask_eq() * 2 - 1)
HPCM_REGISTER(lanemask_gt, ~lanemask_le())
HPCM_REGISTER(lanemask_ge, ~lanemask_lt())
#undef HPCM_REGISTER
#undef HPCM_THREAD

namespace detail {

using Wide = unsigned long long;

// PTX's shifts take any distance, and its bit fields use the low byte of a position or a length.
HPCM_PTX Wide down(Wide bits, unsigned distance) { return distance < 64 ? bits >> distance : 0; }
HPCM_PTX Wide up(Wide bits, unsigned distance) { return distance < 64 ? bits << distance : 0; }
HPCM_PTX Wide ones(unsigned length) { return up(1, length & 255) - 1; }

HPCM_PTX int signedField(int bits, unsigned start, unsigned length) {
  const long long shifted = (long long)bits >> (start < 31 ? start : 31);
  const unsigned spare = length < 32 ? 64 - length : 32;
  return length == 0 ? 0 : int((long long)up(shifted, spare) >> spare);
}

HPCM_PTX unsigned blended(unsigned chosen, unsigned rest, unsigned mask) {
  return (chosen & mask) | (rest & ~mask);
}

// The top bit of a selector asks for the byte's sign in place of the byte.
HPCM_PTX unsigned byteAt(Wide bytes, unsigned selector) {
  const unsigned byte = unsigned(bytes >> (selector & 7) * 8) & 255;
  return selector & 8 ? (byte >> 7) * 255 : byte;
}
HPCM_PTX unsigned permuted(Wide bytes, unsigned selectors) {
  return byteAt(bytes, selectors) | byteAt(bytes, selectors >> 4) << 8 |
         byteAt(bytes, selectors >> 8) << 16 | byteAt(bytes, selectors >> 12) << 24;
}

HPCM_PTX float flushed(float value) {
  return fabsf(value) < 1.17549435e-38F ? copysignf(0, value) : value;
}

// Reads a number, or each word of a vector, from memory.
template <class T>
HPCM_PTX T readWords(const T *from, long) {
  return *(const volatile T *)from;
}
template <class T, class = decltype(T().x)>
HPCM_PTX T readWords(const T *from, int) {
  Wide words[sizeof(T) / 8];
  for (unsigned word = 0; word < sizeof(T) / 8; ++word)
    words[word] = ((const volatile Wide *)from)[word];
  T value;
  __builtin_memcpy((void *)&value, words, sizeof value);
  return value;
}
template <class T>
HPCM_PTX T readFresh(const T *from) {
  return readWords(from, 0);
}

} // namespace detail

HPCM_PTX unsigned long long joined(unsigned low, unsigned high) {
  HPCM_EITHER(detail::Wide, detail::Wide(high) << 32 | low, "mov.b64 %0, {%1, %2};", "=l", "r"(low),
              "r"(high));
}
HPCM_PTX uint2 halves(unsigned long long bits) {
  return make_uint2(unsigned(bits), unsigned(bits >> 32));
}

template <class Vector, class X, class Y>
HPCM_PTX void unpack(Vector vector, X &x, Y &y) {
  x = vector.x;
  y = vector.y;
}
template <class Vector, class X, class Y, class Z, class W>
HPCM_PTX void unpack(Vector vector, X &x, Y &y, Z &z, W &w) {
  unpack(vector, x, y);
  z = vector.z;
  w = vector.w;
}

HPCM_PTX unsigned long long bfe_u64(unsigned long long bits, unsigned start, unsigned length) {
  HPCM_EITHER(detail::Wide, detail::down(bits, start & 255) & detail::ones(length),
              "bfe.u64 %0, %1, %2, %3;", "=l", "l"(bits), "r"(start), "r"(length));
}
HPCM_PTX unsigned bfe_u32(unsigned bits, unsigned start, unsigned length) {
  HPCM_EITHER(unsigned, unsigned(bfe_u64(bits, start, length)), "bfe.u32 %0, %1, %2, %3;", "=r",
              "r"(bits), "r"(start), "r"(length));
}
HPCM_PTX int bfe_s32(int bits, unsigned start, unsigned length) {
  HPCM_EITHER(int, detail::signedField(bits, start & 255, length & 255), "bfe.s32 %0, %1, %2, %3;",
              "=r", "r"(bits), "r"(start), "r"(length));
}
HPCM_PTX unsigned bfi_b32(unsigned field, unsigned into, unsigned start, unsigned length) {
  HPCM_EITHER(unsigned,
              detail::blended(unsigned(detail::up(field, start & 255)), into,
                              unsigned(detail::up(detail::ones(length), start & 255))),
              "bfi.b32 %0, %1, %2, %3, %4;", "=r", "r"(field), "r"(into), "r"(start), "r"(length));
}
HPCM_PTX unsigned bfind_u32(unsigned bits) {
  HPCM_EITHER(unsigned, 31U - __clz(int(bits)), "bfind.u32 %0, %1;", "=r", "r"(bits));
}
HPCM_PTX unsigned prmt_b32(unsigned low, unsigned high, unsigned selectors) {
  HPCM_EITHER(unsigned, detail::permuted(joined(low, high), selectors), "prmt.b32 %0, %1, %2, %3;",
              "=r", "r"(low), "r"(high), "r"(selectors));
}
HPCM_PTX unsigned shl_b32(unsigned bits, unsigned distance) {
  HPCM_EITHER(unsigned, distance < 32 ? bits << distance : 0, "shl.b32 %0, %1, %2;", "=r",
              "r"(bits), "r"(distance));
}
HPCM_PTX unsigned shr_u32(unsigned bits, unsigned distance) {
  HPCM_EITHER(unsigned, distance < 32 ? bits >> distance : 0, "shr.u32 %0, %1, %2;", "=r",
              "r"(bits), "r"(distance));
}
HPCM_PTX unsigned shf_l_wrap_b32(unsigned low, unsigned high, unsigned distance) {
  HPCM_EITHER(unsigned, unsigned(joined(low, high) << distance % 32 >> 32),
              "shf.l.wrap.b32 %0, %1, %2, %3;", "=r", "r"(low), "r"(high), "r"(distance));
}
HPCM_PTX unsigned shf_r_wrap_b32(unsigned low, unsigned high, unsigned distance) {
  HPCM_EITHER(unsigned, unsigned(joined(low, high) >> distance % 32),
              "shf.r.wrap.b32 %0, %1, %2, %3;", "=r", "r"(low), "r"(high), "r"(distance));
}

// Elsewhere these are more accurate than on cuda.
#define HPCM_APPROXIMATION(name, function)                                                         \
  HPCM_PTX float name##_approx_ftz_f32(float value) {                                              \
    HPCM_EITHER(float, detail::flushed(function(detail::flushed(value))),                          \
                #name ".approx.ftz.f32 %0, %1;", "=f", "f"(value));                                \
  }
HPCM_APPROXIMATION(rcp, 1 /)
HPCM_APPROXIMATION(sqrt, sqrtf)
HPCM_APPROXIMATION(rsqrt, 1 / sqrtf)
HPCM_APPROXIMATION(ex2, exp2f)
HPCM_APPROXIMATION(lg2, log2f)
#undef HPCM_APPROXIMATION

// Cache operators are hints, except that programs use .cg and .cv to see other blocks' writes.
#ifdef HPCM_DEVICE_CUDA
#define HPCM_CHOOSE(onCuda, elsewhere) onCuda
#else
#define HPCM_CHOOSE(onCuda, elsewhere) elsewhere
#endif
#define HPCM_LOAD(name, intrinsic, elsewhere)                                                      \
  template <class T>                                                                               \
  HPCM_PTX T name(const T *from) {                                                                 \
    return HPCM_CHOOSE(intrinsic(from), elsewhere(from));                                          \
  }
#define HPCM_STORE(name, intrinsic)                                                                \
  template <class T>                                                                               \
  HPCM_PTX void name(T *to, T value) {                                                             \
    HPCM_CHOOSE(intrinsic(to, value), *to = value);                                                \
  }
#define HPCM_PREFETCH(level)                                                                       \
  HPCM_PTX void prefetch_##level(const void *address) {                                            \
    HPCM_CHOOSE(asm volatile("prefetch.global." #level " [%0];" ::"l"(address)), (void)address);   \
  }
HPCM_LOAD(ld_nc, __ldg, *)
HPCM_LOAD(ld_ca, __ldca, *)
HPCM_LOAD(ld_cs, __ldcs, *)
HPCM_LOAD(ld_lu, __ldlu, *)
HPCM_LOAD(ld_cg, __ldcg, detail::readFresh)
HPCM_LOAD(ld_cv, __ldcv, detail::readFresh)
HPCM_STORE(st_wb, __stwb)
HPCM_STORE(st_cg, __stcg)
HPCM_STORE(st_cs, __stcs)
HPCM_STORE(st_wt, __stwt)
HPCM_PREFETCH(L1)
HPCM_PREFETCH(L2)
#undef HPCM_PREFETCH
#undef HPCM_STORE
#undef HPCM_LOAD
#undef HPCM_CHOOSE

} // namespace ptx
} // namespace hpcm

#undef HPCM_EITHER
#undef HPCM_PTX

#endif
