#include "stencils.h"

static void stencil(const double *in, double *out, int n) {
#pragma omp parallel for
  for (int z = 1; z < n - 1; ++z) {
    for (int y = 1; y < n - 1; ++y) {
      const int row = n * (y + n * z);
#pragma omp simd
      for (int at = row + 1; at < row + n - 1; ++at)
        out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] +
                  in[at + n * n] - 6 * in[at];
    }
  }
}

static float jacobi(const float *in, float *out, int n) {
  float norm = 0;
#pragma omp parallel for reduction(+ : norm)
  for (int y = 1; y < n - 1; ++y) {
    float row = 0;
#pragma omp simd reduction(+ : row)
    for (int at = y * n + 1; at < y * n + n - 1; ++at) {
      const float mean = 0.25F * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
      out[at] = mean;
      row += (mean - in[at]) * (mean - in[at]);
    }
    norm += row;
  }
  return norm;
}

int main(int argc, char **argv) {
  if (isChosen("stencil", argc, argv)) {
    Stencil p;
    measure(p, [&] { stencil(p.in, p.out, Stencil::n); });
  }
  if (isChosen("jacobi", argc, argv)) {
    Jacobi p;
    measure(p, [&] { *p.norm = jacobi(p.in, p.out, Jacobi::n); });
  }
}
