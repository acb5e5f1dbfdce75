// A message that is copied to the host only to be sent, or received only to be copied to the
// device, takes the device's memory instead. The copies stay in the text, for an MPI that cannot
// read it.
#include "Flight.h"

#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Transforms/Passes.h"

using namespace mlir;

namespace hpcm {
namespace transforms {
namespace {

using api::Role;

/// No loop began so late, so two events are taken in the same round of each.
constexpr Time never = std::numeric_limits<Time>::max();

/// A copy, and the message that it serves.
struct Pair {
  Operation *copy, *message;
  bool isOutgoing;
  /// The argument of the message that is the host buffer.
  Value buffer;
  Objects host;
  Edits edits = {};
  Refusal refusal = {};
  /// While its function is traced: the access to the device, and the events that it is spread over.
  const Event *device = nullptr;
  size_t first = 0, last = 0;
};

StringRef opOf(const Event &event) {
  return event.kind == Event::call ? hpc::apiFunctionOf(event.op)->op : "";
}

StringRef directionOf(const Event &event) {
  const api::Name *kind =
      opOf(event) == "device.memcpy" ? apiConstantOf(event.op->getOperand(3)) : nullptr;
  return kind ? kind->legacy : "";
}

const Event *accessOf(const Trace &trace, const Event &call, Role role) {
  for (size_t index = call.index + 1;
       index < trace.events.size() && trace.events[index].owner == &call; ++index)
    if (trace.events[index].role == role)
      return &trace.events[index];
  return nullptr;
}

const Known &argumentOf(const Event &call, Role role) {
  const ArrayRef<Role> roles = hpc::apiFunctionOf(call.op)->roles;
  return call.arguments[llvm::find(roles, role) - roles.begin()];
}

/// Finds the pairs of one function, whose copies are in its own text.
class PairFinder {
public:
  PairFinder(Program &program, const MessageOrder &order, Operation *function)
      : order(order), trace(program, function) {}

  std::vector<Pair> run() {
    std::vector<Pair> pairs;
    for (const Event &copy : trace.events) {
      const bool isOutgoing = directionOf(copy) == "cudaMemcpyDeviceToHost";
      if (copy.frame->caller || (!isOutgoing && directionOf(copy) != "cudaMemcpyHostToDevice"))
        continue;
      const Event *host = accessOf(trace, copy, isOutgoing ? Role::Write : Role::Read);
      const Event *buffer = host && accessOf(trace, copy, isOutgoing ? Role::Read : Role::Write)
                                ? findMessage(*host, isOutgoing)
                                : nullptr;
      if (!buffer)
        continue;
      Pair &pair =
          pairs.emplace_back(Pair{copy.op, buffer->op, isOutgoing,
                                  argumentWith(buffer->op, isOutgoing ? Role::Read : Role::Write),
                                  host->section.address.root->objects});
      pair.refusal = check(pair, copy, *host, *buffer);
    }
    // Each now uses the device's memory for as long as its message flies.
    for (Pair &pair : pairs)
      for (const Pair &other : pairs)
        if (!pair.refusal && !other.refusal && !pair.isOutgoing && pair.message != other.message &&
            pair.first < other.last && other.first < pair.last)
          if (const Overlap overlap = trace.conflict(*other.device, *pair.device, never);
              overlap != Overlap::none)
            pair.refusal = describeConflict(*other.device, *pair.device, overlap);
    return pairs;
  }

private:
  /// The nearest message from or into the host buffer: after an outgoing copy, before another.
  const Event *findMessage(const Event &host, bool isOutgoing) const {
    for (size_t index = host.index; isOutgoing ? ++index < trace.events.size() : index-- > 0;) {
      const Event &event = trace.events[index];
      if (event.owner && event.role == (isOutgoing ? Role::Read : Role::Write) &&
          event.section.address == host.section.address &&
          llvm::is_contained({"send", "isend", "ssend", "issend", "recv", "irecv", "sendrecv"},
                             opOf(*event.owner)))
        return &event;
    }
    return nullptr;
  }

  /// The last event of the transfer that `buffer` starts, if it surely ends in this function.
  const Event *endOf(const Event &buffer) const {
    if (!argumentWith(buffer.op, Role::NewRequest))
      return &buffer;
    const Event *request = accessOf(trace, *buffer.owner, Role::NewRequest);
    for (size_t index = buffer.index + 1; request && index < trace.events.size(); ++index) {
      const Event &event = trace.events[index];
      if (!event.owner || (event.role != Role::Request && event.role != Role::Requests) ||
          !event.scope->contains(buffer.scope))
        continue;
      const Address &given = event.section.address, &made = request->section.address;
      const std::optional<Sum> &count = event.owner->arguments.front().number;
      const Facts facts = trace.factsAt(request->scope);
      const bool covers =
          opOf(*event.owner) == "wait"
              ? given == made
              : opOf(*event.owner) == "waitall" && given.root == made.root &&
                    given.steps == made.steps && count && facts.prove(made.offset - given.offset) &&
                    facts.prove(given.offset + (*count - 1) * *request->section.bytes -
                                made.offset);
      if (covers)
        return &event;
    }
    return nullptr;
  }

  /// Whether `scope` adds to `outer` only that the message's peer is a real rank.
  bool onlyTestsPeer(const Scope *scope, const Scope *outer, const Sum &peer) const {
    return scope->parent == outer && scope->choice && scope->isPlainTest &&
           excludesNull(*scope, peer);
  }

  static bool excludesNull(const Scope &scope, const Sum &peer) {
    const Sum null = *api::findLegacy("MPI_PROC_NULL")->value;
    return llvm::is_contained(scope.nonZero, peer - null) ||
           llvm::is_contained(scope.nonZero, null - peer) ||
           llvm::is_contained(scope.facts.sums, peer);
  }

  Refusal check(Pair &pair, const Event &copy, const Event &host, const Event &buffer) const {
    const Event &message = *buffer.owner,
                &device = *accessOf(trace, copy, pair.isOutgoing ? Role::Read : Role::Write);
    const std::string there = lineOf(message.op);
    if (message.frame->caller)
      return "its message is in another function, at " + there + "; put the copies there too";
    const Event *end = endOf(buffer);
    if (!end || (!pair.isOutgoing && end->index > copy.index))
      return "the message at " + there + " is not surely waited for in this function";
    if (!host.section.bytes || !buffer.section.bytes ||
        (*host.section.bytes != *buffer.section.bytes &&
         !(pair.isOutgoing &&
           trace.factsAt(message.scope).prove(*host.section.bytes - *buffer.section.bytes))))
      return "the message at " + there +
             " may differ in length from the copy; write both with one count, and a predefined "
             "datatype";

    const Sum peer =
        argumentOf(message, pair.isOutgoing ? Role::Destination : Role::Source).number.value_or(0);
    const bool isGuarded = onlyTestsPeer(copy.scope, message.scope, peer);
    const bool areTwins = copy.scope->parent == message.scope->parent &&
                          onlyTestsPeer(copy.scope, copy.scope->parent, peer) &&
                          onlyTestsPeer(message.scope, copy.scope->parent, peer);
    const bool sendsLess = pair.isOutgoing && copy.scope->contains(message.scope) &&
                           !trace.sharedLoop(message.scope, message.scope, copy.scope->since + 1);
    if (copy.scope != message.scope && !isGuarded && !areTwins && !sendsLess)
      return "the copy and the message at " + there + " are under different conditions";
    if (!pair.isOutgoing)
      if (Refusal refusal = checkArrives(copy, buffer, peer))
        return refusal;

    const Event &first = pair.isOutgoing ? copy : message, &last = pair.isOutgoing ? *end : copy;
    std::tie(pair.device, pair.first, pair.last) = std::tuple(&device, first.index, last.index);
    if (Refusal refusal = checkBetween(first, last, copy, message, *end, host, device))
      return refusal;
    return writeEdits(pair, copy, message);
  }

  /// The copy also moves what a receive leaves of the buffer, which must not be an earlier message.
  Refusal checkArrives(const Event &copy, const Event &buffer, const Sum &source) const {
    bool isReal = !order.hasNullRanks || source.constant().value_or(-1) >= 0;
    for (const Scope *scope = copy.scope; scope; scope = scope->parent)
      isReal |= excludesNull(*scope, source);
    if (!isReal)
      return "the source at " + lineOf(buffer.op) +
             " may be MPI_PROC_NULL, and the copy then moves what the host buffer held; copy only "
             "if it is not";
    for (Operation *send : order.sendersTo(buffer.op)) {
      // A send elsewhere is meant for another receive, unless its tag says otherwise.
      const bool isElsewhere = definitionAround(send) != copy.frame->function;
      for (const Event &event : trace.events)
        if (event.op == send && event.role == Role::Read &&
            event.section.bytes != buffer.section.bytes &&
            !llvm::any_of(trace.events, [&](const Event &other) {
              return other.role == Role::Write && other.owner &&
                     argumentWith(other.op, Role::Source) &&
                     other.section.bytes == event.section.bytes &&
                     other.section.address.root != buffer.section.address.root;
            }))
          return "the message from " + lineOf(send) + " may be shorter than the copy";
      if (isElsewhere && order.haveOneTag(send, buffer.op) && !sendsConstant(send, buffer))
        return "the message from " + lineOf(send) +
               " may be shorter than the copy; give it a tag of its own";
    }
    return std::nullopt;
  }

  bool sendsConstant(Operation *send, const Event &buffer) const {
    const Trace other(trace.program, definitionAround(send));
    return buffer.section.bytes->constant() && llvm::all_of(other.events, [&](const Event &event) {
             return event.op != send || event.role != Role::Read ||
                    event.section.bytes == buffer.section.bytes;
           });
  }

  Refusal checkBetween(const Event &first, const Event &last, const Event &copy,
                       const Event &message, const Event &end, const Event &host,
                       const Event &device) const {

    for (size_t index = first.index; index < last.index; ++index) {
      const Event &event = trace.events[index];
      const Event *call = event.owner ? event.owner : &event;
      if (call == &copy || call == &message ||
          (call == end.owner && isBuffer(event.role) &&
           event.section.address == host.section.address))
        continue;
      // The message would have to wait for that work, which the copy has spared it.
      const unsigned traits =
          opOf(event) == "device.memcpy" || opOf(event) == "device.get_last_error" ? 0
                                                                                   : event.traits;
      if (traits & (isUnknown | usesDevice | joinsThreads))
        return describeTraits(event, isUnknown | usesDevice | joinsThreads);
      if ((traits & jumps) && !event.frame->caller &&
          (!event.within || event.within->isAncestor(first.op)))
        return describeTraits(event, jumps);
      if (const Overlap overlap = trace.conflict(host, event, never);
          overlap != Overlap::none && event.kind != Event::read)
        return describeConflict(host, event, overlap);
      Overlap overlap = trace.conflict(device, event, never);
      // The runtime compares the two buffers of one MPI_Sendrecv.
      if (overlap == Overlap::undecided && event.owner && opOf(*call) == "device.memcpy" &&
          opOf(message) == "sendrecv" && isPartner(*call, message))
        overlap = Overlap::none;
      if (overlap != Overlap::none)
        return describeConflict(device, event, overlap);
    }
    return std::nullopt;
  }

  bool isPartner(const Event &copy, const Event &message) const {
    const bool isOutgoing = directionOf(copy) == "cudaMemcpyDeviceToHost";
    const Event *host = accessOf(trace, copy, isOutgoing ? Role::Write : Role::Read);
    const Event *buffer = host ? findMessage(*host, isOutgoing) : nullptr;
    return buffer && buffer->owner == &message;
  }

  /// The text of the device's address is repeated in the message, where it must mean the same.
  Refusal writeEdits(Pair &pair, const Event &copy, const Event &message) const {
    const Value address = copy.op->getOperand(pair.isOutgoing ? 1 : 0);
    const hpc::SpanAttr deviceText = plainSpanOf(address.getDefiningOp()),
                        bufferText = plainSpanOf(pair.buffer.getDefiningOp());
    if (!deviceText || !bufferText || !hpc::markOf(copy.op, 0) ||
        hpc::markOf(copy.op, 0).getInMacroBody() || deviceText.getFile() != bufferText.getFile())
      return "a macro's body spells the copy, or the buffer at " + lineOf(message.op);
    llvm::DenseSet<Operation *> ops;
    addOpsOf(address, ops);
    Events reads, between;
    for (const Event &event : trace.events) {
      if (ops.contains(causeIn(*copy.frame, event))) {
        if (event.kind != Event::read && !event.frame->caller)
          return "working out the device's address has effects; put it in a variable first";
        reads.push_back(&event);
      } else if (event.index > std::min(copy.index, message.index) &&
                 event.index < std::max(copy.index, message.index)) {
        between.push_back(&event);
      }
    }
    if (traitsOf(reads) & ~jumps)
      return "working out the device's address has effects; put it in a variable first";
    // An index may be valid only under the copy's own condition.
    const bool isIndexed = llvm::any_of(
        reads, [](const Event *each) { return !each->section.address.offset.constant(); });
    if (!isInSight(ops, copy, message) || (isIndexed && !copy.scope->contains(message.scope)))
      return "the device's address cannot be written at " + lineOf(message.op) +
             "; declare what it names further up";
    if (Refusal refusal = findDependence(trace, reads, between, never))
      return refusal;
    pair.edits = {
        suffix(copy.op, "_unstaged"),
        wrapArgument(bufferText,
                     pair.isOutgoing ? "HPCM_UNSTAGED_SEND($0, $1)" : "HPCM_UNSTAGED_RECV($0, $1)",
                     deviceText)};
    return std::nullopt;
  }

  /// Whether no variable or `#if` that one of the two calls lies under is missing at the other.
  bool isInSight(const llvm::DenseSet<Operation *> &ops, const Event &copy,
                 const Event &message) const {
    const size_t from = std::min(copy.index, message.index),
                 to = std::max(copy.index, message.index);
    for (const Statement &statement : trace.statements)
      if (!statement.frame->caller && statement.begin > from && statement.begin <= to &&
          statement.anchor->hasAttr(hpc::afterDirectiveAttribute))
        return false;
    llvm::StringSet<> names;
    bool namesConstant = false;
    for (Operation *op : ops) {
      namesConstant |= isa<hpc::ConstantOp>(op);
      for (Value operand : op->getOperands())
        if (isa_and_nonnull<hpc::VarOp, hpc::BindOp>(operand.getDefiningOp()))
          names.insert(operand.getDefiningOp()->getAttrOfType<StringAttr>("source_name"));
      if (auto symbol = dyn_cast<hpc::SymbolOp>(op))
        names.insert(
            hpc::sourceNameOf(trace.program.linkage.declarationOf(op, symbol.getSymbolAttr())));
    }
    auto isVisibleAt = [](Operation *declaration, Operation *use) {
      Operation *ancestor = declaration->getBlock()->findAncestorOpInBlock(*use);
      return ancestor && declaration->isBeforeInBlock(ancestor);
    };
    return !copy.frame->function
                ->walk([&](Operation *op) {
                  if (!isa<hpc::VarOp, hpc::BindOp>(op) ||
                      isVisibleAt(op, copy.op) == isVisibleAt(op, message.op))
                    return WalkResult::advance();
                  // A constant has no op that names its variable.
                  const bool matters =
                      names.contains(op->getAttrOfType<StringAttr>("source_name")) ||
                      (namesConstant && op->hasAttr(hpc::fixedAttribute));
                  return matters ? WalkResult::interrupt() : WalkResult::advance();
                })
                .wasInterrupted();
  }

  const MessageOrder &order;
  const Trace trace;
};

/// Refuses the pairs whose host buffer anything reads but the pairs that are left.
void refuseOtherReaders(Program &program, std::vector<Pair> &pairs) {
  std::vector<std::pair<Operation *, Objects>> readers;
  Objects hosts;
  for (const Pair &pair : pairs)
    hosts |= pair.host;
  for (Operation *function : program.linkage.functions)
    function->walk([&](Operation *op) {
      if (Objects reads = program.directFootprintOf(op).reads;
          program.pointsTo.mayOverlap(reads, hosts))
        readers.emplace_back(op, std::move(reads));
    });
  // A pair reads its buffer only after it has filled it.
  auto isFed = [&](Operation *reader) {
    auto feeds = [&](Operation *op) {
      return llvm::any_of(pairs, [&](const Pair &pair) {
        return !pair.refusal && op == (pair.isOutgoing ? pair.message : pair.copy);
      });
    };
    const bool waits = hpc::apiFunctionOf(reader) && !argumentWith(reader, Role::Read) &&
                       !program.startersOf(reader).empty();
    return waits || feeds(reader);
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (Pair &pair : pairs) {
      if (pair.refusal)
        continue;
      if (program.pointsTo.mayBeForeign(pair.host))
        pair.refusal = "code that is out of sight may read the host buffer; give the message a "
                       "local buffer of its own";
      for (const auto &[reader, reads] : readers)
        if (!pair.refusal && reads.intersects(pair.host) && !isFed(reader))
          pair.refusal = lineOf(reader) +
                         " may read the host buffer too; give the message a buffer of its own";
      changed |= pair.refusal.has_value();
    }
    // The ops of one spelling must agree, and one buffer of a message has one copy.
    for (Pair &pair : pairs) {
      for (const Pair &other : pairs) {
        const bool sameCopy = hpc::markOf(other.copy, 0) == hpc::markOf(pair.copy, 0);
        const bool differs =
            sameCopy ? other.refusal || other.edits != pair.edits : other.buffer == pair.buffer;
        if (!pair.refusal && differs) {
          pair.refusal = "the copy or its message has another use, at " + lineOf(other.copy) +
                         ", that must stay staged";
          changed = true;
        }
      }
    }
  }
}

void unstage(ModuleOp module, Program &program) {
  const MessageOrder order(program);
  std::vector<Pair> pairs;
  for (const auto &group : functionsWith(program, copiesForDevice)) {
    std::vector<size_t> counts;
    const size_t known = pairs.size();
    for (Operation *function : group) {
      std::vector<Pair> found;
      if (program.footprintOf(function).traits & communicates)
        found = PairFinder(program, order, function).run();
      counts.push_back(found.size());
      llvm::append_range(pairs, found);
    }
    for (Pair &pair : llvm::drop_begin(pairs, known))
      if (!llvm::all_equal(counts))
        pair.refusal =
            "this text is compiled several times, and stages a message in only some of them";
  }
  refuseOtherReaders(program, pairs);
  llvm::DenseSet<Operation *> reported;
  for (const Pair &pair : pairs) {
    const Place place =
        hpc::placeOf((pair.isOutgoing || pair.refusal ? pair.copy : pair.message)->getLoc());
    if (pair.refusal) {
      give(module, {report(false, "unstage", place, "the message stays staged: " + *pair.refusal)});
      continue;
    }
    give(module, pair.edits);
    llvm::SetVector<Operation *> callees;
    program.addReachable(definitionAround(pair.copy), callees);
    rely(module, definitionAround(pair.copy), callees.getArrayRef());
    // A copy to the host comes before its message, and so has the remark of a whole exchange.
    if (!reported.insert(pair.message).second)
      continue;
    give(module, {report(true, "unstage", place,
                         "the message at " + lineOf(pair.message) +
                             " takes the device's memory, with no copy through the host")});
    Operation *first = pair.isOutgoing ? pair.copy : pair.message;
    if (std::optional<Advice> comment =
            commentAbove(first, "/* unstage: the message takes device memory where it can, and the "
                                "_unstaged copies are then skipped. */"))
      if (reported.insert(definitionAround(first)).second)
        give(module, {*comment});
  }
}

struct Unstage : Optimization<Unstage> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Unstage)

  StringRef getArgument() const override { return "hpc-unstage"; }
  StringRef getDescription() const override {
    return "Exchange device buffers without copies through the host";
  }

  static void optimize(ModuleOp module, Program &program) { unstage(module, program); }
};

} // namespace
} // namespace transforms

std::unique_ptr<Pass> createUnstagePass() { return std::make_unique<transforms::Unstage>(); }

} // namespace hpcm
