#include "launcher/freeze_watch.h"

#include <algorithm>

namespace hpcm::launcher {

using bootstrap::Seconds;

std::optional<int> FreezeWatch::pass(Seconds elapsed) {
  // When every rank is silent the job has been suspended, and no rank is to blame.
  const auto lively = [&](const auto &silence) { return silence && *silence < 3 * interval; };
  if (std::ranges::none_of(silences, lively))
    return std::nullopt;
  // A longer gap means that the launcher itself was stopped, and could hear nothing.
  elapsed = std::min<Seconds>(elapsed, 2 * interval);
  for (int rank = 0; rank < std::ssize(silences); ++rank)
    if (silences[rank] && (*silences[rank] += elapsed) >= timeout)
      return rank;
  return std::nullopt;
}

} // namespace hpcm::launcher
