#include "Periods.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

using namespace dataflow;

void addAll(Operation *root, Ops &ops) {
  root->walk([&](Operation *op) { ops.insert(op); });
}

/// The callees of `sites` are split already.
void addCallees(Program &program, Ops &ops, const Periods &periods) {
  for (size_t index = 0; index < ops.size(); ++index)
    for (Operation *callee : program.pointsTo.calleesOf(ops[index]).functions)
      if (!ops.contains(callee) &&
          !(periods.sites.contains(ops[index]) && periods.chain.contains(callee)))
        addAll(callee, ops);
}

bool isEndOfLife(Operation *op) {
  auto parent = dyn_cast<hpc::OpaqueOp>(op->getParentOp());
  return parent && parent.getConstruct() == "end of life";
}

} // namespace

void Periods::findChain(Program &program) {
  Ops reached;
  for (Operation *main : program.linkage.mains)
    program.addReachable(main, reached);
  llvm::DenseMap<Operation *, SmallVector<Operation *>> callsOf;
  for (Operation *function : reached)
    function->walk([&](Operation *op) {
      for (Operation *callee : program.pointsTo.calleesOf(op).functions)
        callsOf[callee].push_back(op);
    });
  chain.insert(definitionAround(loop));
  for (size_t index = 0; index < chain.size(); ++index)
    for (Operation *call : callsOf[chain[index]]) {
      sites.insert(call);
      chain.insert(definitionAround(call));
    }
}

void Periods::split(Operation *point) {
  Operation *function = definitionAround(point);
  Operation *repeated = hasLabel(function) ? function : nullptr;
  for (Operation *op = point->getParentOp(); repeated != function && op != function;
       op = op->getParentOp())
    if (auto around = dyn_cast<hpc::LoopOp>(op); around && !runsOnce(around))
      repeated = op;
  bool isPast = false;
  function->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    const bool repeats = repeated && repeated->isAncestor(op);
    if (!isPast || repeats)
      setUp.insert(op);
    if (isPast || repeats || (isEndOfLife(op) && op->getNumOperands() == 0))
      later.insert(op);
    isPast |= op == point;
  });
}

Periods::Periods(Program &program, hpc::LoopOp loop) : loop(loop) {
  findChain(program);
  split(loop);
  for (Operation *site : sites)
    split(site);
  // A second visit to the loop runs the functions on the way there again.
  if (sites.size() >= chain.size() ||
      llvm::any_of(sites, [&](Operation *site) { return later.contains(site); }))
    for (Operation *function : chain)
      if (!llvm::is_contained(program.linkage.mains, function))
        addAll(function, later);
  // The condition runs before the first iteration, too.
  loop.getCondition().walk([&](Operation *op) { setUp.insert(op); });
  for (hpc::GlobalOp global : program.linkage.globals)
    addAll(global, setUp);
  addCallees(program, setUp, *this);
  addAll(loop, inLoop);
  addCallees(program, inLoop, *this);

  // Libraries may call back at any time, and destructors run at the end.
  for (Operation *function : program.linkage.functions)
    if (!chain.contains(function) &&
        (program.pointsTo.hasForeignCaller(function) || plainNameOf(function).starts_with('~')) &&
        !llvm::is_contained(program.linkage.mains, function))
      addAll(function, later);
  addCallees(program, later, *this);
}

} // namespace hpcm::checkpoint
