// STREAM's triad in OpenMP, the peer of triad.cu. Usage: triad_openmp [ELEMENTS]
#include "triad.h"

#include <sys/mman.h>

namespace {

// Aligned, and on huge pages like the cpu device's memory, so that only the loops differ.
double *allocate(int n) {
  const std::size_t page = 4096, bytes = (n * sizeof(double) + page - 1) / page * page;
  void *memory = aligned_alloc(page, bytes);
  if (!memory) {
    std::fprintf(stderr, "out of memory\n");
    std::exit(1);
  }
  madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<double *>(memory);
}

void triad(double *__restrict a, const double *__restrict b, const double *__restrict c,
           double scalar, int n) {
#pragma omp parallel for simd schedule(simd : static)
  for (int i = 0; i < n; ++i)
    a[i] = b[i] + scalar * c[i];
}

} // namespace

int main(int argc, char **argv) {
  const int n = elementCount(argc, argv);
  double *a = allocate(n), *b = allocate(n), *c = allocate(n);
  // Each thread first touches the pages that it will use.
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; ++i) {
    a[i] = 0;
    b[i] = i % periodOfB;
    c[i] = i % periodOfC;
  }
  const double seconds = timeOfOnePass(n, [&](int passes) {
    for (int pass = 0; pass < passes; ++pass)
      triad(a, b, c, triadScalar, n);
  });
  const int status = report(a, n, seconds);
  std::free(a);
  std::free(b);
  std::free(c);
  return status;
}
