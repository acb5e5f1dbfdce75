#ifndef HPCM_SIMULATION_TRACE_H
#define HPCM_SIMULATION_TRACE_H

#include "hpcm/Report/Diagnostic.h"
#include "hpcm/Simulation/Value.h"

#include <map>
#include <set>

namespace hpcm::simulation {

/// An op, and the calls that led to it.
struct Site {
  mlir::Operation *op = nullptr;
  /// Null in the function that the run starts from.
  const Site *caller = nullptr;
  /// The same in all ranks and jobs.
  Identity key = 0;
};

/// What a message or a part of a collective holds.
struct Signature {
  /// The one basic datatype in it; null if it is not known, or there are several.
  const api::Name *type = nullptr;
  /// In basic elements.
  std::optional<int64_t> count = {};
};

struct Event {
  enum class Kind {
    Send,
    Receive,
    Collective,
    /// Blocks until the event `started` is complete.
    Wait,

    /// Code that was not followed, which may communicate in any way.
    Unseen,
  };

  Kind kind;
  Site site;
  const Guard *guard;
  const api::Name *function = nullptr;
  /// None where it is not known. Ranks are those of the job.
  std::optional<Identity> communicator = {};
  std::optional<int64_t> peer = {}, tag = {}, root = {};
  /// The wildcard was given; `peer` or `tag` is then none.
  bool isAnySource = false, isAnyTag = false;
  /// It may have been cancelled.
  bool isDoubtful = false;
  Signature signature = {};
  const api::Name *reduction = nullptr;
  size_t started = 0;
  /// Of unseen code: it may post receives, and may leave some posted.
  bool mayReceive = false, mayLeaveReceives = false;
};

struct Finding {
  enum class Certainty {
    None,
    /// A condition that is not known may rule it out, so it counts only if it shows whenever the op
    /// runs.
    IfAlways,
    Sure,
  };

  llvm::StringRef id;
  Site site;
  std::string message;
  std::vector<Note> notes = {};
  Certainty certainty = Certainty::Sure;
  /// It is about the size of the job, so a job of a size that does not suit the program counts too.
  bool isAboutSize = false;
};

/// What one rank did.
struct Trace {
  std::vector<Event> events;
  std::vector<Finding> findings;
  /// How often the API calls ran, by the key of their site.
  llvm::DenseMap<Identity, unsigned> runs;
  /// The keys of the calls that it followed, and `wayOf` each branch that it took.
  llvm::DenseSet<Identity> passed;
  /// The members of each communicator that it is in.
  std::map<Identity, std::vector<int>> communicators;
  /// The sizes of job that the program's own tests and constants point to.
  std::set<int> namedSizes;
  /// It ended with a failure, whatever the input; or named a rank that the job lacks.
  bool hasFailed = false, needsMoreRanks = false;
  /// The routes of the guards under which it fails.
  llvm::DenseSet<Identity> failures;
  /// Nothing comes after its events.
  bool isWhole = false;

  std::deque<Guard> guards;
  std::deque<Site> calls;
};

inline Identity wayOf(const Site *caller, mlir::Region &arm) {
  return mix(caller ? caller->key : 0, &arm);
}

} // namespace hpcm::simulation

#endif
