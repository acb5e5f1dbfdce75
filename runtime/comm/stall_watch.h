// Notices when no thread of this rank can act until another rank does, and tells the job. It runs
// only in threads that have waited long enough to sleep.
#ifndef HPCM_COMM_STALL_WATCH_H
#define HPCM_COMM_STALL_WATCH_H

#include "comm/mailbox.h"
#include "comm/stall_report.h"
#include "comm/threads.h"

#include <chrono>

namespace hpcm::comm {

class StallWatch {
public:
  /// For when any thread may call the runtime while another waits in it.
  void watchThreadsOtherThan(ThreadIds ours) { runtimeThreads = std::move(ours); }
  /// The calling thread is the runtime's own.
  void ignoreThisThread();

  /// The calling thread has just found its wait unfinished, and nothing to do. Returns how long it
  /// may sleep before it looks again, which may be no time at all.
  std::chrono::nanoseconds sleeping(const Operation *awaited);
  /// Ends what the thread's calls of sleeping() began.
  void woke() noexcept;

private:
  using Clock = std::chrono::steady_clock;
  enum class Reported { Nothing, Stall, OverdueStall };

  /// Something has changed, so this is no longer the same stall.
  void restart(Clock::time_point now);
  bool othersAreParked();
  /// Returns false if the rank has work again.
  bool look(Clock::time_point now);
  bool obey();

  /// By thread.
  Sleepers sleepers;
  /// The sleepers that have found their waits unfinished since the last look.
  ThreadIds checked;
  std::optional<ThreadIds> runtimeThreads;
  std::optional<SwitchCounts> parked;
  Ledger ledger;
  Clock::time_point since;
  Clock::time_point nextLook;
  Reported reported = Reported::Nothing;
  bool offeredToBuffer = false;
};

} // namespace hpcm::comm

#endif
