#ifndef HPCM_SIMULATION_SIMULATION_H
#define HPCM_SIMULATION_SIMULATION_H

#include "hpcm/Simulation/Messaging.h"
#include "hpcm/Simulation/Program.h"

/// Runs a program's ops once for each rank of a small job. Ranks, sizes, handles and whatever
/// follows from constants are known; input is not. docs/architecture.md gives the method.
namespace hpcm::simulation {

struct Job {
  Definition *entry = nullptr;
  /// None for one rank that does not know which of how many it is.
  std::optional<int> size = {};
  /// The value of `argc`, if it is known.
  std::optional<int> arguments = {};
};

/// An OpenMP construct that the run is in.
struct ThreadRegion {
  mlir::Operation *directive;
  Time entered;
};

/// A read or write by host code. `bytes` is 0 where it is not known.
struct Access {
  Value address;
  int64_t bytes;
  bool isWrite;
  Site site;
};

/// What checks can see of a rank while it runs.
struct Rank {
  Rank(Program &program, const Job &job, int number, Trace &trace);

  /// How far a fault in these values can be trusted. A condition that is not known, and that was
  /// tested after they were made, may be the very one that keeps them from the call.
  Finding::Certainty trust(std::initializer_list<Value> values) const;
  void report(Finding finding);
  /// It runs from `main`, so nothing came before.
  bool isWholeProgram() const;
  /// The value of `omp_get_thread_num()`.
  Value threadNumber() const { return Value::unknown(mix(memory.salt, "thread")); }

  Program &program;
  const Job &job;
  const int number;
  Trace &trace;
  Guards guards;
  Memory memory;
  Requests requests;
  std::vector<ThreadRegion> threadRegions;
  int locksHeld = 0;
  /// When the current function was entered.
  Time entered = 0;
};

/// Watches one rank. Each hook runs before what it is told of takes effect.
class Watcher {
public:
  explicit Watcher(Rank &rank) : rank(rank) {}
  Watcher(const Watcher &) = delete;
  virtual ~Watcher() = default;

  virtual void onCall(const Call &) {}
  /// A nonblocking or persistent operation starts.
  virtual void onStart(const Request &) {}
  virtual void onAccess(const Access &) {}
  virtual void onLaunch(const Site &, llvm::ArrayRef<Value> /*written*/, const Value & /*stream*/) {
  }
  /// Code with these `Activity`s runs, and is not followed op by op.
  virtual void onUnseen(unsigned /*activities*/) {}
  /// The function that was entered at this time has returned.
  virtual void onReturn(Time /*entered*/) {}
  /// The process ends with success.
  virtual void onExit() {}

protected:
  Rank &rank;
};

using WatcherList = std::vector<std::unique_ptr<Watcher>>;

/// A trace for each rank. `followed` gains the functions that were followed op by op.
std::deque<Trace> simulate(Program &program, const Job &job,
                           llvm::function_ref<WatcherList(Rank &)> makeWatchers,
                           llvm::DenseSet<Definition *> &followed);

} // namespace hpcm::simulation

#endif
