#ifndef HPCM_SIMULATION_GUARDS_H
#define HPCM_SIMULATION_GUARDS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Hashing.h"

#include <deque>
#include <optional>

namespace hpcm::simulation {

/// Stands for a value that is not known, by hashing how it came about. Equal identities mean equal
/// values, also between ranks: what may differ between ranks has the rank mixed in.
using Identity = uint64_t;

template <typename... Parts>
Identity mix(const Parts &...parts) {
  return llvm::hash_combine(parts...);
}

/// Counts the steps of one rank.
using Time = uint32_t;

enum class Truth { No, Maybe, Yes };

struct Condition {
  Identity identity = 0;
  bool outcome = true;

  Condition operator!() const { return {identity, !outcome}; }
};

/// A stretch of a run that happens only under a condition that is not known. The simulation goes
/// through every such stretch in turn, and stamps all that it does with the current guard.
struct Guard {
  /// Null for the root, which always holds.
  const Guard *parent = nullptr;
  Time opened = 0;
  Condition condition = {};
  /// Of the branches that lead here, and of those together with their conditions.
  Identity route = 0, identity = 0;
  bool isLoop = false;
  bool isOpen = true;
  /// It jumped, and the run has not come to the jump's target.
  bool hasLeft = false;
  bool endsProcess = false;
  /// The other way ends the process, so a run that goes on has come this way.
  bool isForced = false;

  /// Whether every run that goes on to its end passes here.
  bool isCertain() const { return !parent || (isForced && parent->isCertain()); }
  bool isOnWayOut() const { return endsProcess || (parent && parent->isOnWayOut()); }
};

class Guards {
public:
  /// `all` owns the guards, which traces refer to after the run.
  explicit Guards(std::deque<Guard> &all) : all(all), innermost(&all.emplace_back()) {}

  Time now() const { return clock; }
  Time tick() { return ++clock; }
  Guard *current() const { return innermost; }
  const Guard *root() const { return &all.front(); }

  Guard *open(Condition condition, Identity site, bool isLoop = false);
  /// Closes all that was opened within `guard`.
  void closeTo(const Guard *guard);
  /// Whether a run that is here has passed through `guard`.
  Truth holds(const Guard *guard) const;
  /// What the open guards say of `condition`.
  std::optional<bool> decide(Condition condition) const;
  /// Whether a guard that is still open was opened after `time`; or one that is no loop's.
  bool isGuardedSince(Time time) const { return innermost->opened > time; }
  bool hasBranchedSince(Time time) const;

private:
  std::deque<Guard> &all;
  Guard *innermost;
  llvm::DenseMap<Identity, bool> assumed;
  Time clock = 0;
};

} // namespace hpcm::simulation

#endif
