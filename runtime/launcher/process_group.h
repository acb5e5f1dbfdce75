// Starts ranks on this host, and makes sure that none outlives the launcher.
#ifndef HPCM_LAUNCHER_PROCESS_GROUP_H
#define HPCM_LAUNCHER_PROCESS_GROUP_H

#include "launcher/descriptor.h"
#include "launcher/options.h"
#include "launcher/placement.h"
#include "launcher/restart/recovery.h"

#include <csignal>

namespace hpcm::launcher {

struct RankProcess {
  /// 0 once the process has been reaped.
  pid_t id = 0;
  Descriptor output;
  Descriptor errors;
  Descriptor socket;
  /// Only in a job with a checkpoint folder.
  Descriptor checkpointSocket;
};

/// The ranks, and whatever they start, share one process group. Its leader is a guard that kills
/// the group when the launcher goes, however that happens.
class ProcessGroup {
public:
  /// Ranks start with `signalMask` in place of the launcher's.
  ProcessGroup(const Options &options, Seating seating, const sigset_t &signalMask,
               std::optional<Recovery::Start> checkpoints);
  ProcessGroup(const ProcessGroup &) = delete;
  ~ProcessGroup();

  /// Throws LaunchError if the program cannot be run.
  RankProcess start(const Seat &seat);
  void signal(int number) const;

  const Seating seating;

private:
  void setEnvironment(const Seat &seat, int socket) const;
  void becomeRank(const Seat &seat, int output, int errors, int socket, int checkpointSocket) const;

  const Options &options;
  sigset_t signalMask;
  const std::optional<Recovery::Start> checkpoints;
  pid_t guard = 0;
  Descriptor lifeline;
};

} // namespace hpcm::launcher

#endif
