// The STREAM kernels, a dot product and AXPY, on arrays far larger than the caches.
#pragma once

#include "measure.h"

struct Stream {
  static constexpr int n = 1 << 24;
  static constexpr double scalar = 0.5;

  // `wanted` gives an element of `c` from those of `a` and `b`.
  explicit Stream(double (*wanted)(double, double)) : wanted(wanted) {}

  bool isRight() const {
    double sum = 0;
    for (int i = 0; i < n; ++i) {
      sum += a[i] * b[i];
      if (wanted && c[i] != wanted(a[i], b[i]))
        return false;
    }
    return wanted || *dot == sum;
  }

  static double copied(double a, double) { return a; }
  static double scaled(double a, double) { return scalar * a; }
  static double added(double a, double b) { return a + b; }
  static double triad(double a, double b) { return a + scalar * b; }
  static double accumulated(double a, double) { return passes * scalar * a; }

  double *a = filled<double>(n, [](int i) { return i % 7; });
  double *b = filled<double>(n, [](int i) { return i % 5; });
  double *c = zeros<double>(n);
  double *dot = zeros<double>(1);
  double (*wanted)(double, double);
};
