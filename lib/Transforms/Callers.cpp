#include "Callers.h"

using namespace mlir;

namespace hpcm::transforms {

/// Goes through the code in its order, and into whatever may run both kinds of op.
class Callers::OrderCheck {
public:
  OrderCheck(const Program &program, const Causes &early, const Causes &late)
      : program(program), early(early.ops), late(late.ops) {}

  bool holds(Block &block) {
    if (hasLabel(definitionAround(block.getParentOp())))
      return false;
    // The language leaves open the order within a statement.
    bool statementIsEarly = false;
    for (Operation &op : block) {
      const bool isEarly = early.contains(&op), isLate = late.contains(&op);
      statementIsEarly &= !isa<hpc::StatementOp>(op);
      if ((isEarly && sawLate) || (isLate && statementIsEarly) ||
          (isEarly && isLate && !holdsWithin(&op)))
        return false;
      statementIsEarly |= isEarly;
      sawLate |= isLate;
    }
    return true;
  }

private:
  bool holdsWithin(Operation *op) {
    auto loop = dyn_cast<hpc::LoopOp>(op);
    if ((loop && !runsOnce(loop)) || isa<hpc::OpaqueOp>(op) || !entered.insert(op).second)
      return false;
    auto holdsIn = [&](Region &region) { return region.empty() || holds(region.front()); };
    return llvm::all_of(op->getRegions(), holdsIn) &&
           llvm::all_of(program.pointsTo.calleesOf(op).functions,
                        [&](Operation *callee) { return holdsIn(callee->getRegion(0)); });
  }

  const Program &program;
  const llvm::DenseSet<Operation *> &early, &late;
  llvm::DenseSet<Operation *> entered;
  bool sawLate = false;
};

Callers::Callers(const Program &program) : program(program) {
  auto add = [&](Operation *op) {
    for (Operation *callee : program.pointsTo.calleesOf(op).functions)
      calls[callee].push_back(op);
  };
  for (Operation *function : program.linkage.functions)
    function->walk(add);
  for (const hpc::GlobalOp global : program.linkage.globals)
    global->walk(add);
}

Callers::Ops Callers::of(Operation *function) const {
  const auto found = calls.find(function);
  return found == calls.end() ? Ops() : Ops(found->second);
}

Callers::Causes Callers::causesOf(Ops ops) const {
  Causes causes;
  for (SmallVector<Operation *> open(ops); !open.empty();) {
    Operation *op = open.pop_back_val();
    if (!causes.ops.insert(op).second)
      continue;
    if (isa<hpc::GlobalOp>(op)) {
      causes.precedeMain = true;
    } else if (isa<FunctionOpInterface>(op)) {
      llvm::append_range(open, of(op));
      causes.areUntimed |=
          plainNameOf(op).starts_with('~') ||
          (program.pointsTo.hasForeignCaller(op) && !llvm::is_contained(program.linkage.mains, op));
    } else {
      open.push_back(op->getParentOp());
    }
  }
  return causes;
}

bool Callers::areInOrder(Ops early, Ops late, Block &block) const {
  const Causes first = causesOf(early), second = causesOf(late);
  return early.empty() || (!first.areUntimed && OrderCheck(program, first, second).holds(block));
}

bool Callers::areInOrder(Ops early, Ops late) const {
  const Causes first = causesOf(early), second = causesOf(late);
  return early.empty() ||
         (!first.areUntimed && !second.areUntimed && !second.precedeMain &&
          llvm::all_of(program.linkage.mains, [&](Operation *main) {
            return OrderCheck(program, first, second).holds(main->getRegion(0).front());
          }));
}

} // namespace hpcm::transforms
