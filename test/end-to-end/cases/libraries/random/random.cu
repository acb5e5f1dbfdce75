// cuRAND's generators and distributions. The expected text is NVIDIA's: build this file with
// `nvcc -DON_HOST random.cu -lcurand`, which runs cuRAND's own code with no GPU.
#ifdef ON_HOST
#define QUALIFIERS static inline __host__ __device__
#endif
#include <curand.h>
#include <curand_kernel.h>
#include <cstdio>
#include <vector>

#ifdef ON_HOST
#define KERNEL static
#define LAUNCH(...) __VA_ARGS__
#define CREATE curandCreateGeneratorHost
template <class T> T *allocate(size_t count) { return new T[count]; }
#else
#define KERNEL __global__
#define LAUNCH(...) __VA_ARGS__<<<1, 1>>>
#define CREATE curandCreateGenerator
template <class T> T *allocate(size_t count) {
  T *memory;
  cudaMallocManaged(&memory, count * sizeof(T));
  return memory;
}
#endif

typedef unsigned long long Wide;

template <class State> KERNEL void draw(Wide seed, Wide sequence, Wide offset) {
  State state;
  curand_init(seed, sequence, offset, &state);
  printf("%u", curand(&state));
  printf(" %.9g", curand_uniform(&state));
  printf(" %.17g", curand_uniform_double(&state));
  printf(" %.4f", curand_normal(&state));
  printf(" %.10f", curand_normal_double(&state));
  printf(" %.4f", curand_normal(&state));
  printf(" %.4f", curand_log_normal(&state, 0.5f, 0.25f));
  printf(" %.10f", curand_log_normal_double(&state, 0.5, 0.25));
  printf(" %.4f", curand_normal2(&state).y);
  skipahead(1000003ULL, &state);
  skipahead_sequence(5ULL, &state);
  printf(" %u\n", curand(&state));
}

KERNEL void drawVectors() {
  curandStatePhilox4_32_10_t state;
  curand_init(7, 1, 3, &state);
  printf("%u", curand4(&state).y);
  printf(" %.9g", curand_uniform4(&state).w);
  printf(" %.17g", curand_uniform2_double(&state).y);
  printf(" %.4f\n", curand_normal4(&state).z);
}

template <class State> void drawFromSeveralPlaces() {
  LAUNCH(draw<State>)(0, 0, 0);
  LAUNCH(draw<State>)(1234, 77, 2);
  LAUNCH(draw<State>)(0x123456789abcdefULL, 0x7cba987654321ULL, 0xfffffffffffffff1ULL);
}

template <class T> void show(const char *format, curandStatus_t status, const T *values, int count) {
  cudaDeviceSynchronize();
  printf("status %d:", status);
  for (int at : {0, 1, count / 2, count - 1})
    printf(format, values[at]);
  printf("\n");
}

int main() {
  drawFromSeveralPlaces<curandState>();
  drawFromSeveralPlaces<curandStatePhilox4_32_10_t>();
  drawFromSeveralPlaces<curandStateMRG32k3a>();
  LAUNCH(drawVectors)();

  const int n = 10006;
  unsigned *words = allocate<unsigned>(n);
  float *floats = allocate<float>(n);
  double *doubles = allocate<double>(n);
  curandGenerator_t generator;
  CREATE(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  show(" %u", curandGenerate(generator, words, 99), words, 99);
  for (Wide offset : {0, 5002, 12345}) {
    curandSetPseudoRandomGeneratorSeed(generator, 1234 + offset);
    curandSetGeneratorOffset(generator, offset);
    show(" %.9g", curandGenerateUniform(generator, floats, n), floats, n);
    show(" %.17g", curandGenerateUniformDouble(generator, doubles, n), doubles, n);
    show(" %.4f", curandGenerateNormal(generator, floats, n, 1, 2), floats, n);
    show(" %.10f", curandGenerateNormalDouble(generator, doubles, n, 1, 2), doubles, n);
    show(" %.4f", curandGenerateLogNormal(generator, floats, n, 0, 0.5f), floats, n);
    show(" %u", curandGenerate(generator, words, n), words, n);
  }
  curandSetPseudoRandomGeneratorSeed(generator, 9);
  show(" %.4f", curandGenerateNormal(generator, floats, n, 0, 1), floats, n);
  curandSetPseudoRandomGeneratorSeed(generator, 9);
  show(" %.17g", curandGenerateUniformDouble(generator, doubles, n), doubles, n);
  curandSetGeneratorOffset(generator, 0);
  show(" %.17g", curandGenerateUniformDouble(generator, doubles, n), doubles, n);
  curandSetGeneratorOffset(generator, n);
  show(" %.17g", curandGenerateUniformDouble(generator, doubles, n), doubles, n);
  printf("odd count %d\n", curandGenerateNormal(generator, floats, 3, 0, 1));
  curandDestroyGenerator(generator);
}
