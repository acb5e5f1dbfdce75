// Learns which blocks the loop frees within the iteration that has made them. No checkpoint sees
// those, so they need no clearing.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hpcm::checkpoint::heap {

/// Any thread may use it, from within `malloc`.
class Lifetimes {
public:
  /// The blocks of a similar size from one caller. Two may share a number, and so a verdict.
  using Family = std::uint32_t;
  static constexpr Family noFamily = 0;
  static Family familyOf(const void *caller, std::size_t size);

  /// Returns whether the family has had blocks in an earlier iteration, and none has outlived it.
  bool noteBirth(Family family, std::uint32_t iteration);
  void noteDeath(Family family, std::uint32_t iteration);
  /// For a block whose death will not be noted.
  void noteEscape(Family family);

private:
  enum class Verdict : std::uint8_t { unseen, open, brief, lasting };
  struct alignas(8) History {
    /// Of the latest birth.
    std::uint32_t iteration;
    std::uint32_t alive : 30;
    Verdict verdict : 2;
  };

  template <class Change>
  History update(Family family, const Change &change);

  static constexpr unsigned familyBits = 12;
  std::array<std::atomic<History>, (1U << familyBits) + 1> histories = {};
};

} // namespace hpcm::checkpoint::heap
