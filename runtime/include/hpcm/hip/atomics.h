// CUDA's set of atomic functions. HIP lacks some, and has others that programs define for
// themselves, such as atomicMax(float *, float). These are templates, so a program's own win.
#ifndef HPCM_HIP_ATOMICS_H
#define HPCM_HIP_ATOMICS_H

namespace hpcm {
namespace hip {

template <int Scope, class T>
__device__ T compareAndSwap(T *address, T expected, T value) {
  __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, Scope);
  return expected;
}

// Replaces *address with next(*address), and returns the old value.
template <int Scope, class T, class Next>
__device__ T atomicUpdate(T *address, Next next) {
  T old = __hip_atomic_load(address, __ATOMIC_RELAXED, Scope);
  while (!__hip_atomic_compare_exchange_strong(address, &old, next(old), __ATOMIC_RELAXED,
                                               __ATOMIC_RELAXED, Scope)) {
  }
  return old;
}

} // namespace hip
} // namespace hpcm

#define HPCM_ATOMIC_IN(within, T, name, parameters, ...)                                           \
  template <class = void>                                                                          \
  __device__ T name parameters {                                                                   \
    constexpr int scope = __HIP_MEMORY_SCOPE_##within;                                             \
    return __VA_ARGS__;                                                                            \
  }
#define HPCM_ATOMIC_SCOPES(T, name, parameters, ...)                                               \
  HPCM_ATOMIC_IN(AGENT, T, name, parameters, __VA_ARGS__)                                          \
  HPCM_ATOMIC_IN(WORKGROUP, T, name##_block, parameters, __VA_ARGS__)                              \
  HPCM_ATOMIC_IN(SYSTEM, T, name##_system, parameters, __VA_ARGS__)
#define HPCM_ATOMIC_BUILTIN(T, name, builtin, operand)                                             \
  HPCM_ATOMIC_SCOPES(T, name, (T * address, T value),                                              \
                     __hip_atomic_##builtin(address, operand, __ATOMIC_RELAXED, scope))
#define HPCM_ATOMIC_UPDATE(T, name, next)                                                          \
  HPCM_ATOMIC_SCOPES(T, name, (T * address, T value),                                              \
                     hpcm::hip::atomicUpdate<scope>(address, [=](T old) -> T { return next; }))
#define HPCM_ATOMIC_CAS(T)                                                                         \
  HPCM_ATOMIC_SCOPES(T, atomicCAS, (T * address, T expected, T value),                             \
                     hpcm::hip::compareAndSwap<scope>(address, expected, value))
#define HPCM_ATOMIC_INTEGER(T)                                                                     \
  HPCM_ATOMIC_BUILTIN(T, atomicAdd, fetch_add, value)                                              \
  HPCM_ATOMIC_BUILTIN(T, atomicSub, fetch_add, static_cast<T>(0ULL - value))                       \
  HPCM_ATOMIC_BUILTIN(T, atomicExch, exchange, value)                                              \
  HPCM_ATOMIC_BUILTIN(T, atomicAnd, fetch_and, value)                                              \
  HPCM_ATOMIC_BUILTIN(T, atomicOr, fetch_or, value)                                                \
  HPCM_ATOMIC_BUILTIN(T, atomicXor, fetch_xor, value)                                              \
  HPCM_ATOMIC_BUILTIN(T, atomicMin, fetch_min, value)                                              \
  HPCM_ATOMIC_BUILTIN(T, atomicMax, fetch_max, value)                                              \
  HPCM_ATOMIC_CAS(T)

HPCM_ATOMIC_INTEGER(int)
HPCM_ATOMIC_INTEGER(unsigned)
HPCM_ATOMIC_INTEGER(long long)
HPCM_ATOMIC_INTEGER(unsigned long long)
HPCM_ATOMIC_CAS(unsigned short)
HPCM_ATOMIC_UPDATE(unsigned, atomicInc, old >= value ? 0 : old + 1)
HPCM_ATOMIC_UPDATE(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
HPCM_ATOMIC_BUILTIN(float, atomicAdd, fetch_add, value)
HPCM_ATOMIC_BUILTIN(double, atomicAdd, fetch_add, value)
HPCM_ATOMIC_BUILTIN(float, atomicExch, exchange, value)

#undef HPCM_ATOMIC_IN
#undef HPCM_ATOMIC_SCOPES
#undef HPCM_ATOMIC_BUILTIN
#undef HPCM_ATOMIC_UPDATE
#undef HPCM_ATOMIC_CAS
#undef HPCM_ATOMIC_INTEGER

#endif
