// One run of a job's ranks. A job with checkpoints may have several.
#pragma once

#include "launcher/ranks.h"
#include "launcher/restart/recovery.h"
#include "launcher/signals.h"

namespace hpcm::launcher {

/// How the launcher meets its user, through all runs.
struct Console {
  explicit Console(int ranks) : output(STDOUT_FILENO, ranks), errors(STDERR_FILENO, ranks) {}

  Signals signals;
  LineMerger output;
  LineMerger errors;
  /// The launcher itself has been sent SIGTERM.
  bool isTerminated = false;
};

/// `recovery` is null without a checkpoint folder. Throws LaunchError if the ranks cannot start.
Ending runRanks(const Options &options, Console &console, Recovery *recovery, Ranks &ranks);

/// Throws LaunchError.
bootstrap::Seconds freezeTimeout(const Options &options);

} // namespace hpcm::launcher
