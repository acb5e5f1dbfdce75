// The hosts of a job that has an engine, through all of its runs.
#pragma once

#include "launcher/hosts/cargo.h"
#include "launcher/hosts/dealing.h"
#include "launcher/hosts/remote_ranks.h"
#include "launcher/restart/lease.h"
#include "launcher/run.h"

namespace hpcm::launcher {

/// Members may throw LaunchError.
class Cluster {
public:
  /// Has the engine start its agents. Settles the number of ranks and the checkpoint folder in
  /// `options`, which must outlive this.
  Cluster(Options &options, Engine &engine);

  /// Waits for enough agents, and runs the ranks once. `recovery` is null without checkpoints.
  Ending run(Console &console, Recovery *recovery);
  /// Whether a run that was preempted is to be followed by another.
  bool resumesAfterPreemption() { return engine.resumesAfterPreemption(); }
  /// After each commit, and at the end.
  void mirror(Recovery &recovery);
  void dismiss(const Ending &ending) { fleet.dismiss(ending.cause == Ending::Cause::Preempted); }

private:
  using Start = std::optional<Recovery::Start>;

  void gather(Console &console);
  void chooseFolders(const Start &start);
  void deliver(RemoteRanks &ranks, const Start &start, const std::string &records);
  void sendOrders(Agent &agent, const Hand &hand, const Start &start);
  /// Nothing if an agent has gone before the ranks could start.
  std::optional<Ending> tryToRun(Console &console, Recovery *recovery, const Start &start,
                                 Harvest &harvest);
  Ending runOnAgents(Console &console, Recovery *recovery, const Start &start);
  bool sharesFolders(const Offer &offer) const;

  const Options &options;
  Engine &engine;
  const Cargo cargo;
  Fleet fleet;
  /// Whether the checkpoint folder stands in for one in object storage.
  bool isMirrored = false;
  /// Whether the ranks work in our folders. The first run decides.
  std::optional<bool> isShared;
  bool showsOwnFiles = false;
  /// That of the last run, if it shares the checkpoint folder.
  std::optional<Lease> lease;
};

} // namespace hpcm::launcher
