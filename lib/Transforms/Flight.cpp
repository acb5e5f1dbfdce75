#include "Flight.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

using api::Role;

const api::Name &functionOf(const Event &call) { return *hpc::apiFunctionOf(call.op); }

bool isDeferrable(const Event &event) {
  return event.kind == Event::call && functionOf(event).isDeferrable && hpc::markOf(event.op, 0);
}

std::optional<Sum> communicatorOf(const Event &call) {
  const ArrayRef<Role> roles = functionOf(call).roles;
  const size_t index = llvm::find(roles, Role::Comm) - roles.begin();
  return index < call.arguments.size() ? call.arguments[index].number : std::nullopt;
}

} // namespace

bool isNeverRead(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<hpc::AddressOfOp, hpc::CastOp, hpc::SubscriptOp>(user))
      return isNeverRead(user->getResult(0));
    const api::Name *function = hpc::apiFunctionOf(user);
    return function && (dataflow::traitsOf(*function) & communicates) &&
           argumentWith(user, Role::Status) == use.get();
  });
}

Events eventsOf(const Trace &trace, const Extent &extent) {
  const auto events = llvm::make_pointer_range(
      llvm::make_range(trace.events.begin() + extent.begin, trace.events.begin() + extent.end));
  return {events.begin(), events.end()};
}

unsigned traitsOf(const Events &events) {
  unsigned traits = 0;
  for (const Event *event : events)
    traits |= event->traits;
  return traits;
}

bool isWait(const Event &call) { return functionOf(call).op.starts_with("wait"); }
bool isReduction(const Event &call) {
  return functionOf(call).op == "allreduce" || functionOf(call).op == "reduce";
}

Refusal findDependence(const Trace &trace, const Events &earlier, const Events &later, Time since) {
  // Most pairs are a private variable's and another's.
  llvm::DenseMap<const Root *, Events> byRoot;
  Events writers, all;
  for (const Event *first : earlier) {
    const Root *root = first->section.address.root;
    if (root && root->isPrivate)
      byRoot[root].push_back(first);
    else if (root || first->footprint)
      (first->kind == Event::read ? all : writers).push_back(first);
  }
  llvm::append_range(all, writers);
  const bool isStateful = traitsOf(earlier) & keepsState;
  for (const Event *second : later) {
    if (isStateful && (second->traits & keepsState))
      return describeTraits(*second, keepsState);
    const Root *root = second->section.address.root;
    if (!root && !second->footprint)
      continue;
    for (const Events *firsts : {!root                         ? &earlier
                                 : second->kind == Event::read ? &writers
                                                               : &all,
                                 &std::as_const(byRoot[root])})
      for (const Event *first : *firsts)
        if (const Overlap overlap = trace.conflict(*first, *second, since);
            overlap != Overlap::none)
          return describeConflict(*first, *second, overlap);
  }
  return std::nullopt;
}

Refusal Flight::add(const Events &events, const Statement &statement, bool defers) {
  for (const Event *event : events) {
    if (Refusal refusal = pass(*event, statement, defers, /*inLaterRound=*/false))
      return refusal;
    if (defers && isDeferrable(*event)) {
      if (rules->program.handlesErrors &&
          (!event->isChecked || rules->program.linkage.uses("MPI_Comm_create_errhandler") ||
           rules->program.linkage.uses("MPI_Errhandler_create")))
        return "the program handles MPI's errors itself, and may go on after one at " +
               lineOf(event->op) + "; end the program where that call fails";
      calls.push_back(event);
    }
    const Event *owner = event->owner;
    // A reduction has read its input when it returns.
    if (owner && defers && isDeferrable(*owner) &&
        (isBuffer(event->role) || event->role == Role::Status) &&
        !(event->role == Role::Read && isReduction(*owner)))
      accesses.push_back(event);
  }
  for (const Event *event : events)
    if (Refusal refusal = pass(*event, statement, defers, /*inLaterRound=*/true))
      return refusal;
  return std::nullopt;
}

/// With `inLaterRound`, only what is pending from the same loop counts.
Refusal Flight::pass(const Event &event, const Statement &statement, bool defers,
                     bool inLaterRound) {
  if (leaves(event, statement))
    return describeTraits(event, jumps);
  if (event.kind == Event::call && rules->unstaged.calls.contains(event.op))
    return "the call at " + lineOf(event.op) + " is unstaged, and so ends where it is written";
  auto precedes = [&](const Event &pending) {
    if (inLaterRound)
      return pending.index >= event.index && trace->sharedLoop(pending.scope, event.scope, since);
    return (&pending != event.owner && (!event.owner || pending.owner != event.owner) &&
            !trace->excludeEachOther(pending.scope, event.scope, since)) ||
           trace->sharedLoop(pending.scope, event.scope, since);
  };
  for (const Event *pending : calls) {
    if (!precedes(*pending))
      continue;
    if (event.traits & fences)
      return describeTraits(event, fences);
    hidesWork |= (event.traits & takesLong) && isGain(*pending, event);
    if (event.kind != Event::call || !(event.traits & communicates) || isWait(event))
      continue;
    if (Refusal refusal = checkOrder(*pending, event))
      return refusal;
    if (isGain(*pending, event))
      overlapping.insert(&event);
  }
  // What is deferred within code that the trace has not followed cannot be known.
  if (defers && event.kind == Event::broad && (event.traits & communicates))
    return describeTraits(event, communicates);
  for (const Event *pending : accesses)
    if (precedes(*pending))
      if (Refusal refusal = checkAccess(*pending, event, defers))
        return refusal;
  return std::nullopt;
}

bool Flight::isGain(const Event &pending, const Event &event) const {
  const Scope *loop = trace->sharedLoop(pending.scope, event.scope, since);
  const Frame *common = pending.frame;
  while (common->caller && (!common->contains(event) || (loop && loop->since < common->since)))
    common = common->caller;
  return !common->caller || !rules->served.contains(common->function);
}

Refusal Flight::checkOrder(const Event &pending, const Event &start) const {
  const api::Name &first = functionOf(pending), &second = functionOf(start);
  // A standard send may be over at once, so nothing can have counted on its end.
  if (first.op == "send" || (first.isCollective && second.isCollective && communicatorOf(pending) &&
                             communicatorOf(pending) == communicatorOf(start)))
    return std::nullopt;
  if (Operation *observer = rules->order.observerOf(start.op))
    return "the message at " + lineOf(start.op) + " would no longer wait for the one at " +
           lineOf(pending.op) + ", and the " + hpc::apiFunctionOf(observer)->legacy.str() + " at " +
           lineOf(observer) +
           " may tell in which order messages come; name its source, or give its messages a "
           "constant tag of their own";
  if (!hasRole(second, Role::Destination) && !second.isCollective)
    return std::nullopt;
  const auto received = llvm::filter_to_vector(accesses, [&](const Event *each) {
    return each->owner == &pending && each->kind == Event::write && isBuffer(each->role);
  });
  const int64_t largestSignal = rules->order.usesFiles && !first.isCollective ? sizeof(int) : 0;
  const bool isSignal = (received.empty() && hasRole(first, Role::Source)) ||
                        llvm::any_of(received, [&](const Event *each) {
                          return each->section.bytes && each->section.bytes->constant().value_or(
                                                            largestSignal + 1) <= largestSignal;
                        });
  if (isSignal)
    return "the message at " + lineOf(pending.op) + " may be a signal, which the one at " +
           lineOf(start.op) + " passes on";
  return std::nullopt;
}

Refusal Flight::checkAccess(const Event &pending, const Event &event, bool defers) const {
  // A transfer that is only waited for here has been checked where it started.
  if (event.owner && isBuffer(event.role) && isWait(*event.owner))
    return std::nullopt;
  const Overlap overlap = trace->conflict(pending, event, since);
  if (overlap == Overlap::none)
    return std::nullopt;
  if (defers && event.owner && isDeferrable(*event.owner)) {
    if (pending.role == Role::Status && event.role == Role::Status)
      return std::nullopt;
    // The runtime compares the buffers of deferred calls, and waits if they clash. That is no gain
    // where the program shows that they do.
    auto isNamed = [](const Event &each) {
      return each.section.address.root->parameter ||
             each.section.address.root->kind == Root::variable;
    };
    if (isBuffer(pending.role) && isBuffer(event.role) && !isWait(*pending.owner) &&
        (overlap == Overlap::undecided ||
         (overlap == Overlap::aliased && !(isNamed(pending) && isNamed(event)))))
      return std::nullopt;
  }
  return describeConflict(pending, event, overlap);
}

Refusal Flight::checkLifetimes(const Events &events, const Statement &statement,
                               ArrayRef<const Frame *> kept) {
  for (const Event *birth : events) {
    if (!isa<hpc::VarOp, hpc::TemporaryOp>(birth->op) || birth->kind != Event::write)
      continue;
    const Root *variable = birth->section.address.root;
    const bool isVariable = isa<hpc::VarOp>(birth->op);
    if (isVariable && (!variable->frame || (birth->frame == statement.frame &&
                                            birth->op->getBlock() == statement.anchor->getBlock())))
      continue;
    const bool isKept = isVariable && llvm::is_contained(kept, birth->frame) &&
                        birth->op->getParentOp() == birth->frame->function;
    for (const Event *pending : Events(accesses)) {
      if (trace->overlap(*pending, *birth, since) == Overlap::none)
        continue;
      const hpc::SpanAttr status =
          pending->role == Role::Status
              ? plainSpanOf(argumentWith(pending->op, Role::Status).getDefiningOp())
              : nullptr;
      if (status && isVariable && pending->section.address.root == variable &&
          isNeverRead(birth->op->getResult(0))) {
        edits.push_back(wrapArgument(status, "HPCM_UNREAD($0)"));
        llvm::erase(accesses, pending);
      } else if (!isKept || (isWait(*pending->owner) && pending->role != Role::Status)) {
        // A transfer that has started cannot be led to another place.
        return nameOf(*birth) + " at " + lineOf(birth->op) +
               " would be gone before the message at " + lineOf(pending->op) +
               " is done; declare it further out";
      }
    }
  }
  return std::nullopt;
}

} // namespace hpcm::transforms
