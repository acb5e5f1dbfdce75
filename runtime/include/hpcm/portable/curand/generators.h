// cuRAND's pseudorandom generators, seeded as cuRAND seeds them, so that each gives its numbers.
#ifndef HPCM_PORTABLE_CURAND_GENERATORS_H
#define HPCM_PORTABLE_CURAND_GENERATORS_H

#include <hpcm/cuda.h>

// The second number of a normal pair waits here for the next call, under a mark of its kind.
#define HPCM_SPARE_NORMALS                                                                         \
  int boxmuller_flag, boxmuller_flag_double;                                                       \
  float boxmuller_extra;                                                                           \
  double boxmuller_extra_double

// Marsaglia, "Xorshift RNGs", 2003.
struct curandStateXORWOW {
  unsigned d, v[5];
  HPCM_SPARE_NORMALS;
};

// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011.
struct alignas(16) curandStatePhilox4_32_10 {
  unsigned long long counter[2];
  unsigned block[4], key[2], used;
  HPCM_SPARE_NORMALS;
};

// L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number
// generators", 1999.
struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  HPCM_SPARE_NORMALS;
};
#undef HPCM_SPARE_NORMALS

using curandStateXORWOW_t = curandStateXORWOW;
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;
using curandStateMRG32k3a_t = curandStateMRG32k3a;
using curandState = curandStateXORWOW;
using curandState_t = curandStateXORWOW;

#define HPCM_RANDOM __host__ __device__ inline

namespace hpcm {
namespace random {

using Word = unsigned long long;

HPCM_RANDOM void xorshift(unsigned (&words)[5]) {
  const unsigned oldest = words[0] ^ words[0] >> 2, newest = words[4];
  for (int word = 0; word < 4; ++word)
    words[word] = words[word + 1];
  words[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
}

// xorshift is linear over bits. So n steps are x^n, modulo its characteristic polynomial, with one
// step for x.
struct Polynomial {
  Word bits[3];
};

HPCM_RANDOM Polynomial product(Polynomial a, Polynomial b) {
  const Word characteristic[3] = {0x861003000060001, 0xf3c003500062121, 0x100000f0e};
  Polynomial sum = {};
  for (int power = 0; power < 160; ++power) {
    const Word adds = 0 - (b.bits[power / 64] >> power % 64 & 1), wraps = 0 - (a.bits[2] >> 31);
    for (int word = 2; word >= 0; --word) {
      sum.bits[word] ^= a.bits[word] & adds;
      a.bits[word] = (a.bits[word] << 1 | (word ? a.bits[word - 1] >> 63 : 0)) ^
                     (characteristic[word] & wraps);
    }
  }
  return sum;
}

// Takes `count` times the steps that the polynomial stands for.
HPCM_RANDOM void jump(unsigned (&words)[5], Polynomial steps, Word count) {
  if (count == 0)
    return;
  Polynomial all = steps;
  for (int bit = 62 - __builtin_clzll(count); bit >= 0; --bit) {
    all = product(all, all);
    if (count >> bit & 1)
      all = product(all, steps);
  }
  unsigned sum[5] = {};
  for (int power = 0; power < 160; ++power, xorshift(words))
    for (int word = 0; word < 5; ++word)
      sum[word] ^= words[word] & unsigned(0 - (all.bits[power / 64] >> power % 64 & 1));
  for (int word = 0; word < 5; ++word)
    words[word] = sum[word];
}

HPCM_RANDOM void encrypt(curandStatePhilox4_32_10 &state) {
  unsigned a = unsigned(state.counter[0]), b = unsigned(state.counter[0] >> 32);
  unsigned c = unsigned(state.counter[1]), d = unsigned(state.counter[1] >> 32);
  for (unsigned round = 0; round < 10; ++round) {
    const Word left = a * 0xd2511f53ULL, right = c * 0xcd9e8d57ULL;
    a = unsigned(right >> 32) ^ b ^ (state.key[0] + round * 0x9e3779b9);
    c = unsigned(left >> 32) ^ d ^ (state.key[1] + round * 0xbb67ae85);
    b = unsigned(right);
    d = unsigned(left);
  }
  state.block[0] = a;
  state.block[1] = b;
  state.block[2] = c;
  state.block[3] = d;
}

// One half of MRG32k3a: the next word is (A w[0] + B w[1] + C w[2]) mod Modulus.
template <Word Modulus, Word A, Word B, Word C>
struct Recurrence {
  static constexpr Word modulus = Modulus;

  static HPCM_RANDOM Word dot(Word a, Word b, Word c, Word x, Word y, Word z) {
    return (a * x % Modulus + b * y % Modulus + c * z % Modulus) % Modulus;
  }

  static HPCM_RANDOM unsigned step(unsigned (&words)[3]) {
    const unsigned next = unsigned(dot(A, B, C, words[0], words[1], words[2]));
    words[0] = words[1];
    words[1] = words[2];
    return words[2] = next;
  }

  // Takes count * 2^shift steps.
  static HPCM_RANDOM void jump(unsigned (&words)[3], Word count, int shift) {
    struct Matrix {
      Word at[3][3];
    } power = {{{0, 1, 0}, {0, 0, 1}, {A, B, C}}};
    for (int bit = -shift; count != 0; ++bit) {
      const Matrix m = power;
      if (bit >= 0 && (count & 1)) {
        const Word x = words[0], y = words[1], z = words[2];
        for (int row = 0; row < 3; ++row)
          words[row] = unsigned(dot(m.at[row][0], m.at[row][1], m.at[row][2], x, y, z));
      }
      count >>= bit >= 0;
      for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
          power.at[row][column] = dot(m.at[row][0], m.at[row][1], m.at[row][2], m.at[0][column],
                                      m.at[1][column], m.at[2][column]);
    }
  }
};
using FirstHalf = Recurrence<4294967087, 4294967087 - 810728, 1403580, 0>;
using SecondHalf = Recurrence<4294944443, 4294944443 - 1370589, 0, 527612>;

// From 1 to the first modulus.
HPCM_RANDOM double next(curandStateMRG32k3a *state) {
  const double difference = double(FirstHalf::step(state->s1)) - SecondHalf::step(state->s2);
  return difference > 0 ? difference : difference + double(FirstHalf::modulus);
}

HPCM_RANDOM void jump(curandStateMRG32k3a *state, Word count, int shift) {
  FirstHalf::jump(state->s1, count, shift);
  SecondHalf::jump(state->s2, count, shift);
}

} // namespace random
} // namespace hpcm

HPCM_RANDOM unsigned curand(curandStateXORWOW *state) {
  hpcm::random::xorshift(state->v);
  return state->v[4] + (state->d += 362437);
}

HPCM_RANDOM void skipahead(unsigned long long count, curandStateXORWOW *state) {
  hpcm::random::jump(state->v, {{2}}, count);
  state->d += 362437 * unsigned(count);
}

HPCM_RANDOM void skipahead_sequence(unsigned long long count, curandStateXORWOW *state) {
  // x^(2^67).
  hpcm::random::jump(state->v, {{0x77bbc24826294934, 0x930052d41a87dad0, 0x947e6dd2}}, count);
}

HPCM_RANDOM void curand_init(unsigned long long seed, unsigned long long sequence,
                             unsigned long long offset, curandStateXORWOW *state) {
  const unsigned low = (unsigned(seed) ^ 0xaad26b49) * 1099087573U;
  const unsigned high = (unsigned(seed >> 32) ^ 0xf7dcefdd) * 2591861531U;
  *state = {6615241 + low + high,
            {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
            0,
            0,
            0,
            0};
  skipahead_sequence(sequence, state);
  skipahead(offset, state);
}

HPCM_RANDOM void skipahead(unsigned long long count, curandStatePhilox4_32_10 *state) {
  const unsigned used = state->used + unsigned(count % 4);
  const unsigned long long blocks = count / 4 + used / 4;
  state->used = used % 4;
  state->counter[0] += blocks;
  state->counter[1] += state->counter[0] < blocks;
  hpcm::random::encrypt(*state);
}

HPCM_RANDOM void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10 *state) {
  state->counter[1] += count;
  hpcm::random::encrypt(*state);
}

HPCM_RANDOM unsigned curand(curandStatePhilox4_32_10 *state) {
  const unsigned value = state->block[state->used];
  if (++state->used == 4)
    skipahead(0, state);
  return value;
}

HPCM_RANDOM uint4 curand4(curandStatePhilox4_32_10 *state) {
  return uint4{curand(state), curand(state), curand(state), curand(state)};
}

HPCM_RANDOM void curand_init(unsigned long long seed, unsigned long long sequence,
                             unsigned long long offset, curandStatePhilox4_32_10 *state) {
  *state = {{0, sequence}, {}, {unsigned(seed), unsigned(seed >> 32)}, 0, 0, 0, 0, 0};
  skipahead(offset, state);
}

HPCM_RANDOM unsigned curand(curandStateMRG32k3a *state) {
  return unsigned(hpcm::random::next(state) * 1.000000048662);
}

HPCM_RANDOM void skipahead(unsigned long long count, curandStateMRG32k3a *state) {
  hpcm::random::jump(state, count, 0);
}

HPCM_RANDOM void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a *state) {
  hpcm::random::jump(state, count, 76);
}

HPCM_RANDOM void skipahead_sequence(unsigned long long count, curandStateMRG32k3a *state) {
  hpcm::random::jump(state, count, 127);
}

HPCM_RANDOM void curand_init(unsigned long long seed, unsigned long long sequence,
                             unsigned long long offset, curandStateMRG32k3a *state) {
  const unsigned long long halves[2] = {seed ? unsigned(seed) ^ 0x55555555 : 1,
                                        seed ? unsigned(seed >> 32) ^ 0xaaaaaaaa : 1};
  *state = {};
  for (int word = 0; word < 3; ++word) {
    state->s1[word] = unsigned(12345 * halves[word % 2] % hpcm::random::FirstHalf::modulus);
    state->s2[word] = unsigned(12345 * halves[1 - word % 2] % hpcm::random::SecondHalf::modulus);
  }
  skipahead_subsequence(sequence, state);
  skipahead(offset, state);
}

#endif
