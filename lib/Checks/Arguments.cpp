// Arguments that no MPI may be given: invalid-rank, invalid-tag, invalid-count, invalid-argument.
#include "Watchers.h"

namespace hpcm::simulation {
namespace {

using api::Role;
using llvm::formatv;
using llvm::is_contained;

/// Whether the standard defines this predefined reduction for the type.
bool isDefinedFor(llvm::StringRef reduction, Datatype::Kind kind) {
  using enum Datatype::Kind;
  reduction.consume_front("MPI_");
  if (is_contained({"MINLOC", "MAXLOC"}, reduction))
    return kind == Pair;
  if (is_contained({"BAND", "BOR", "BXOR"}, reduction))
    return is_contained({Bytes, Character, Signed, Unsigned}, kind);
  if (is_contained({"LAND", "LOR", "LXOR"}, reduction))
    return !is_contained({Floating, Complex, Pair}, kind);
  if (is_contained({"MIN", "MAX"}, reduction))
    return !is_contained({Boolean, Complex, Pair}, kind);
  return !is_contained({"SUM", "PROD"}, reduction) || !is_contained({Boolean, Pair}, kind);
}

class Arguments : public Watcher {
public:
  using Watcher::Watcher;

  void onCall(const Call &call) override {
    if (!call.function->isMessaging)
      return;
    if (call.function->op.contains("set_errhandler") || call.function->op == "errhandler_set")
      handlesErrors |= !call.arguments[1].isNamed("MPI_ERRORS_ARE_FATAL");
    // Such a program may be trying what it knows to be wrong.
    if (handlesErrors)
      return;
    for (auto [role, argument] : llvm::zip(call.function->roles, call.arguments))
      if (argument.isInteger())
        checkArgument(call, role, argument);
    for (const Buffer &buffer : call.buffers)
      if (buffer.isUsed == Truth::Yes)
        checkBuffer(call, buffer);
    checkReduction(call);
    checkParts(call);
  }

private:
  void report(const Call &call, llvm::StringRef id, std::initializer_list<Value> values,
              const llvm::Twine &message, bool isAboutSize = false) {
    rank.report({id,
                 call.site,
                 (call.function->legacy + " " + message).str(),
                 {},
                 rank.trust(values),
                 isAboutSize});
  }

  void checkRank(const Call &call, Role role, const Value &peer) {
    const llvm::StringRef what = role == Role::Source ? "source"
                                 : role == Role::Root ? "root"
                                                      : "destination";
    // Only our own values are compared, which no program writes out. A template's argument has lost
    // its name.
    auto is = [&](llvm::StringRef name) {
      return peer.name ? peer.isNamed(name) : peer.number == constant(name, 0).number;
    };
    const bool isAllowed = is("MPI_PROC_NULL") || (role == Role::Root && is("MPI_ROOT")) ||
                           (role == Role::Source && is("MPI_ANY_SOURCE"));
    if (peer.number < 0 && !isAllowed && peer.name)
      report(call, "invalid-rank", {peer}, "is given " + peer.name->legacy + " as its " + what);
    else if (peer.number < 0 && !isAllowed)
      report(call, "invalid-rank", {peer},
             formatv("is given the {0} {1}, which each MPI reads in its own way; write {2}", what,
                     peer.number,
                     role == Role::Root     ? "a rank of the communicator"
                     : role == Role::Source ? "MPI_ANY_SOURCE or MPI_PROC_NULL"
                                            : "MPI_PROC_NULL for no rank"));
    // Any other rank may be there in a larger job.
    else if (call.communicator && peer.number == call.communicator->size())
      report(call, "invalid-rank", {peer},
             "is given a " + what + " that is one past the last rank of its communicator",
             /*isAboutSize=*/true);
  }

  void checkArgument(const Call &call, Role role, const Value &argument) {
    if (is_contained({Role::Source, Role::Destination, Role::Root}, role))
      return checkRank(call, role, argument);
    if (role == Role::Tag) {
      const bool receives =
          call.function->roles[&argument - call.arguments.data() - 1] == Role::Source;
      if (argument.isNamed("MPI_TAG_UB"))
        report(call, "invalid-tag", {argument},
               "is given MPI_TAG_UB in its tag, which is the key of an attribute and not the "
               "largest tag");
      else if (argument.number < 0 && !(receives && argument.isNamed("MPI_ANY_TAG")))
        report(call, "invalid-tag", {argument},
               argument.name ? formatv("cannot send with the tag {0}", argument.name->legacy).str()
                             : formatv("is given the negative tag {0}{1}", argument.number,
                                       receives ? "; write MPI_ANY_TAG for any" : "")
                                   .str());
    }
    if (argument.number != 0)
      return;
    // A program may well ask about a null communicator, or abort on one.
    if (role == Role::Comm && (call.function->isCollective || call.find(Role::Tag)))
      report(call, "invalid-argument", {argument}, "is given a null communicator");
    if (role == Role::Op)
      report(call, "invalid-argument", {argument}, "is given a null operation");
    if (role == Role::NewRequest || role == Role::Request)
      report(call, "invalid-argument", {argument}, "is given a null pointer for its request");
    if (role == Role::Out &&
        is_contained({"test", "testall", "iprobe", "comm_rank", "comm_size"}, call.function->op))
      report(call, "invalid-argument", {argument}, "is given a null pointer for its result");
    // In MPICH the two differ.
    if (role == Role::Status && !argument.name &&
        !is_contained(call.function->roles, Role::Requests))
      report(call, "invalid-argument", {argument},
             "is given a null pointer for its status; write MPI_STATUS_IGNORE");
  }

  void checkBuffer(const Call &call, const Buffer &buffer) {
    if (buffer.count.isInteger() && buffer.count.number < 0)
      return report(call, "invalid-count", {buffer.count},
                    formatv("is given the negative count {0}", buffer.count.number));
    if (buffer.count.is(0) || (buffer.peer && buffer.peer->isNamed("MPI_PROC_NULL")))
      return;
    if (buffer.datatypeHandle.is(0) && buffer.count.isInteger())
      report(call, "invalid-argument", {buffer.datatypeHandle}, "is given a null datatype");
    if (buffer.address.is(0) && buffer.datatype && buffer.count.isInteger() &&
        (!buffer.peer || buffer.peer->isInteger()))
      report(call, "invalid-argument", {buffer.address, buffer.count},
             "is given a null buffer, and a count that is not 0");
  }

  void checkReduction(const Call &call) {
    const Value *reduction = call.find(Role::Op);
    if (!reduction || !reduction->name || !call.function->isCollective || call.buffers.empty())
      return;
    const Buffer &buffer = call.buffers.back();
    if (reduction->isNamed("MPI_REPLACE") || reduction->isNamed("MPI_NO_OP"))
      report(call, "invalid-argument", {*reduction},
             "is given " + reduction->name->legacy + ", which is only for one-sided calls");
    else if (buffer.datatypeHandle.name && buffer.datatype &&
             !isDefinedFor(reduction->name->legacy, buffer.datatype->kind))
      report(call, "invalid-argument", {*reduction, buffer.datatypeHandle},
             "is given " + reduction->name->legacy + ", which is not defined for " +
                 buffer.datatype->basic->legacy);
  }

  /// What a rank sends to itself in a collective is what it receives from itself.
  void checkParts(const Call &call) {
    if (!call.function->isCollective || !call.communicator || call.buffers.size() != 2 ||
        call.find(Role::Counts))
      return;
    const Buffer &sent = call.buffers[0], &received = call.buffers[1];
    if (sent.isUsed == Truth::Yes && received.isUsed == Truth::Yes &&
        differ(sent.signature(), received.signature()))
      report(call, "collective-mismatch",
             {sent.count, sent.datatypeHandle, received.count, received.datatypeHandle},
             "sends " + describe(sent.signature()) + " for each rank, but receives " +
                 describe(received.signature()));
  }

  bool handlesErrors = false;
};

} // namespace

std::unique_ptr<Watcher> watchArguments(Rank &rank) { return std::make_unique<Arguments>(rank); }

} // namespace hpcm::simulation
