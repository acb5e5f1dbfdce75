#include "checkpoint/lifetimes.h"

#include <bit>

namespace hpcm::checkpoint::heap {

Lifetimes::Family Lifetimes::familyOf(const void *caller, std::size_t size) {
  constexpr std::uint64_t goldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t key = reinterpret_cast<std::uintptr_t>(caller) * 64 + std::bit_width(size);
  return 1 + (key * goldenRatio >> (64 - familyBits));
}

template <class Change>
Lifetimes::History Lifetimes::update(Family family, const Change &change) {
  static_assert(std::atomic<History>::is_always_lock_free);
  History before = histories[family].load(std::memory_order_relaxed);
  while (before.verdict != Verdict::lasting) {
    History after = before;
    change(after);
    if (histories[family].compare_exchange_weak(before, after, std::memory_order_relaxed))
      return after;
  }
  return before;
}

bool Lifetimes::noteBirth(Family family, std::uint32_t iteration) {
  const auto change = [&](History &history) {
    if (history.verdict == Verdict::unseen)
      history.verdict = Verdict::open;
    else if (history.iteration != iteration)
      history.verdict = history.alive ? Verdict::lasting : Verdict::brief;
    history.iteration = iteration;
    ++history.alive;
  };
  return update(family, change).verdict == Verdict::brief;
}

void Lifetimes::noteDeath(Family family, std::uint32_t iteration) {
  update(family, [&](History &history) {
    if (history.iteration != iteration)
      history.verdict = Verdict::lasting;
    --history.alive;
  });
}

void Lifetimes::noteEscape(Family family) {
  update(family, [](History &history) { history.verdict = Verdict::lasting; });
}

} // namespace hpcm::checkpoint::heap
