// What a rank holds between initialization and finalization.
#ifndef HPCM_COMM_PROCESS_H
#define HPCM_COMM_PROCESS_H

#include "bootstrap/job.h"
#include "comm/buffering.h"
#include "comm/bundles.h"
#include "comm/flow_control.h"
#include "comm/in_flight.h"
#include "comm/mailbox.h"
#include "comm/recalls.h"
#include "comm/settings.h"
#include "comm/stall_watch.h"

#include <atomic>
#include <pthread.h>

namespace hpcm::comm {

enum class Stage { Unstarted, Running, Finished };

extern std::atomic<Stage> stage;

/// Which of the `_deferred` calls return early.
enum class Deferring { Nothing, ShortReductions, Everything };

struct Process {
  Process(bootstrap::Job &job, int threadLevel);

  int rank() const { return job.place.rank; }

  bootstrap::Job &job;
  const Settings settings;
  const int threadLevel;
  const Deferring deferring;
  const pthread_t mainThread = pthread_self();
  Mailbox mailbox;
  FlowControl flow;
  Buffering buffering;
  Bundles bundles;
  Recalls recalls;
  Ledger ledger;
  StallWatch stalls;
  /// Null in a job of one rank.
  std::unique_ptr<transport::Transport> transport;
  /// To each rank of the world.
  std::vector<std::uint32_t> messagesSent;
  /// For each rank of the world, the lowest rank on its host.
  std::vector<int> hostOf;
  InFlight inFlight;
};

extern Process *currentProcess;

inline Process &process() { return *currentProcess; }

void initialize(int threadLevel);
void finalize();

/// Ends every rank. `cause` completes "rank 3 ...".
[[noreturn]] void abortJob(int status, const std::string &cause) noexcept;

} // namespace hpcm::comm

#endif
