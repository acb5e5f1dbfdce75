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
      : timeout(timeout), interval(bootstrap::heartbeatInterval(timeout)), members(ranks) {}

  /// The rank owes heartbeats from now on.
  void watch(int rank) { members[rank] = {true, false, {}}; }
  void forget(int rank) { members[rank] = {}; }
  void heard(int rank) { members[rank].silence = {}; }
  /// The only sign from a rank that has yet to start its heartbeats.
  void setStopped(int rank, bool stopped) {
    members[rank].stopped = stopped;
    if (!members[rank].beating)
      heard(rank);
  }
  /// Call at least once an interval, after reading what has come. Returns a frozen rank, if any.
  std::optional<int> pass(bootstrap::Seconds elapsed);

  const bootstrap::Seconds timeout;
  const std::chrono::milliseconds interval;

private:
  struct Member {
    bool beating = false;
    bool stopped = false;
    bootstrap::Seconds silence{};
  };

  std::vector<Member> members;
};

} // namespace hpcm::launcher

#endif
