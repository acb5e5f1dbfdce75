#ifndef HPCM_DATAFLOW_TRACE_H
#define HPCM_DATAFLOW_TRACE_H

#include "hpcm/Dataflow/Footprints.h"
#include "hpcm/Dataflow/Sum.h"

#include <deque>

namespace hpcm::dataflow {

/// Counts up as the trace is made. A value that is older than a loop is the same in all its rounds.
using Time = unsigned;

struct Root;
struct Frame;

/// A place in memory: a root, then offsets in bytes with fields between them.
struct Address {
  struct Step {
    Sum offset;
    mlir::Type owner;
    mlir::StringAttr field;
    mlir::Type type;
    bool operator==(const Step &) const = default;
  };
  bool operator==(const Address &) const = default;

  const Root *root = nullptr;
  std::vector<Step> steps = {};
  Sum offset = 0;
};

/// An object, or where a pointer of unknown value points.
struct Root {
  enum Kind { variable, allocation, pointee } kind;
  Objects objects;
  Time since = 0;
  llvm::StringRef name;
  /// Of a variable: its definition, and the call that it lives in, if any.
  mlir::Operation *definition = nullptr;
  const Frame *frame = nullptr;
  bool isPrivate = false;
  /// It is what the traced function was given for this parameter; -1 is `this`.
  std::optional<int> parameter = {};
  bool isRestrict = false;
  /// Of memory that a vector or a pointer owns: that owner, and when it was last seen to.
  Address container = {};
  mutable Time lastSeen = 0;
};

/// A branch, a loop's body, or what follows a jump that may have been taken.
struct Scope {
  bool contains(const Scope *other) const;

  const Scope *parent = nullptr;
  Time since = 0;
  bool repeats = false;
  /// It ends the process.
  bool isFatal = false;
  /// Branches of one choice have the same number, and exclude each other.
  unsigned choice = 0;
  /// Its condition is one comparison, and so says no more than its facts.
  bool isPlainTest = false;
  Facts facts = {};
  std::vector<Sum> nonZero = {};
};

struct Section {
  Address address;
  /// Without one, any byte of the object may be meant.
  std::optional<Sum> bytes = {};
};

/// A number or a pointer.
struct Known {
  std::optional<Sum> number = {};
  Address address = {};
};

struct Event {
  enum Kind {
    read,
    write,
    /// All of a footprint, or only traits.
    broad,
    /// A call of the API. The accesses through its arguments follow it.
    call,
  } kind;
  mlir::Operation *op;
  const Frame *frame;
  const Scope *scope;
  unsigned traits = 0;
  Section section = {};
  const Footprint *footprint = nullptr;
  /// Of an access by a call of the API: that call's event, and the role of the argument.
  const Event *owner = nullptr;
  api::Role role = api::Role::In;
  /// Of a call.
  std::vector<Known> arguments = {};
  /// Of a call: an error in its result would end the program.
  bool isChecked = false;
  /// Of a write: the root of the pointer that it stores.
  const Root *stored = nullptr;
  /// Of a jump: the loop, switch or function that it stays in, if any.
  mlir::Operation *within = nullptr;
  size_t index = 0;
};

/// The events [begin, end).
struct Extent {
  bool contains(const Event &event) const { return event.index >= begin && event.index < end; }

  size_t begin = 0, end = 0;
  Time since = 0;
};

/// One call of a function, followed into its body.
struct Frame : Extent {
  mlir::Operation *function = nullptr, *call = nullptr;
  const Frame *caller = nullptr;
  const Scope *scope = nullptr;
};

struct Statement : Extent {
  hpc::StatementOp anchor;
  const Frame *frame = nullptr;
  const Scope *scope = nullptr;
  /// Its own ops, in its block.
  llvm::iterator_range<mlir::Block::iterator> ops() const;
};

enum class Overlap {
  none,
  /// They are sections of one array, whose bounds do not settle it.
  undecided,
  /// They may be one object.
  aliased,
  certain,
};

/// All that one function may do, in order, with addresses in terms of what it was given. Calls are
/// followed as far as a budget allows, and a loop stands once for all its rounds.
class Trace {
public:
  Trace(Program &program, mlir::Operation *function);
  Trace(const Trace &) = delete;

  /// Those directly in `block`, as `frame` ran it.
  std::vector<const Statement *> statementsOf(const Frame &frame, mlir::Block *block) const;

  /// Whether two events may touch the same byte. They may be in different rounds of any loop that
  /// began at or after `since`.
  Overlap overlap(const Event &first, const Event &second, Time since) const;
  Overlap overlap(const Section &first, const Scope *firstScope, const Section &second,
                  const Scope *secondScope, Time since) const;
  /// Whether one writes what the other touches, and both may happen.
  Overlap conflict(const Event &first, const Event &second, Time since) const;
  /// The outermost loop around both that began at or after `since`.
  const Scope *sharedLoop(const Scope *first, const Scope *second, Time since) const;
  bool excludeEachOther(const Scope *first, const Scope *second, Time since) const;
  Facts factsAt(const Scope *scope) const;
  Time ageOf(const Sum &sum) const;
  Time ageOf(const Address &address) const;

  Program &program;
  std::deque<Event> events;
  /// The first is the traced function's.
  std::deque<Frame> frames;
  std::deque<Statement> statements;

private:
  friend class Tracer;
  friend class Memory;

  Overlap overlapOfRoots(const Root &first, const Root &second, const Scope *firstScope,
                         const Scope *secondScope, Time since) const;

  std::deque<Root> roots;
  std::deque<Scope> scopes;
  /// When each unknown got its value.
  std::vector<Time> births;
  /// True everywhere.
  Facts givens;
};

} // namespace hpcm::dataflow

#endif
