// CUDA's kernel language on the cpu device.
#ifndef HPCM_CPU_KERNEL_H
#define HPCM_CPU_KERNEL_H

// nvcc gives every CUDA source these headers, and programs rely on it.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <hpcm/cpu/atomics.h>
#include <hpcm/cpu/cooperation.h>
#include <hpcm/cpu/exchanges.h>
#include <hpcm/cpu/launch.h>
#include <hpcm/cpu/math.h>
#include <hpcm/cpu/sides.h>
#include <hpcm/cpu/sums.h>
#include <hpcm/cpu/thread_loop.h>

// The standard library writes __attribute__((__noinline__)), where this must stay harmless. So it
// is dropped: it is only a hint.
#define __noinline__

// A worker's dynamic shared memory never moves, so each worker binds the name once.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HPCM_SHARED_ARRAY(name, ...)                                                               \
  static __shared__ __VA_ARGS__(&name)[] __attribute__((unused)) =                                 \
      reinterpret_cast<decltype(name)>(*::hpcm::cpu::dynamicShared())
// NOLINTEND(bugprone-macro-parentheses)

#endif
