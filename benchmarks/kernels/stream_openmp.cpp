#include "stream.h"

template <class Element>
static void run(double (*wanted)(double, double), Element element) {
  Stream p(wanted);
  const double *a = p.a, *b = p.b;
  double *c = p.c;
  measure(p, [=] {
#pragma omp parallel for simd
    for (int i = 0; i < Stream::n; ++i)
      c[i] = element(a[i], b[i], c[i]);
  });
}

int main(int argc, char **argv) {
  constexpr double scalar = Stream::scalar;
  if (isChosen("copy", argc, argv))
    run(Stream::copied, [](double a, double, double) { return a; });
  if (isChosen("mul", argc, argv))
    run(Stream::scaled, [](double a, double, double) { return scalar * a; });
  if (isChosen("add", argc, argv))
    run(Stream::added, [](double a, double b, double) { return a + b; });
  if (isChosen("triad", argc, argv))
    run(Stream::triad, [](double a, double b, double) { return a + scalar * b; });
  if (isChosen("axpy", argc, argv))
    run(Stream::accumulated, [](double a, double, double c) { return c + scalar * a; });
  if (isChosen("dot", argc, argv)) {
    Stream p(nullptr);
    const double *a = p.a, *b = p.b;
    measure(p, [&] {
      double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
      for (int i = 0; i < Stream::n; ++i)
        sum += a[i] * b[i];
      *p.dot = sum;
    });
  }
}
