// Decides from the ranks' reports whether the job can still move. It touches no process or socket.
//
// Reports come at different times, so they alone prove nothing. Once every rank has sent one and
// their balances cancel, each rank is asked whether its stall still holds. If all do, there was a
// moment at which every rank was stalled with nothing under way, and that state is permanent.
#ifndef HPCM_LAUNCHER_DEADLOCK_WATCH_H
#define HPCM_LAUNCHER_DEADLOCK_WATCH_H

#include "bootstrap/stall.h"
#include "bootstrap/wire.h"

#include <set>
#include <vector>

namespace hpcm::launcher {

class DeadlockWatch {
public:
  struct Outcome {
    /// To send, each to its rank.
    std::vector<std::pair<int, bootstrap::Frame>> frames;
    /// Empty if there is none.
    std::string warning;
    bool deadlocked = false;
  };

  explicit DeadlockWatch(int ranks) : members(ranks) {}

  /// Takes a `Stalled` or `StillStalled` frame. Throws std::runtime_error if it is malformed.
  Outcome heard(int rank, const bootstrap::Frame &frame);
  /// Forgets all reports and questions, when the ranks have left the job.
  void reset() { members.assign(members.size(), {}); }
  /// After a deadlock: what completes "rank 3 ...".
  const std::string &description(int rank) const { return members[rank].stall->description; }

private:
  struct Member {
    std::optional<bootstrap::Stall> stall;
    std::int32_t report = 0;
    /// A busy rank reads nothing, so it is sent one question at a time.
    bool asked = false;
    std::int32_t confirmedWave = -1;
  };

  bool seemsStuck() const;
  Outcome resolve();
  std::string warnOfBuffering();

  std::vector<Member> members;
  /// Changes with every report, which voids the answers to earlier questions.
  std::int32_t wave = 0;
  std::set<std::string> warnedCalls;
};

} // namespace hpcm::launcher

#endif
