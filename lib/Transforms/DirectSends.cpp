// A message that is copied to the host only to be sent takes the copy's source instead, if nothing
// changes that meanwhile.
#include "Flight.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

using api::Role;

/// No loop began so late, so two events are taken in the same round of each.
constexpr Time never = std::numeric_limits<Time>::max();

struct Pair : DirectSend {
  bool isSafe = false;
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

/// Finds the pairs in the text of one function.
class PairFinder {
public:
  PairFinder(Program &program, Operation *function) : trace(program, function) {}

  std::vector<Pair> run() {
    std::vector<Pair> pairs;
    for (const Event &copy : trace.events) {
      if (copy.frame->caller || directionOf(copy) != "cudaMemcpyDeviceToHost")
        continue;
      const Event *host = accessOf(trace, copy, Role::Write),
                  *device = accessOf(trace, copy, Role::Read);
      const Event *buffer = host && device ? findMessage(*host) : nullptr;
      if (!buffer)
        continue;
      Pair pair{{copy.op,
                 buffer->op,
                 host->section.address.root->objects,
                 device->section.address.root->objects,
                 {}}};
      if (check(*host, *device, *buffer))
        pair.edits = editsFor(copy, *buffer->owner);
      pair.isSafe = !pair.edits.empty();
      pairs.push_back(std::move(pair));
    }
    return pairs;
  }

private:
  /// The next send from the host buffer.
  const Event *findMessage(const Event &host) const {
    for (const Event &event : llvm::drop_begin(trace.events, host.index + 1))
      if (event.owner && event.role == Role::Read &&
          event.section.address == host.section.address &&
          llvm::is_contained({"send", "isend", "ssend", "issend", "sendrecv"}, opOf(*event.owner)))
        return &event;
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

  /// Whether all that `scope` tests is that the message's peer is a real rank.
  static bool onlyTestsPeer(const Scope &scope, const Sum &peer) {
    const Sum null = *api::findLegacy("MPI_PROC_NULL")->value;
    return scope.choice && scope.isPlainTest &&
           (llvm::is_contained(scope.nonZero, peer - null) ||
            llvm::is_contained(scope.nonZero, null - peer) ||
            llvm::is_contained(scope.facts.sums, peer));
  }

  /// Whether each message that goes anywhere has a copy of its own before it.
  bool followsCopy(const Event &message, const Event &copy) const {
    const Sum peer = argumentOf(message, Role::Destination).number.value_or(0);
    if (copy.scope->contains(message.scope))
      return copy.scope == message.scope ||
             !trace.sharedLoop(message.scope, message.scope, copy.scope->since + 1);
    return onlyTestsPeer(*copy.scope, peer) &&
           (copy.scope->parent == message.scope ||
            (copy.scope->parent == message.scope->parent && onlyTestsPeer(*message.scope, peer)));
  }

  bool check(const Event &host, const Event &device, const Event &buffer) const {
    const Event &copy = *host.owner, &message = *buffer.owner;
    const Event *end = message.frame->caller ? nullptr : endOf(buffer);
    if (!end || !host.section.bytes || !buffer.section.bytes ||
        (*host.section.bytes != *buffer.section.bytes &&
         !trace.factsAt(message.scope).prove(*host.section.bytes - *buffer.section.bytes)) ||
        !followsCopy(message, copy))
      return false;
    return llvm::all_of(eventsOf(trace, {copy.index, end->index}), [&](const Event *event) {
      const Event *call = event->owner ? event->owner : event;
      if (call == &copy || call == &message ||
          (call == end->owner && isBuffer(event->role) &&
           event->section.address == host.section.address))
        return true;
      return !isObstacle(*event, copy) &&
             (event->kind == Event::read || trace.conflict(host, *event, never) == Overlap::none) &&
             trace.conflict(device, *event, never) == Overlap::none;
    });
  }

  /// The message would have to wait for work on the device, which the copy has spared it.
  static bool isObstacle(const Event &event, const Event &copy) {
    if (opOf(event) == "device.memcpy" || opOf(event) == "device.get_last_error")
      return false;
    return (event.traits & (isUnknown | usesDevice | joinsThreads)) ||
           ((event.traits & jumps) && !event.frame->caller &&
            (!event.within || event.within->isAncestor(copy.op)));
  }

  /// The text of the device's address is repeated in the message, where it must mean the same.
  /// There are no edits if it cannot be.
  Edits editsFor(const Event &copy, const Event &message) const {
    const Value address = copy.op->getOperand(1);
    const hpc::SpanAttr deviceText = replaceableSpanOf(copy.op->getOpOperand(1)),
                        hostText = replaceableSpanOf(copy.op->getOpOperand(0)),
                        bufferText = replaceableSpanOf(message.op->getOpOperand(0));
    if (!deviceText || !hostText || !bufferText || !hpc::markOf(copy.op, 0) ||
        hpc::markOf(copy.op, 0).getInMacroBody() || deviceText.getFile() != bufferText.getFile())
      return {};
    llvm::DenseSet<Operation *> ops;
    addOpsOf(address, ops);
    Events reads, between;
    for (const Event &event : trace.events) {
      if (ops.contains(causeIn(*copy.frame, event))) {
        if (event.kind != Event::read && !event.frame->caller)
          return {};
        reads.push_back(&event);
      } else if (event.index > copy.index && event.index < message.index) {
        between.push_back(&event);
      }
    }
    // An index may be valid only under the copy's own condition.
    const bool isIndexed = llvm::any_of(
        reads, [](const Event *each) { return !each->section.address.offset.constant(); });
    if ((traitsOf(reads) & ~jumps) || !isInSight(ops, copy, message) ||
        (isIndexed && !copy.scope->contains(message.scope)) ||
        findDependence(trace, reads, between, never))
      return {};
    const StringRef text = "HPCM_UNSTAGED_SOURCE($0, $1)";
    return {suffix(copy.op, "_unstaged"), wrapArgument(hostText, text, deviceText),
            wrapArgument(bufferText, text, deviceText)};
  }

  /// Whether no variable or `#if` that one of the two calls lies under is missing at the other.
  bool isInSight(const llvm::DenseSet<Operation *> &ops, const Event &copy,
                 const Event &message) const {
    for (const Statement &statement : trace.statements)
      if (!statement.frame->caller && statement.begin > copy.index &&
          statement.begin <= message.index &&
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
    const bool waits = hpc::apiFunctionOf(reader) && !argumentWith(reader, Role::Read) &&
                       !program.startersOf(reader).empty();
    return waits || llvm::any_of(pairs, [&](const Pair &pair) {
             return pair.isSafe && pair.message == reader;
           });
  };
  auto staysSafe = [&](const Pair &pair) {
    // The ops of one spelling must agree, and a message has one copy.
    auto agrees = [&](const Pair &other) {
      return hpc::markOf(other.copy, 0) == hpc::markOf(pair.copy, 0)
                 ? other.isSafe && other.edits == pair.edits
                 : other.message != pair.message;
    };
    return !program.pointsTo.mayBeForeign(pair.host) && llvm::all_of(pairs, agrees) &&
           llvm::all_of(readers, [&](const auto &reader) {
             return !reader.second.intersects(pair.host) || isFed(reader.first);
           });
  };
  for (bool changed = true; std::exchange(changed, false);)
    for (Pair &pair : pairs)
      if (pair.isSafe && !staysSafe(pair)) {
        pair.isSafe = false;
        changed = true;
      }
}

} // namespace

std::vector<DirectSend> findDirectSends(Program &program) {
  std::vector<Pair> pairs;
  for (const auto &group : functionsWith(program, copiesForDevice)) {
    std::vector<size_t> counts;
    const size_t known = pairs.size();
    for (Operation *function : group) {
      std::vector<Pair> found;
      if (program.footprintOf(function).traits & communicates)
        found = PairFinder(program, function).run();
      counts.push_back(found.size());
      llvm::append_range(pairs, found);
    }
    for (Pair &pair : llvm::drop_begin(pairs, known))
      pair.isSafe &= llvm::all_equal(counts);
  }
  refuseOtherReaders(program, pairs);
  llvm::erase_if(pairs, [](const Pair &pair) { return !pair.isSafe; });
  return {pairs.begin(), pairs.end()};
}

} // namespace hpcm::transforms
