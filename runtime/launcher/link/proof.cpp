#include "launcher/link/proof.h"

#include "launcher/engine.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace hpcm::launcher {
namespace {

using Word = std::uint32_t;
constexpr std::size_t blockSize = 64;

/// FIPS 180-4 takes its constants from the roots of the first primes.
template <std::size_t count>
std::array<Word, count> fractionsOf(double (*root)(double)) {
  std::array<Word, count> words{};
  for (std::size_t found = 0, candidate = 2; found < count; ++candidate) {
    std::size_t divisor = 2;
    while (candidate % divisor != 0)
      ++divisor;
    if (divisor == candidate)
      words[found++] = static_cast<Word>(std::ldexp(std::fmod(root(candidate), 1), 32));
  }
  return words;
}

void compress(std::array<Word, 8> &state, std::string_view block) {
  using std::rotr;
  static const auto constants = fractionsOf<64>(cbrt);
  std::array<Word, 64> schedule{};
  for (std::size_t index = 0; index < blockSize; ++index)
    schedule[index / 4] = schedule[index / 4] << 8 | static_cast<unsigned char>(block[index]);
  for (std::size_t index = 16; index < schedule.size(); ++index) {
    const Word early = schedule[index - 15], late = schedule[index - 2];
    schedule[index] = schedule[index - 16] + (rotr(early, 7) ^ rotr(early, 18) ^ early >> 3) +
                      schedule[index - 7] + (rotr(late, 17) ^ rotr(late, 19) ^ late >> 10);
  }
  std::array<Word, 8> working = state;
  for (std::size_t round = 0; round < schedule.size(); ++round) {
    const auto [a, b, c, d, e, f, g, h] = working;
    const Word first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                       constants[round] + schedule[round];
    const Word second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    working = {first + second, a, b, c, d + first, e, f, g};
  }
  std::ranges::transform(state, working, state.begin(), std::plus());
}

void appendHighFirst(std::string &bytes, std::uint64_t value, int size) {
  while (size-- > 0)
    bytes += static_cast<char>(value >> 8 * size);
}

std::string sha256(std::string bytes) {
  const std::uint64_t bits = 8 * bytes.size();
  bytes += '\x80';
  bytes.append((2 * blockSize - sizeof bits - bytes.size() % blockSize) % blockSize, '\0');
  appendHighFirst(bytes, bits, sizeof bits);
  std::array<Word, 8> state = fractionsOf<8>(sqrt);
  for (std::size_t start = 0; start < bytes.size(); start += blockSize)
    compress(state, std::string_view(bytes).substr(start, blockSize));
  std::string digest;
  for (const Word word : state)
    appendHighFirst(digest, word, sizeof word);
  return digest;
}

} // namespace

std::string authenticate(std::string_view key, std::string_view message) {
  const auto padded = [&](char mask) {
    std::string block = key.size() > blockSize ? sha256(std::string(key)) : std::string(key);
    block.resize(blockSize);
    for (char &byte : block)
      byte ^= mask;
    return block;
  };
  return sha256(padded(0x5c) + sha256(padded(0x36).append(message)));
}

std::string proofOf(Prover prover, std::string_view secret, const std::string &nonces) {
  return authenticate(secret, (prover == Prover::Agent ? "agent " : "coordinator ") + nonces);
}

bool areSame(std::string_view first, std::string_view second) {
  int difference = first.size() != second.size();
  for (std::size_t index = 0; index < std::min(first.size(), second.size()); ++index)
    difference |= first[index] ^ second[index];
  return difference == 0;
}

std::string takeSecret() {
  const char *given = std::getenv(secretVariable);
  std::string secret = given ? given : "";
  if (secret.size() < shortestSecret)
    throw LaunchError(std::string(secretVariable) + " must hold the job's secret, of at least " +
                      std::to_string(shortestSecret) + " characters");
  unsetenv(secretVariable);
  return secret;
}

} // namespace hpcm::launcher
