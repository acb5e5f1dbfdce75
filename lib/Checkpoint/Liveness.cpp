#include "Liveness.h"

#include "hpcm/Dataflow/Linkage.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

/// What comes first: a read on some path, or a write on all.
enum class First { neither, read, write };

bool isPlainWrite(Operation *op) {
  auto assign = dyn_cast<hpc::AssignOp>(op);
  return assign && assign.getSpelling() == "=";
}

bool isReadWithin(hpc::VarOp variable, Operation *op) {
  return llvm::any_of(variable->getUsers(),
                      [&](Operation *user) { return op->isAncestor(user) && !isPlainWrite(user); });
}

bool isTry(Operation *op) {
  auto opaque = dyn_cast<hpc::OpaqueOp>(op);
  return opaque && opaque.getConstruct() == "CXXTryStmt";
}

bool mayJump(Operation *op) {
  return op
      ->walk<WalkOrder::PreOrder>([](Operation *each) {
        return isa<hpc::BreakOp, hpc::ContinueOp>(each) ? WalkResult::interrupt()
               : isa<hpc::LoopOp>(each)                 ? WalkResult::skip()
                                                        : WalkResult::advance();
      })
      .wasInterrupted();
}

First firstFrom(hpc::VarOp variable, Operation *start);

First firstIn(hpc::VarOp variable, Region &region) {
  return region.empty() || region.front().empty() ? First::neither
                                                  : firstFrom(variable, &region.front().front());
}

First firstOf(hpc::VarOp variable, Operation *op) {
  if (llvm::is_contained(op->getOperands(), variable.getResult()))
    return isPlainWrite(op) ? First::write : First::read;
  if (op->getNumRegions() == 0)
    return First::neither;
  if (isa<hpc::SwitchOp>(op) || isTry(op))
    return isReadWithin(variable, op) ? First::read : First::neither;
  const auto firsts = llvm::map_to_vector(
      op->getRegions(), [&](Region &region) { return firstIn(variable, region); });
  if (llvm::is_contained(firsts, First::read))
    return First::read;
  const bool isCertain = isa<hpc::ScopeOp, hpc::IfOp, hpc::SelectOp>(op);
  return isCertain && !llvm::is_contained(firsts, First::neither) ? First::write : First::neither;
}

First firstFrom(hpc::VarOp variable, Operation *start) {
  bool mayHaveLeft = false;
  for (Operation *op = start; op; op = op->getNextNode()) {
    if (const First first = firstOf(variable, op); first != First::neither)
      return first == First::write && mayHaveLeft ? First::neither : first;
    mayHaveLeft |= mayJump(op);
  }
  return First::neither;
}

/// No block shows where a `goto` or an exception leads.
bool hasHiddenPaths(Operation *op) {
  for (auto around = op->getParentOfType<hpc::OpaqueOp>(); around;
       around = around->getParentOfType<hpc::OpaqueOp>())
    if (isTry(around))
      return true;
  return dataflow::hasLabel(dataflow::definitionAround(op));
}

} // namespace

bool isLiveAfter(hpc::VarOp variable, Operation *op) {
  Operation *function = dataflow::definitionAround(op);
  if (hasHiddenPaths(op))
    return isReadWithin(variable, function);
  // Once a jump may have been taken, no later write is certain.
  bool mayHaveLeft = false;
  for (; op != function; op = op->getParentOp()) {
    const First first = firstFrom(variable, op->getNextNode());
    mayHaveLeft |= mayJump(op);
    if (first == First::read || (first == First::write && !mayHaveLeft))
      return first == First::read;
    if (isa<hpc::LoopOp, hpc::SwitchOp>(op->getParentOp()) &&
        isReadWithin(variable, op->getParentOp()))
      return true;
    mayHaveLeft |= mayJump(op->getParentOp());
  }
  return false;
}

bool isLiveAtTop(hpc::VarOp variable, hpc::LoopOp loop) {
  if (hasHiddenPaths(loop))
    return isReadWithin(variable, dataflow::definitionAround(loop));
  if (const First first = firstIn(variable, loop.getBodyRegion()); first != First::neither)
    return first == First::read;
  return firstIn(variable, loop.getStep()) == First::read ||
         firstIn(variable, loop.getCondition()) == First::read || isLiveAfter(variable, loop);
}

} // namespace hpcm::checkpoint
