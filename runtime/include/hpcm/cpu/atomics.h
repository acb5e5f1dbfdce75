// Atomic functions. Each needs a row in api/kernel.txt. They are templates, so that a program's own
// atomicAdd(double *, double) wins rather than clashes.
#ifndef HPCM_CPU_ATOMICS_H
#define HPCM_CPU_ATOMICS_H

#include <hpcm/cpu/runtime.h>

namespace hpcm {
namespace cpu {

// Replaces *address with next(*address), and returns the old value.
template <class T, class Next>
inline T atomicUpdate(T *address, Next next) {
  for (unsigned failures = 0;; backOff(++failures)) {
    T old;
    __atomic_load(address, &old, __ATOMIC_ACQUIRE);
    T wanted = next(old);
    // An update that changes nothing is only a read, which leaves the cache line shared.
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what matters.
    if (__builtin_memcmp(&old, &wanted, sizeof old) == 0 ||
        __atomic_compare_exchange(address, &old, &wanted, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_RELAXED))
      return old;
  }
}

} // namespace cpu
} // namespace hpcm

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HPCM_ATOMIC_SCOPES(T, name, parameters, ...)                                               \
  template <class = void>                                                                          \
  inline T name parameters {                                                                       \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  template <class = void>                                                                          \
  inline T name##_block parameters {                                                               \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  template <class = void>                                                                          \
  inline T name##_system parameters {                                                              \
    __VA_ARGS__;                                                                                   \
  }
#define HPCM_ATOMIC_BUILTIN(T, name, builtin)                                                      \
  HPCM_ATOMIC_SCOPES(T, name, (T * address, T value),                                              \
                     return builtin(address, value, __ATOMIC_ACQ_REL))
#define HPCM_ATOMIC_UPDATE(T, name, next)                                                          \
  HPCM_ATOMIC_SCOPES(                                                                              \
      T, name, (T * address, T value),                                                             \
      return hpcm::cpu::atomicUpdate(address, [=](T old) -> T { return (void)old, next; }))
#define HPCM_ATOMIC_CAS(T)                                                                         \
  HPCM_ATOMIC_SCOPES(T, atomicCAS, (T * address, T expected, T value),                             \
                     return __sync_val_compare_and_swap(address, expected, value))
#define HPCM_ATOMIC_INTEGER(T)                                                                     \
  HPCM_ATOMIC_BUILTIN(T, atomicAdd, __atomic_fetch_add)                                            \
  HPCM_ATOMIC_BUILTIN(T, atomicSub, __atomic_fetch_sub)                                            \
  HPCM_ATOMIC_BUILTIN(T, atomicExch, __atomic_exchange_n)                                          \
  HPCM_ATOMIC_BUILTIN(T, atomicAnd, __atomic_fetch_and)                                            \
  HPCM_ATOMIC_BUILTIN(T, atomicOr, __atomic_fetch_or)                                              \
  HPCM_ATOMIC_BUILTIN(T, atomicXor, __atomic_fetch_xor)                                            \
  HPCM_ATOMIC_UPDATE(T, atomicMin, value < old ? value : old)                                      \
  HPCM_ATOMIC_UPDATE(T, atomicMax, value > old ? value : old)                                      \
  HPCM_ATOMIC_CAS(T)
// NOLINTEND(bugprone-macro-parentheses)

HPCM_ATOMIC_INTEGER(int)
HPCM_ATOMIC_INTEGER(unsigned)
HPCM_ATOMIC_INTEGER(long long)
HPCM_ATOMIC_INTEGER(unsigned long long)
HPCM_ATOMIC_CAS(unsigned short)
HPCM_ATOMIC_UPDATE(unsigned, atomicInc, old >= value ? 0 : old + 1)
HPCM_ATOMIC_UPDATE(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
HPCM_ATOMIC_UPDATE(float, atomicAdd, old + value)
HPCM_ATOMIC_UPDATE(double, atomicAdd, old + value)
HPCM_ATOMIC_UPDATE(float, atomicExch, value)

#undef HPCM_ATOMIC_SCOPES
#undef HPCM_ATOMIC_BUILTIN
#undef HPCM_ATOMIC_UPDATE
#undef HPCM_ATOMIC_CAS
#undef HPCM_ATOMIC_INTEGER

#endif
