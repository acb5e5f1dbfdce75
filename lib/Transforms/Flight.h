#ifndef HPCM_LIB_TRANSFORMS_FLIGHT_H
#define HPCM_LIB_TRANSFORMS_FLIGHT_H

#include "Unstage.h"
#include "hpcm/Dataflow/MessageOrder.h"

namespace hpcm::transforms {

using Events = std::vector<const Event *>;
Events eventsOf(const Trace &trace, const Extent &extent);
unsigned traitsOf(const Events &events);
/// Whether the program's own code never looks at the status that `value` leads to.
bool isNeverRead(mlir::Value value);
bool isWait(const Event &call);
bool isReduction(const Event &call);

/// Nothing may be pending across an event with one of these, and no call may move across it.
inline constexpr unsigned fences = doesIo | isUnknown | needsQuiet | joinsThreads;

/// What holds for all the windows of a module.
struct Rules {
  explicit Rules(Program &program) : program(program), order(program) {}

  Program &program;
  MessageOrder order;
  Unstaged unstaged;
  /// Functions that have windows of their own.
  llvm::DenseSet<mlir::Operation *> served;
};

/// Why `later` cannot be done before `earlier`.
Refusal findDependence(const Trace &trace, const Events &earlier, const Events &later, Time since);

/// The deferred calls that have started in one block and have not been waited for.
class Flight {
public:
  Flight(const Rules &rules, const Trace &trace, Time since)
      : rules(&rules), trace(&trace), since(since) {}

  /// Lets `events` happen. With `defers`, their blocking calls join the flight; otherwise they
  /// block. After a refusal the flight must not be used.
  Refusal add(const Events &events, const Statement &statement, bool defers);
  /// Checks that no pending buffer ends its life among `events`. The variables of `kept` do not.
  Refusal checkLifetimes(const Events &events, const Statement &statement,
                         llvm::ArrayRef<const Frame *> kept = {});
  /// Whether `event` happens while `pending` flies only thanks to this block, and not to a callee's
  /// own windows.
  bool isGain(const Event &pending, const Event &event) const;

  /// The deferred calls, and the accesses that they have still to make.
  Events calls, accesses;
  /// The calls that start while another is pending.
  llvm::SetVector<const Event *> overlapping;
  bool hidesWork = false;
  /// The statuses that are given up.
  Edits edits;

private:
  Refusal pass(const Event &event, const Statement &statement, bool defers, bool inLaterRound);
  Refusal checkOrder(const Event &pending, const Event &start) const;
  Refusal checkAccess(const Event &pending, const Event &event, bool defers) const;

  const Rules *rules;
  const Trace *trace;
  Time since;
};

} // namespace hpcm::transforms

#endif
