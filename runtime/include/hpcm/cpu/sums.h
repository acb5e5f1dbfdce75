// What a block form has in place of an atomicAdd that no other worker needs to see at once.
#ifndef HPCM_CPU_SUMS_H
#define HPCM_CPU_SUMS_H

#include <hpcm/cpu/atomics.h>
#include <hpcm/cpu/per_thread.h>

namespace hpcm {
namespace cpu {

// Integers wrap around, as atomic ones do.
template <class T>
using Summand = typename std::conditional<std::is_integral<T>::value, std::make_unsigned<T>,
                                          std::common_type<T>>::type::type;

// For shared memory.
template <class T>
HPCM_ALWAYS T addPlainly(T *address, typename std::common_type<T>::type value) {
  const T old = *address;
  *address = T(Summand<T>(old) + Summand<T>(value));
  return old;
}

// The sum for one address over a part of the grid. Each thread number has its own, so a loop over
// threads that adds to it can be vectorized, and the order does not depend on that.
template <class T>
class Sum {
public:
  Sum(const Blocks &blocks, T *address)
      : blocks(blocks), address(address), count((blocks.threads + width - 1) / width * width),
        partial(blocks) {
    for (int t = 0; t < count; ++t)
      partial[t] = nothing();
  }
  Sum(const Sum &) = delete;

  HPCM_ALWAYS ~Sum() {
    for (int t = width; t < count; t += width)
      for (int lane = 0; lane < width; ++lane)
        partial[lane] += partial[t + lane];
    Summand<T> total = partial[0];
    for (int lane = 1; lane < width; ++lane)
      total += partial[lane];
    // If no thread came to the call, its address may be no good.
    const Summand<T> none = nothing();
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the sign of a zero matters.
    if (__builtin_memcmp(&total, &none, sizeof total) != 0)
      deferSum(address, T(total));
  }

  HPCM_ALWAYS void add(bool fast, int t, T *, T value) {
    if (fast || blocks.sums == Sums::deferred)
      partial[t] += Summand<T>(value);
    else
      atomicAdd(address, value);
  }

private:
  static constexpr int width = 16;
  // The negative zero is the one that changes no number.
  static Summand<T> nothing() { return -Summand<T>(); }

  const Blocks &blocks;
  T *address;
  int count;
  PerThread<Summand<T>> partial;
};

} // namespace cpu
} // namespace hpcm

#endif
