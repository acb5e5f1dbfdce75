#ifndef HPCM_LIB_CHECKS_REPLAY_H
#define HPCM_LIB_CHECKS_REPLAY_H

#include "hpcm/Simulation/Trace.h"

#include <list>

namespace hpcm::simulation {

/// Plays the events of all ranks against one another. An event that may not happen, or whose
/// envelope is not known, never blocks and lets through all that it might match. So the ranks get
/// at least as far as in any real run, and a rank that is stuck here is stuck there.
class Replay {
public:
  struct Step {
    const Event *event;
    int rank;
    bool isCertain;
    bool isDone = false, hasArrived = false;
    /// Of a collective that all members certainly make: all their steps.
    std::vector<Step *> meeting = {};
    /// Of a wait.
    Step *started = nullptr;
  };

  /// With `assumed`, plays what comes up to the end of that guard, taking its conditions to hold.
  Replay(const std::deque<Trace> &traces, const Guard *assumed, bool buffersSends);

  /// What the rank waits for; null if it has come to its end.
  const Step *blockedAt(int rank) const;
  /// The rank that it waits for; none if any will do.
  std::optional<int> awaitedBy(const Step &step) const;
  /// The certain sends that nothing has received.
  std::vector<const Step *> unreceived() const;

  /// Each send, with the receive that certainly takes it.
  std::vector<std::pair<const Step *, const Step *>> matches;

private:
  /// A send or receive that is posted. An `open` one may match any number of times.
  struct Posted {
    Step *step;
    bool isSend;
    std::optional<int64_t> from, to, tag;
    std::optional<Identity> communicator;
    bool isOpen = false;
    /// How many of the receives that an open one stands for may still be waiting.
    unsigned waiting = 0;
  };
  struct Player {
    std::deque<Step> steps;
    size_t next = 0;
    /// What it does after its steps is not known.
    bool isCutShort = false;
  };

  void addSteps(const Trace &trace, int rank, const Guard *assumed);
  void findMeetings(Identity communicator, llvm::ArrayRef<int> members);
  bool advance(int rank);
  void play(Step &step);
  void post(Posted posted);
  void postAnything(int rank, bool receives, bool leavesReceives);
  void meet(Step &step);

  bool buffersSends;
  std::deque<Player> players;
  std::list<Posted> posted;
  /// The open receives, by the step that they stand for.
  llvm::DenseMap<const Step *, Posted *> standIns;
};

} // namespace hpcm::simulation

#endif
