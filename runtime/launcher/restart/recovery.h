// All of a job with a checkpoint folder that outlasts a run, and the choice to run again.
#pragma once

#include "bootstrap/timeouts.h"
#include "launcher/ending.h"
#include "launcher/options.h"
#include "launcher/restart/input_replay.h"
#include "launcher/restart/output_ledger.h"
#include "launcher/restart/store.h"

#include <functional>
#include <random>

namespace hpcm::launcher {

class Recovery {
public:
  /// What the ranks of one run start with.
  struct Start {
    std::string folder;
    /// The number of the checkpoint that they resume, or 0.
    std::uint64_t resumed = 0;
    /// Descriptors: one that all ranks hold open, and the standard input of rank 0.
    int lock = -1;
    int input = -1;
    /// That input does not end while any other process holds this one.
    int feeder = -1;
    /// Tells this run from all others.
    std::uint64_t run = std::uint64_t{std::random_device()()} << 32 | std::random_device()();
  };

  /// Throws LaunchError, as `prepareRun` does.
  Recovery(const Options &options, LineMerger &output, LineMerger &errors);
  Recovery(const Recovery &) = delete;

  Start prepareRun();
  /// Once every rank has said what it runs. Returns why they may not go on, or nothing.
  std::string admit(const checkpoint::Identity &job);
  /// A rank runs a program that takes no checkpoints. Returns as `admit` does.
  std::string admitUnmigrated(int rank);
  bool isUnmigrated() const { return hasUnmigratedRank; }

  /// Each takes a rank that is waiting, and whose output has been read.
  checkpoint::OutputMark markOutput(int rank) const;
  void resumeOutput(int rank);
  /// Throws a checkpoint::Refusal.
  void commit(std::int32_t attempt, const checkpoint::Manifest &manifest);

  /// Returns whether to run again. If not, the folder is left ready for the next command.
  /// `mayResume` is asked after a preemption.
  bool restartsAfter(Ending &ending, const std::function<bool()> &mayResume);
  void warn(const std::string &text) { errors.say("hpcm-run: warning: " + text); }

  const int ranks;
  const bootstrap::Seconds interval;
  /// How long a preemption waits for a place to save at.
  const bootstrap::Seconds timeout;
  Store store;
  OutputLedger ledger;
  InputReplay input;
  /// SIGTERM has come, so no run follows this one.
  bool isPreempted = false;
  std::function<void()> afterCommit;

private:
  std::string nextStart() const;
  void showHeldBack();
  void leaveFolder(const Ending &ending);

  LineMerger &output;
  LineMerger &errors;
  const int mostRestarts;
  int restarts = 0;
  /// What to say when the next run starts; empty for the first.
  std::string announcement;
  bool hasCommitted = false;
  bool hasUnmigratedRank = false;
};

} // namespace hpcm::launcher
