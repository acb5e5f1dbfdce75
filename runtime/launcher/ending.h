#pragma once

#include <string>

namespace hpcm::launcher {

/// How one run of a job's ranks has ended.
struct Ending {
  enum class Cause {
    Finished,
    /// By the program's own fault, so another run would fail too.
    Failed,
    /// A rank was killed or frozen.
    Lost,
    Preempted,
    /// The user has stopped the job, or its output cannot be written.
    Interrupted,
    /// The checkpoint does not fit the job.
    Refused,
  };

  bool isToBeResumed() const { return cause == Cause::Lost || cause == Cause::Preempted; }

  Cause cause = Cause::Finished;
  int status = 0;
  /// Follows "hpcm-run: ". It may be empty.
  std::string message;
};

/// EX_TEMPFAIL, which schedulers can be told to requeue on.
inline constexpr int preemptedStatus = 75;

} // namespace hpcm::launcher
