#ifndef HPCM_SIMULATION_MESSAGING_H
#define HPCM_SIMULATION_MESSAGING_H

#include "hpcm/Simulation/Memory.h"
#include "hpcm/Simulation/Trace.h"

namespace hpcm::simulation {

/// An intracommunicator whose members are known.
struct Communicator {
  Identity identity = 0;
  /// Their ranks in the job.
  std::vector<int> members;
  int rank = 0;
  /// Of a Cartesian one.
  std::vector<int64_t> dimensions = {}, periods = {};

  int64_t size() const { return std::ssize(members); }
};

/// A datatype that is made of one basic type.
struct Datatype {
  enum class Kind { Bytes, Character, Signed, Unsigned, Floating, Boolean, Complex, Pair };

  const api::Name *basic = nullptr;
  Kind kind = Kind::Bytes;
  int64_t basicBytes = 0;
  /// The basic elements that it holds, and that it spans.
  int64_t count = 1, extent = 1;
};
std::optional<Datatype> findBasicDatatype(const api::Name *constant);

/// A data argument of a call, with the arguments that describe it.
struct Buffer {
  Value address, count, datatypeHandle;
  bool isWritten = false;
  std::optional<Datatype> datatype = {};
  /// Whether the call uses it on this rank: `MPI_Gather` receives only on its root.
  Truth isUsed = Truth::Yes;
  /// It holds `count` elements for each of this many ranks, at least.
  int64_t parts = 1;
  /// The rank that a point-to-point call names.
  std::optional<Value> peer = {};

  /// From the first that the call may touch to the last.
  std::optional<int64_t> bytes() const;
  Signature signature() const;
};

/// A call of the API in one rank.
struct Call {
  /// The first argument in `role`; null if there is none.
  const Value *find(api::Role role) const;
  /// For `MPI_Igatherv`, "gatherv".
  std::string verb() const;

  const api::Name *function = nullptr;
  Site site;
  llvm::SmallVector<Value> arguments;
  llvm::SmallVector<Buffer, 2> buffers = {};
  /// Null if it is not known.
  const Communicator *communicator = nullptr;
};

/// An operation that has been started, and that nothing is known to have completed.
struct Request {
  Call call;
  /// Where its handle was stored.
  Value holder;
  const Guard *guard = nullptr;
  Time started = 0;
  /// In the trace.
  std::optional<size_t> event = {};
  /// Its handle may be somewhere else too, so any wait may be for it.
  bool isCopied = false;
  /// Under each of these, it was completed or may have been.
  llvm::SmallVector<const Guard *, 1> completions = {};
};

class Requests {
public:
  Requests(Guards &guards, Trace &trace) : guards(guards), trace(trace) {}

  /// Those that are certainly not complete here, if they were started at all.
  auto pending() const {
    return llvm::make_filter_range(open, [this](const Request &each) { return isPending(each); });
  }
  bool empty() const { return open.empty(); }

  void start(Request request);
  /// A call is given `count` handles at `holders`. Unless it `waitsForAll`, it may complete none.
  void complete(const Site &site, const Value &holders, const Value &count, bool waitsForAll,
                bool cancels);
  /// Code that is not followed may complete any.
  void completeAny(Time startedSince = 0);
  /// The program has read or moved the handles in `object`.
  void noteCopy(const Object &object, bool onlyIfExposed = false);

private:
  bool isPending(const Request &request) const;

  void dropCompleted();

  Guards &guards;
  Trace &trace;
  std::vector<Request> open;
};

} // namespace hpcm::simulation

#endif
