// cuRAND's host API for its default generator. One host thread makes the numbers.
#ifndef HPCM_PORTABLE_CURAND_HOST_H
#define HPCM_PORTABLE_CURAND_HOST_H

#include <hpcm/portable/curand/distributions.h>
#include <new>
#include <string.h>

enum curandStatus {
  CURAND_STATUS_SUCCESS = 0,
  CURAND_STATUS_VERSION_MISMATCH = 100,
  CURAND_STATUS_NOT_INITIALIZED,
  CURAND_STATUS_ALLOCATION_FAILED,
  CURAND_STATUS_TYPE_ERROR,
  CURAND_STATUS_OUT_OF_RANGE,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE,
  CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
  CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE,
  CURAND_STATUS_INITIALIZATION_FAILED,
  CURAND_STATUS_ARCH_MISMATCH,
  CURAND_STATUS_INTERNAL_ERROR = 999
};
enum curandRngType : int { CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW };
using curandStatus_t = curandStatus;
using curandRngType_t = curandRngType;

#define HPCM_OTHER_GENERATOR(name)                                                                 \
  extern const curandRngType CURAND_RNG_##name HPCM_CUDA_ONLY("use CURAND_RNG_PSEUDO_DEFAULT")
HPCM_OTHER_GENERATOR(PSEUDO_MRG32K3A);
HPCM_OTHER_GENERATOR(PSEUDO_MTGP32);
HPCM_OTHER_GENERATOR(PSEUDO_MT19937);
HPCM_OTHER_GENERATOR(PSEUDO_PHILOX4_32_10);
HPCM_OTHER_GENERATOR(QUASI_DEFAULT);
HPCM_OTHER_GENERATOR(QUASI_SOBOL32);
HPCM_OTHER_GENERATOR(QUASI_SOBOL64);
HPCM_OTHER_GENERATOR(QUASI_SCRAMBLED_SOBOL32);
HPCM_OTHER_GENERATOR(QUASI_SCRAMBLED_SOBOL64);
#undef HPCM_OTHER_GENERATOR

// The results come from 4096 sequences in turn. As in cuRAND, each draw advances the offset, so
// that a new seed alone does not go back to the start.
struct curandGenerator_st {
  static constexpr size_t sequences = 4096;
  bool onHost = false, isSeeded = false;
  unsigned long long seed = 0, offset = 0;
  hpcmStream_t stream = nullptr;
  curandState states[sequences];

  void start() {
    for (size_t sequence = 0; sequence < sequences; ++sequence) {
      if (sequence == 0)
        curand_init(seed, 0, offset / sequences, states);
      else
        skipahead_sequence(1, &(states[sequence] = states[sequence - 1]));
    }
    for (size_t sequence = 0; sequence < offset % sequences; ++sequence)
      curand(&states[sequence]);
    isSeeded = true;
  }
};
using curandGenerator_t = curandGenerator_st *;

namespace hpcm {
namespace random {

// A draw gives one result or a pair.
template <class T, class Draw>
curandStatus generate(curandGenerator_t generator, T *output, size_t count, Draw draw) {
  using Drawn = decltype(draw(generator->states));
  constexpr size_t each = sizeof(Drawn) / sizeof(T), batch = 2048;
  if (!generator)
    return CURAND_STATUS_NOT_INITIALIZED;
  if (count % each != 0)
    return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  if (!generator->isSeeded)
    generator->start();
  Drawn drawn[batch];
  for (size_t left = count / each, now = 0; left != 0; left -= now, output += now * each) {
    now = left < batch ? left : batch;
    for (size_t item = 0; item < now; ++item)
      drawn[item] = draw(&generator->states[generator->offset++ % generator->sequences]);
    if (generator->onHost)
      memcpy(output, drawn, now * sizeof *drawn);
    else if (hpcmMemcpyAsync(output, drawn, now * sizeof *drawn, hpcmMemcpyHostToDevice,
                             generator->stream) != hpcmSuccess ||
             hpcmStreamSynchronize(generator->stream) != hpcmSuccess)
      return CURAND_STATUS_LAUNCH_FAILURE;
  }
  return CURAND_STATUS_SUCCESS;
}

template <class Change>
curandStatus change(curandGenerator_t generator, Change apply) {
  if (!generator)
    return CURAND_STATUS_NOT_INITIALIZED;
  apply();
  return CURAND_STATUS_SUCCESS;
}

} // namespace random
} // namespace hpcm

inline curandStatus curandCreateGenerator(curandGenerator_t *made, curandRngType kind) {
  if (kind != CURAND_RNG_PSEUDO_DEFAULT && kind != CURAND_RNG_PSEUDO_XORWOW)
    return CURAND_STATUS_TYPE_ERROR;
  *made = new (std::nothrow) curandGenerator_st;
  return *made ? CURAND_STATUS_SUCCESS : CURAND_STATUS_ALLOCATION_FAILED;
}

inline curandStatus curandCreateGeneratorHost(curandGenerator_t *made, curandRngType kind) {
  const curandStatus status = curandCreateGenerator(made, kind);
  if (status == CURAND_STATUS_SUCCESS)
    (*made)->onHost = true;
  return status;
}

inline curandStatus curandDestroyGenerator(curandGenerator_t generator) {
  return hpcm::random::change(generator, [=] { delete generator; });
}

inline curandStatus curandSetStream(curandGenerator_t generator, hpcmStream_t stream) {
  return hpcm::random::change(generator, [=] { generator->stream = stream; });
}

inline curandStatus curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                       unsigned long long seed) {
  return hpcm::random::change(generator, [=] {
    generator->isSeeded &= generator->seed == seed;
    generator->seed = seed;
  });
}

inline curandStatus curandSetGeneratorOffset(curandGenerator_t generator,
                                             unsigned long long offset) {
  return hpcm::random::change(generator, [=] {
    generator->isSeeded = false;
    generator->offset = offset;
  });
}

inline curandStatus curandGenerateSeeds(curandGenerator_t generator) {
  return hpcm::random::change(generator, [=] {
    if (!generator->isSeeded)
      generator->start();
  });
}

inline curandStatus curandGenerate(curandGenerator_t generator, unsigned *output, size_t count) {
  return hpcm::random::generate(generator, output, count,
                                [](curandState *state) { return curand(state); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HPCM_GENERATORS(Real, Suffix, suffix)                                                      \
  inline curandStatus curandGenerateUniform##Suffix(curandGenerator_t generator, Real *output,     \
                                                    size_t count) {                                \
    return hpcm::random::generate(generator, output, count, [](curandState *state) {               \
      return curand_uniform##suffix(state);                                                        \
    });                                                                                            \
  }                                                                                                \
  inline curandStatus curandGenerateNormal##Suffix(curandGenerator_t generator, Real *output,      \
                                                   size_t count, Real mean, Real deviation) {      \
    return hpcm::random::generate(generator, output, count, [=](curandState *state) {              \
      const Real##2 pair = curand_normal2##suffix(state);                                          \
      return Real##2 {mean + deviation * pair.x, mean + deviation * pair.y};                       \
    });                                                                                            \
  }                                                                                                \
  inline curandStatus curandGenerateLogNormal##Suffix(curandGenerator_t generator, Real *output,   \
                                                      size_t count, Real mean, Real deviation) {   \
    return hpcm::random::generate(generator, output, count, [=](curandState *state) {              \
      return curand_log_normal2##suffix(state, mean, deviation);                                   \
    });                                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
HPCM_GENERATORS(float, , )
HPCM_GENERATORS(double, Double, _double)
#undef HPCM_GENERATORS

curandStatus curandGeneratePoisson(curandGenerator_t, unsigned *, size_t, double)
    HPCM_CUDA_ONLY("draw uniform numbers and invert the distribution");

#endif
