// Dense and sparse linear algebra.
#pragma once

#include "measure.h"

// The matrix is stored by columns, as in BLAS.
struct Gemv {
  static constexpr int n = 4096;

  bool isRight() const {
    for (int row = 0; row < n; row += 97) {
      double sum = 0;
      for (int column = 0; column < n; ++column)
        sum += a[column * n + row] * x[column];
      if (!near(y[row], sum))
        return false;
    }
    return true;
  }

  double *a = filled<double>(n * n, noise), *x = filled<double>(n, noise), *y = zeros<double>(n);
};

struct Gemm {
  static constexpr int n = 1024;

  bool isRight() const {
    for (int at = 0; at < n * n; at += 4099) {
      double sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[at / n * n + k] * b[k * n + at % n];
      if (!near(c[at], sum, 1e-4))
        return false;
    }
    return true;
  }

  float *a = filled<float>(n * n, noise), *c = zeros<float>(n * n);
  float *b = filled<float>(n * n, [](int i) { return noise(3 * i); });
};

// A symmetric, diagonally dominant matrix with five entries in a row, in compressed rows.
struct Sparse {
  static constexpr int side = 1024, n = side * side, iterations = 10;

  static int columnOf(int entry) {
    const int offsets[] = {-side, -1, 0, 1, side};
    return (entry / 5 + offsets[entry % 5] + n) % n;
  }
  double times(const double *vector, int row) const {
    double sum = 0;
    for (int entry = starts[row]; entry < starts[row + 1]; ++entry)
      sum += values[entry] * vector[columns[entry]];
    return sum;
  }
  // Whether x is the matrix times b, or after `solves`, b is the matrix times x.
  bool isRight() const {
    for (int row = 0; row < n; ++row)
      if (solves ? std::abs(times(x, row) - b[row]) > 1e-4 : !near(x[row], times(b, row)))
        return false;
    return true;
  }

  bool solves = false;
  int *starts = filled<int>(n + 1, [](int row) { return 5 * row; });
  int *columns = filled<int>(5 * n, columnOf);
  double *values = filled<double>(5 * n, [](int entry) { return entry % 5 == 2 ? 8 : -1; });
  double *b = filled<double>(n, noise), *x = zeros<double>(n);
  double *r = zeros<double>(n), *p = zeros<double>(n), *q = zeros<double>(n);
};
