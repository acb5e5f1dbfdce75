// A seven-point stencil, and a step of Jacobi's method with the norm of its change.
#pragma once

#include "measure.h"

struct Stencil {
  static constexpr int n = 256;

  // The stencil of x^2 + y^2 + z^2 is 6 everywhere.
  bool isRight() const {
    for (int at = 0; at < n * n * n; ++at) {
      const auto [least, most] = std::minmax({at % n, at / n % n, at / n / n});
      if (out[at] != (least > 0 && most < n - 1 ? 6 : 0))
        return false;
    }
    return true;
  }

  double *in = filled<double>(n * n * n, [](int at) {
    const int x = at % n, y = at / n % n, z = at / n / n;
    return x * x + y * y + z * z;
  });
  double *out = zeros<double>(n * n * n);
};

struct Jacobi {
  static constexpr int n = 4096;

  bool isRight() const {
    double sum = 0;
    for (int y = 1; y < n - 1; ++y) {
      for (int at = y * n + 1; at < y * n + n - 1; ++at) {
        const float mean = 0.25F * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
        sum += (mean - in[at]) * (mean - in[at]);
        if (!near(out[at], mean, 1e-5))
          return false;
      }
    }
    // A sum of so many floats is rough.
    return near(*norm, sum, 0.05);
  }

  float *in = filled<float>(n * n, noise);
  float *out = zeros<float>(n * n);
  float *norm = zeros<float>(1);
};
