// A barrier that only some threads of a block come to. Threads that have returned do not count, as
// CUDA does not wait for them.
#include "Watchers.h"

#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

using mlir::Operation;

/// The one value that a local variable is ever given; null if there is none.
mlir::Value onlyValueOf(mlir::Value object) {
  auto variable = object.getDefiningOp<hpc::VarOp>();
  if (!variable || variable.getStorage() != hpc::Storage::automatic)
    return {};
  mlir::Value value = variable.getInitial();
  for (Operation *user : object.getUsers()) {
    auto assign = mlir::dyn_cast<hpc::AssignOp>(user);
    if (assign && assign.getSpelling() == "=" && !value)
      value = assign.getValue();
    else if (!mlir::isa<hpc::LoadOp>(user))
      return {};
  }
  return value;
}

class BarrierFinder {
public:
  BarrierFinder(Program &program, std::vector<Diagnostic> &findings)
      : program(program), findings(findings) {}

  /// `divided` is the branch that has parted the threads on the way here, if one has.
  void visit(Definition &function, Operation *divided, std::vector<Note> path) {
    if (!visited.insert(mix(&function, divided, llvm::hash_combine_range(varying))).second ||
        path.size() > deepestCall)
      return;
    program.bodyOf(function).walk([&](Operation *op) {
      const api::Name *intrinsic = hpc::apiFunctionOf(op);
      auto call = mlir::dyn_cast<hpc::CallOp>(op);
      const bool isBarrier = intrinsic && intrinsic->intrinsicClass == api::IntrinsicClass::Barrier;
      if (!isBarrier && !call)
        return;
      Operation *branch = divided ? divided : dividingBranchOf(op);
      if (isBarrier && branch)
        report(op, *intrinsic, branch, path);
      if (call)
        visitCall(call, function, branch, path);
    });
  }

private:
  static constexpr size_t deepestCall = 8;

  void visitCall(hpc::CallOp call, Definition &caller, Operation *branch, std::vector<Note> path) {
    Definition &callee = program.resolve(*caller.unit, call.getCalleeAttr().getAttr());
    // Libraries know what they are doing.
    if (!(callee.activities & waitsAtBarrier) || callee.op->hasAttr(hpc::systemAttribute))
      return;
    const size_t known = varying.size();
    mlir::Region &body = program.bodyOf(callee);
    const bool hasObject = call.getArguments().size() > body.getNumArguments();
    for (auto [parameter, argument] :
         llvm::zip(body.getArguments(), call.getArguments().drop_front(hasObject)))
      if (differsByThread(argument))
        varying.push_back(parameter);
    path.insert(path.begin(), {hpc::placeOf(call.getLoc()), calleeOf(call) + " is called here"});
    visit(callee, branch, std::move(path));
    varying.resize(known);
  }

  Operation *dividingBranchOf(Operation *op) {
    for (auto branch = op->getParentOfType<hpc::IfOp>(); branch;
         branch = branch->getParentOfType<hpc::IfOp>())
      if (differsByThread(branch.getCondition()))
        return branch;
    return nullptr;
  }

  static bool isBlockSize(mlir::Value value) {
    auto withoutCasts = [](mlir::Value each) {
      while (each && each.getDefiningOp<hpc::CastOp>())
        each = each.getDefiningOp()->getOperand(0);
      return each;
    };
    value = withoutCasts(value);
    if (auto load = value.getDefiningOp<hpc::LoadOp>())
      value = withoutCasts(onlyValueOf(load.getObject()));
    return value && value.getDefiningOp<hpc::BlockDimOp>();
  }

  /// Whether it is computed from `threadIdx`, and from nothing that could undo that.
  bool differsByThread(mlir::Value value, unsigned depth = 0) {
    constexpr unsigned deepestValue = 24;
    Operation *op = value.getDefiningOp();
    if (!op || depth > deepestValue)
      return llvm::is_contained(varying, value);
    auto differs = [&](mlir::Value part) { return part && differsByThread(part, depth + 1); };
    if (mlir::isa<hpc::ThreadIdOp>(op))
      return true;
    if (mlir::isa<hpc::LoadOp>(op))
      return differs(onlyValueOf(op->getOperand(0)));
    if (auto binary = mlir::dyn_cast<hpc::BinaryOp>(op)) {
      if (llvm::is_contained({"<", ">", "<=", ">=", "/"}, binary.getSpelling()) &&
          llvm::any_of(op->getOperands(), isBlockSize))
        return false;
      const bool left = differs(binary.getLeft()), right = differs(binary.getRight());
      return binary.getSpelling() == "+" ? left || right : left != right;
    }
    if (mlir::isa<hpc::SelectOp>(op) && value.getType().isInteger(1))
      return differs(op->getOperand(0)) || llvm::any_of(op->getRegions(), [&](mlir::Region &arm) {
               return llvm::any_of(arm.front().back().getOperands(), differs);
             });
    return mlir::isa<hpc::CastOp, hpc::UnaryOp>(op) && differs(op->getOperand(0));
  }

  void report(Operation *barrier, const api::Name &function, Operation *branch,
              std::vector<Note> path) {
    path.push_back({hpc::placeOf(branch->getLoc()), "this condition depends on threadIdx"});
    findings.push_back(
        {hpc::placeOf(barrier->getLoc()), Severity::Warning, "divergent-barrier",
         (function.legacy + "() is under a condition that differs between the threads of a block, "
                            "so the kernel may hang; move it out of the branch")
             .str(),
         std::move(path), /*isFinding=*/true});
  }

  Program &program;
  std::vector<Diagnostic> &findings;
  /// The parameters that are given a value that differs between threads.
  std::vector<mlir::Value> varying;
  llvm::DenseSet<Identity> visited;
};

} // namespace

std::vector<Diagnostic> findDivergentBarriers(Program &program) {
  std::vector<Diagnostic> findings;
  BarrierFinder finder(program, findings);
  for (Definition *kernel : program.kernels)
    if (kernel->activities & waitsAtBarrier)
      finder.visit(*kernel, nullptr, {});
  return findings;
}

} // namespace hpcm::simulation
