#include "launcher/freeze_watch.h"

#include <algorithm>

namespace hpcm::launcher {

using bootstrap::Seconds;

std::optional<int> FreezeWatch::pass(Seconds elapsed) {
  // When every rank is silent the job has been suspended, and no rank is to blame.
  const auto lively = [&](const Member &each) {
    return each.beating && each.silence < 3 * interval;
  };
  if (std::ranges::none_of(members, lively))
    return std::nullopt;
  // A longer gap means that the launcher itself was stopped, and could hear nothing.
  elapsed = std::min<Seconds>(elapsed, 2 * interval);
  for (int rank = 0; rank < std::ssize(members); ++rank) {
    Member &each = members[rank];
    if (!each.beating && !each.stopped)
      continue;
    each.silence += elapsed;
    if (each.silence >= timeout)
      return rank;
  }
  return std::nullopt;
}

} // namespace hpcm::launcher
