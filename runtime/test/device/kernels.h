#pragma once

// GoogleTest comes first: the kernel header defines __noinline__ and other short names.
#include <gtest/gtest.h>

#include <hpcm/nvtx.h>

#include <vector>

// Kernels get the data of an ordinary vector, since the cpu device can reach all memory.
using Ints = std::vector<int>;

template <class Value>
Ints tabulate(int count, Value value) {
  Ints values(count);
  for (int i = 0; i < count; ++i)
    values[i] = int(value(i));
  return values;
}

// The index of a thread in its block, and in its grid. Macros, since a loop form has its own copies
// of the variables.
#define IN_BLOCK int(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define IN_GRID                                                                                    \
  int(IN_BLOCK + (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) *                \
                     (blockDim.x * blockDim.y * blockDim.z))

template <class Body>
__global__ void eachThread(Body body) {
  body();
}

// Runs body() as a kernel on fibers, and returns what it gave on each thread.
template <class Body>
Ints resultsOf(dim3 grid, dim3 block, Body body, size_t sharedBytes = 0) {
  Ints results(size_t(grid.x) * grid.y * grid.z * block.x * block.y * block.z);
  hpcmLaunch(eachThread, grid, block, sharedBytes)([&] {
    const int result = int(body());
    results[IN_GRID] = result;
  });
  EXPECT_EQ(hpcmGetLastError(), hpcmSuccess);
  return results;
}
