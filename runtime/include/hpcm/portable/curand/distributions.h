// cuRAND's distributions. Each draws as many words as cuRAND's does, and scales them alike.
#ifndef HPCM_PORTABLE_CURAND_DISTRIBUTIONS_H
#define HPCM_PORTABLE_CURAND_DISTRIBUTIONS_H

#include <hpcm/portable/cuda_only.h>
#include <hpcm/portable/curand/generators.h>
#include <math.h>

namespace hpcm {
namespace random {

// Uniform numbers lie in (0, 1].
template <class State>
HPCM_RANDOM float uniformFloat(State *state) {
  return (float(curand(state)) + 0.5F) / 4294967296.0F;
}
template <class State>
HPCM_RANDOM double uniformDouble(State *state) {
  const Word low = curand(state), high = curand(state);
  return (double(low ^ high << 21) + 0.5) / 9007199254740992.0;
}
HPCM_RANDOM double uniformDouble(curandStateMRG32k3a *state) {
  return next(state) * 2.3283065498378288e-10;
}
HPCM_RANDOM float uniformFloat(curandStateMRG32k3a *state) { return float(uniformDouble(state)); }

// Box and Muller's transform.
template <class State>
HPCM_RANDOM float2 normalFloats(State *state) {
  const float radius = sqrtf(-2 * logf(uniformFloat(state)));
  const float angle = 6.2831855F * uniformFloat(state);
  return float2{radius * sinf(angle), radius * cosf(angle)};
}
template <class State>
HPCM_RANDOM double2 normalDoubles(State *state) {
  const double radius = sqrt(-2 * log(uniformDouble(state)));
  const double angle = 6.283185307179586 * uniformDouble(state);
  return double2{radius * sin(angle), radius * cos(angle)};
}

enum Spare { none, normal, logNormal };

template <class Real, class Draw>
HPCM_RANDOM Real oneOfPair(Spare kind, int &mark, Real &spare, Draw draw) {
  if (mark == kind) {
    mark = none;
    return spare;
  }
  const auto pair = draw();
  mark = kind;
  spare = pair.y;
  return pair.x;
}

} // namespace random
} // namespace hpcm

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HPCM_NORMALS(State, Real, suffix, draw)                                                    \
  HPCM_RANDOM Real##2 curand_normal2##suffix(State *state) { return hpcm::random::draw(state); }   \
  HPCM_RANDOM Real##2 curand_log_normal2##suffix(State *state, Real mean, Real deviation) {        \
    const Real##2 pair = hpcm::random::draw(state);                                                \
    return Real##2 {exp(mean + deviation * pair.x), exp(mean + deviation * pair.y)};               \
  }                                                                                                \
  HPCM_RANDOM Real curand_normal##suffix(State *state) {                                           \
    return hpcm::random::oneOfPair(hpcm::random::normal, state->boxmuller_flag##suffix,            \
                                   state->boxmuller_extra##suffix,                                 \
                                   [=] { return curand_normal2##suffix(state); });                 \
  }                                                                                                \
  HPCM_RANDOM Real curand_log_normal##suffix(State *state, Real mean, Real deviation) {            \
    return hpcm::random::oneOfPair(                                                                \
        hpcm::random::logNormal, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,    \
        [=] { return curand_log_normal2##suffix(state, mean, deviation); });                       \
  }
#define HPCM_DISTRIBUTIONS(State)                                                                  \
  HPCM_RANDOM float curand_uniform(State *state) { return hpcm::random::uniformFloat(state); }     \
  HPCM_NORMALS(State, float, , normalFloats)                                                       \
  HPCM_NORMALS(State, double, _double, normalDoubles)                                              \
  __host__ __device__ unsigned curand_poisson(State *, double)                                     \
      HPCM_CUDA_ONLY("draw from curand_uniform and invert the distribution");
// NOLINTEND(bugprone-macro-parentheses)
HPCM_DISTRIBUTIONS(curandStateXORWOW)
HPCM_DISTRIBUTIONS(curandStatePhilox4_32_10)
HPCM_DISTRIBUTIONS(curandStateMRG32k3a)
#undef HPCM_DISTRIBUTIONS
#undef HPCM_NORMALS

HPCM_RANDOM double curand_uniform_double(curandStateXORWOW *state) {
  return hpcm::random::uniformDouble(state);
}
HPCM_RANDOM double curand_uniform_double(curandStateMRG32k3a *state) {
  return hpcm::random::uniformDouble(state);
}
// As in cuRAND, this one has only 32 random bits.
HPCM_RANDOM double curand_uniform_double(curandStatePhilox4_32_10 *state) {
  return (curand(state) + 1.0) / 4294967296.0;
}

HPCM_RANDOM float4 curand_uniform4(curandStatePhilox4_32_10 *state) {
  return float4{curand_uniform(state), curand_uniform(state), curand_uniform(state),
                curand_uniform(state)};
}
HPCM_RANDOM double2 curand_uniform2_double(curandStatePhilox4_32_10 *state) {
  return double2{hpcm::random::uniformDouble(state), hpcm::random::uniformDouble(state)};
}

#define HPCM_TWO_PAIRS(Vector, draw)                                                               \
  const auto first = draw, second = draw;                                                          \
  return Vector { first.x, first.y, second.x, second.y }
HPCM_RANDOM double4 curand_uniform4_double(curandStatePhilox4_32_10 *state) {
  HPCM_TWO_PAIRS(double4, curand_uniform2_double(state));
}
HPCM_RANDOM float4 curand_normal4(curandStatePhilox4_32_10 *state) {
  HPCM_TWO_PAIRS(float4, curand_normal2(state));
}
HPCM_RANDOM double4 curand_normal4_double(curandStatePhilox4_32_10 *state) {
  HPCM_TWO_PAIRS(double4, curand_normal2_double(state));
}
HPCM_RANDOM float4 curand_log_normal4(curandStatePhilox4_32_10 *state, float mean,
                                      float deviation) {
  HPCM_TWO_PAIRS(float4, curand_log_normal2(state, mean, deviation));
}
#undef HPCM_TWO_PAIRS

#define HPCM_OTHER_GENERATOR(name)                                                                 \
  typedef struct hpcm_##name name HPCM_CUDA_ONLY("use XORWOW, Philox or MRG32k3a"),                \
      name##_t HPCM_CUDA_ONLY("use XORWOW, Philox or MRG32k3a")
#if defined(__clang__) || __GNUC__ >= 12
HPCM_OTHER_GENERATOR(curandStateMtgp32);
HPCM_OTHER_GENERATOR(curandStateSobol32);
HPCM_OTHER_GENERATOR(curandStateSobol64);
HPCM_OTHER_GENERATOR(curandStateScrambledSobol32);
HPCM_OTHER_GENERATOR(curandStateScrambledSobol64);
#endif
#undef HPCM_OTHER_GENERATOR

#endif
