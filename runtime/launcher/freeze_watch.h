// Finds a rank whose heartbeats have stopped. It touches no process, socket or clock.
#ifndef HPCM_LAUNCHER_FREEZE_WATCH_H
#define HPCM_LAUNCHER_FREEZE_WATCH_H

#include "bootstrap/timeouts.h"

#include <optional>
#include <vector>

namespace hpcm::launcher {

class FreezeWatch {
public:
  FreezeWatch(int ranks, bootstrap::Seconds timeout)
      : timeout(timeout), interval(bootstrap::heartbeatInterval(timeout)), silences(ranks) {}

  void watch(int rank) { silences[rank].emplace(0); }
  void forget(int rank) { silences[rank].reset(); }
  void heard(int rank) {
    if (silences[rank])
      watch(rank);
  }
  /// Call at least once an interval, after reading what has come. Returns a frozen rank, if any.
  std::optional<int> pass(bootstrap::Seconds elapsed);

  const bootstrap::Seconds timeout;
  const std::chrono::milliseconds interval;

private:
  /// Nothing for a rank that owes no heartbeats.
  std::vector<std::optional<bootstrap::Seconds>> silences;
};

} // namespace hpcm::launcher

#endif
