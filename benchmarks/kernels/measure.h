// What a CUDA program and its OpenMP twin share: memory, the choice of kernel, and timing.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// It lasts as long as the program.
template <class T, class Value>
T *filled(int count, Value value) {
  T *data = nullptr;
#ifdef __CUDACC__
  cudaMallocManaged(&data, count * sizeof(T));
#else
  data = static_cast<T *>(std::aligned_alloc(4096, (count * sizeof(T) + 4095) / 4096 * 4096));
#endif
  if (!data) {
    std::fputs("out of memory\n", stderr);
    std::exit(1);
  }
  for (int i = 0; i < count; ++i)
    data[i] = value(i);
  return data;
}

template <class T>
T *zeros(int count) {
  return filled<T>(count, [](int) { return T(); });
}

// Between 0 and 1, with no pattern that matters here.
inline float noise(unsigned i) { return float(i * 2654435761U >> 8) / float(1 << 24); }

inline bool near(double found, double wanted, double tolerance = 1e-9) {
  return std::abs(found - wanted) <= tolerance * std::abs(wanted) + tolerance / 1000;
}

// With no argument, a program runs all its kernels.
inline bool isChosen(const char *name, int argc, char **argv) {
  const bool chosen = argc < 2 || std::strcmp(argv[1], name) == 0;
  if (chosen)
    std::puts(name);
  return chosen;
}

constexpr int passes = 8;

// Prints the time of the fastest pass, and ends the program if the answer is then wrong.
template <class Problem, class Pass>
void measure(Problem &problem, Pass pass) {
  double best = HUGE_VAL;
  for (int round = 0; round < passes; ++round) {
    const auto start = std::chrono::steady_clock::now();
    pass();
#ifdef __CUDACC__
    cudaDeviceSynchronize();
#endif
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  if (!problem.isRight()) {
    std::fputs("the answer is wrong\n", stderr);
    std::exit(1);
  }
  std::printf("seconds %.6e\n", best);
}
