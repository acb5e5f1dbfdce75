#include "algebra.h"

#include <omp.h>

static void gemv(const double *a, const double *x, double *y, int n) {
#pragma omp parallel
  {
    const int first = n * omp_get_thread_num() / omp_get_num_threads();
    const int end = n * (omp_get_thread_num() + 1) / omp_get_num_threads();
    std::fill(y + first, y + end, 0);
    for (int column = 0; column < n; ++column) {
#pragma omp simd
      for (int row = first; row < end; ++row)
        y[row] += a[column * n + row] * x[column];
    }
  }
}

// Blocked for the cache, with a row of a tile in registers.
static void gemm(const float *a, const float *b, float *c, int n) {
  constexpr int tile = 64;
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += tile) {
    for (int left = 0; left < n; left += tile) {
      float sums[tile][tile] = {}, part[tile][tile];
      for (int base = 0; base < n; base += tile) {
        for (int k = 0; k < tile; ++k)
          std::copy_n(&b[(base + k) * n + left], tile, part[k]);
        for (int y = 0; y < tile; ++y) {
          for (int k = 0; k < tile; ++k) {
#pragma omp simd
            for (int x = 0; x < tile; ++x)
              sums[y][x] += a[(top + y) * n + base + k] * part[k][x];
          }
        }
      }
      for (int y = 0; y < tile; ++y)
        std::copy_n(sums[y], tile, &c[(top + y) * n + left]);
    }
  }
}

static void spmv(const Sparse &s, const double *x, double *y) {
#pragma omp parallel for
  for (int row = 0; row < Sparse::n; ++row)
    y[row] = s.times(x, row);
}

static double dot(const double *a, const double *b) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < Sparse::n; ++i)
    sum += a[i] * b[i];
  return sum;
}

static void solve(Sparse &s) {
  double *x = s.x, *r = s.r, *p = s.p, *q = s.q;
#pragma omp parallel for simd
  for (int i = 0; i < Sparse::n; ++i) {
    x[i] = 0;
    r[i] = p[i] = s.b[i];
  }
  double norm = dot(r, r);
  for (int iteration = 0; iteration < Sparse::iterations; ++iteration) {
    spmv(s, p, q);
    const double alpha = norm / dot(p, q);
    double next = 0;
#pragma omp parallel for simd reduction(+ : next)
    for (int i = 0; i < Sparse::n; ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      next += r[i] * r[i];
    }
    const double beta = next / norm;
#pragma omp parallel for simd
    for (int i = 0; i < Sparse::n; ++i)
      p[i] = r[i] + beta * p[i];
    norm = next;
  }
}

int main(int argc, char **argv) {
  if (isChosen("gemv", argc, argv)) {
    Gemv p;
    measure(p, [&] { gemv(p.a, p.x, p.y, Gemv::n); });
  }
  if (isChosen("gemm", argc, argv)) {
    Gemm p;
    measure(p, [&] { gemm(p.a, p.b, p.c, Gemm::n); });
  }
  if (isChosen("spmv", argc, argv)) {
    Sparse s;
    measure(s, [&] { spmv(s, s.b, s.x); });
  }
  if (isChosen("cg", argc, argv)) {
    Sparse s;
    s.solves = true;
    measure(s, [&] { solve(s); });
  }
}
