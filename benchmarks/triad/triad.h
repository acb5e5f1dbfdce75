// What the CUDA and OpenMP triads share, so that they are timed and checked alike.
#ifndef TRIAD_H
#define TRIAD_H

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

const double triadScalar = 3;
const int periodOfB = 7, periodOfC = 11;

// The default is larger than any cache, and no multiple of the block size.
inline int elementCount(int argc, char **argv) {
  if (argc < 2)
    return 20000003;
  char *end = nullptr;
  const long count = std::strtol(argv[1], &end, 10);
  if (argc > 2 || *end != '\0' || count < 1 || count > 1 << 30) {
    std::fprintf(stderr, "usage: %s [ELEMENTS], from 1 to 2^30\n", argv[0]);
    std::exit(2);
  }
  return int(count);
}

template <class RunPasses>
double timeOfOnePass(int n, RunPasses runPasses) {
  using Clock = std::chrono::steady_clock;
  const int passes = std::min(10000, std::max(1, 40000000 / n));
  double best = 1e30;
  for (int batch = 0; batch < 12; ++batch) {
    const Clock::time_point start = Clock::now();
    runPasses(passes);
    best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count() / passes);
  }
  return best;
}

// Returns the exit status.
inline int report(const double *a, int n, double seconds) {
  for (int i = 0; i < n; ++i)
    if (a[i] != i % periodOfB + triadScalar * (i % periodOfC)) {
      std::fprintf(stderr, "wrong answer at element %d: %g\n", i, a[i]);
      return 1;
    }
  std::printf("seconds %.6g\n", seconds);
  return 0;
}

#endif
