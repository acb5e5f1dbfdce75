// An early send matters only if an observer happens before it, and it happens before a send that
// the observer could take. "Happens before" follows the stages of `main`, and goes back to an
// earlier stage wherever a message may be received in one.
#include "hpcm/Dataflow/MessageOrder.h"

#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

using api::Role;

constexpr unsigned mostStages = 20000;

/// The tag that follows the peer with this role, if it is a number.
std::optional<int64_t> tagOf(Operation *call, Role peer) {
  const ArrayRef<Role> roles = hpc::apiFunctionOf(call)->roles;
  const size_t index = std::find(llvm::find(roles, peer), roles.end(), Role::Tag) - roles.begin();
  if (index >= call->getNumOperands() || apiConstantOf(call->getOperand(index)))
    return std::nullopt;
  auto constant = beforeCasts(call->getOperand(index)).getDefiningOp<hpc::ConstantOp>();
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  return number ? std::optional(number.getValue().getSExtValue()) : std::nullopt;
}

/// Whether `MPI_ANY_SOURCE` is ever used otherwise than by writing it in a call.
bool passesWildcards(const Linkage &linkage) {
  bool passes = linkage.isOpen && linkage.uses("MPI_ANY_SOURCE");
  auto visit = [&](Operation *op) {
    const api::Name *constant = op->getNumResults() ? apiConstantOf(op->getResult(0)) : nullptr;
    if (constant && constant->legacy == "MPI_ANY_SOURCE")
      passes |= llvm::any_of(op->getUsers(), [](Operation *user) {
        return !isa<hpc::CastOp>(user) && !hpc::apiFunctionOf(user);
      });
  };
  for (Operation *function : linkage.functions)
    function->walk(visit);
  for (hpc::GlobalOp global : linkage.globals)
    global->walk(visit);
  return passes;
}

} // namespace

MessageOrder::MessageOrder(Program &program)
    : hasNullRanks(program.linkage.uses("MPI_PROC_NULL") ||
                   program.linkage.uses("MPI_Cart_shift") || program.linkage.isOpen),
      program(program) {
  const Linkage &linkage = program.linkage;
  const bool anySourceMayBeWild = passesWildcards(linkage);
  for (Operation *call : linkage.apiCalls) {
    if (argumentWith(call, Role::Destination) && argumentWith(call, Role::Tag))
      sends.push_back(call);
    const Value source = argumentWith(call, Role::Tag) ? argumentWith(call, Role::Source) : Value();
    if (source)
      receives.push_back(call);
    const api::Name *named = source ? apiConstantOf(source) : nullptr;
    if (observes(call) ||
        (named ? named->legacy == "MPI_ANY_SOURCE" : source && anySourceMayBeWild))
      observers.push_back(call);
  }
  usesFiles = linkage.usesAnyStartingWith("MPI_File_");
  for (Operation *function : linkage.functions)
    function->walk([&](hpc::CallOp call) {
      const StringRef name = hpc::sourceNameOf(linkage.declarationOf(call, call.getCalleeAttr()));
      usesFiles |= name.contains("open") || name.contains("fstream") || name == "system";
    });
  if (linkage.mains.size() == 1 && !linkage.isOpen && !observers.empty()) {
    number(linkage.mains.front());
    // A callback may run at any time.
    for (Operation *function : linkage.functions) {
      if (!program.pointsTo.isCallback(function))
        continue;
      llvm::SetVector<Operation *> reached;
      program.addReachable(function, reached);
      for (Operation *each : reached)
        each->walk([&](Operation *op) { stages.erase(op); });
    }
  }
}

bool MessageOrder::observes(Operation *call) const {
  const api::Name &function = *hpc::apiFunctionOf(call);
  const StringRef op = function.op;
  return function.isMessaging &&
         (op.starts_with("win_") || op.contains("rsend") || op.contains("shared") ||
          llvm::is_contained({"iprobe", "improbe", "test", "testall", "testany", "testsome",
                              "waitany", "waitsome", "cancel", "request_get_status"},
                             op));
}

void MessageOrder::number(Operation *op) {
  if (!(program.footprintOf(op).traits & communicates))
    return;
  const Callees callees = program.pointsTo.calleesOf(op);
  const bool jumpsBack = isa<FunctionOpInterface>(op) && hasLabel(op);
  llvm::SetVector<Operation *> below;
  for (Operation *callee : callees.functions)
    callee->getRegion(0).walk([&](Operation *inner) {
      for (Operation *each : program.pointsTo.calleesOf(inner).functions)
        program.addReachable(each, below);
    });
  auto loop = dyn_cast<hpc::LoopOp>(op);
  if (hpc::apiFunctionOf(op) || (loop && !runsOnce(loop)) || isa<hpc::OpaqueOp>(op) || jumpsBack ||
      count > mostStages ||
      llvm::any_of(callees.functions, [&](Operation *each) { return below.contains(each); })) {
    count += count <= mostStages;
    return addToStage(op);
  }
  for (Operation *callee : callees.functions)
    number(callee);
  for (Region &region : op->getRegions())
    for (Operation &child : region.getOps())
      number(&child);
}

void MessageOrder::addToStage(Operation *op) {
  llvm::SetVector<Operation *> reached;
  program.addReachable(op, reached);
  reached.insert(op);
  for (Operation *each : reached)
    each->walk([&](Operation *call) {
      if (!hpc::apiFunctionOf(call))
        return;
      Stages &known = stages[call];
      known = {std::min(known.first, count), std::max(known.last, count)};
    });
}

MessageOrder::Stages MessageOrder::stagesOf(Operation *call) const {
  return stages.lookup_or(call, Stages{0, count});
}

SmallVector<Operation *> MessageOrder::sendersTo(Operation *receive) const {
  const std::optional<int64_t> wanted =
      argumentWith(receive, Role::Source) ? tagOf(receive, Role::Source) : std::nullopt;
  return llvm::filter_to_vector(sends, [&](Operation *send) {
    const std::optional<int64_t> tag = tagOf(send, Role::Destination);
    return !wanted || !tag || *tag == *wanted;
  });
}

bool MessageOrder::haveOneTag(Operation *send, Operation *receive) {
  return tagOf(send, Role::Destination) &&
         tagOf(send, Role::Destination) == tagOf(receive, Role::Source);
}

unsigned MessageOrder::earliestAfter(unsigned stage) const {
  if (auto known = earliest.find(stage); known != earliest.end())
    return known->second;
  unsigned lowest = stage;
  for (Operation *receive : receives)
    if (stagesOf(receive).first < lowest &&
        llvm::any_of(
            sendersTo(receive), [&](Operation *send) { return stagesOf(send).last >= stage; }))
      lowest = stagesOf(receive).first;
  return earliest[stage] = lowest == stage ? stage : earliestAfter(lowest);
}

Operation *MessageOrder::observerOf(Operation *call) const {
  const Stages own = stagesOf(call);
  for (Operation *observer : observers) {
    const StringRef op = hpc::apiFunctionOf(observer)->op;
    // A ready send needs its receive to be posted, and a window shows what has been done so far.
    if (op.contains("rsend") || op.starts_with("win_") || op.contains("shared"))
      return observer;
    if (earliestAfter(stagesOf(observer).first) <= own.last &&
        llvm::any_of(sendersTo(observer), [&](Operation *send) {
          return stagesOf(send).last >= earliestAfter(own.first);
        }))
      return observer;
  }
  return nullptr;
}

} // namespace hpcm::dataflow
