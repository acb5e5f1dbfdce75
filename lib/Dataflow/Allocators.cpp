#include "Allocators.h"

#include "hpcm/Dataflow/Library.h"
#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

class AllocatorFinder {
public:
  explicit AllocatorFinder(const Linkage &linkage) : linkage(linkage) {}

  bool isAllocator(Operation *function) {
    auto results = cast<FunctionOpInterface>(function).getResultTypes();
    if (results.empty() || !isa<hpc::PointerType>(results.front()))
      return false;
    if (auto [known, isFirst] = verdicts.try_emplace(function, false); !isFirst)
      return known->second;
    bool allAreFresh = true;
    function->walk(
        [&](hpc::ReturnOp exit) { allAreFresh &= exit.getValue() && isFresh(exit.getValue()); });
    return verdicts[function] = allAreFresh;
  }

private:
  bool isFresh(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || !value.hasOneUse())
      return false;
    if (isa<hpc::CastOp>(op))
      return isFresh(op->getOperand(0));
    if (auto load = dyn_cast<hpc::LoadOp>(op)) {
      auto variable = load.getObject().getDefiningOp<hpc::VarOp>();
      return variable && holdsOnlyFresh(variable);
    }
    if (auto call = dyn_cast<hpc::CallOp>(op)) {
      Operation *callee = linkage.declarationOf(op, call.getCalleeAttr());
      auto bodies = linkage.definitionsOf(callee);
      return bodies.empty() ? describeLibrary(callee).kind == LibraryKind::allocates
                            : bodies.size() == 1 && isAllocator(bodies.front());
    }
    auto opaque = dyn_cast<hpc::OpaqueOp>(op);
    // A constructor may keep `this`.
    return isa<hpc::ConstantOp>(op) ||
           (opaque && opaque.getConstruct() == "CXXNullPtrLiteralExpr") ||
           (isNew(op) &&
            llvm::none_of(op->getOperandTypes(), llvm::IsaPred<hpc::NamedType, hpc::ArrayType>));
  }

  bool holdsOnlyFresh(hpc::VarOp variable) {
    if (variable.getStorage() != hpc::Storage::automatic || !open.insert(variable).second)
      return false;
    const bool holds =
        (!variable.getInitial() || isFresh(variable.getInitial())) &&
        llvm::all_of(variable->getUsers(), [&](Operation *user) {
          if (auto assign = dyn_cast<hpc::AssignOp>(user))
            return assign.getSpelling() == "=" && isFresh(assign.getValue()) && staysHere(assign);
          return isa<hpc::LoadOp>(user) ? staysHere(user->getResult(0))
                                        : isAllocatedInto(linkage, user);
        });
    open.erase(variable);
    return holds;
  }

  /// Whether no copy of an address outlives the call, but for the result.
  bool staysHere(Value address) {
    return llvm::all_of(address.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      if (isa<hpc::ReturnOp, hpc::IfOp, hpc::SelectOp, hpc::UnaryOp>(user))
        return true;
      if (isa<hpc::AssignOp>(user))
        return use.getOperandNumber() == 0 && user->use_empty();
      if (isa<hpc::LoadOp>(user))
        return !isa_and_nonnull<hpc::AssignOp>(address.getDefiningOp()) ||
               staysHere(user->getResult(0));
      if (isa<hpc::CastOp, hpc::BinaryOp, hpc::SubscriptOp, hpc::DerefOp, hpc::MemberOp>(user)) {
        const Type type = user->getResult(0).getType();
        return (type.isInteger() && (type.isInteger(1) || isa<hpc::BinaryOp>(user))) ||
               (!type.isInteger() && staysHere(user->getResult(0)));
      }
      if (const api::Name *function = hpc::apiFunctionOf(user))
        return function->op.starts_with("device.mem") && !retainsPointers(*function);
      auto call = dyn_cast<hpc::CallOp>(user);
      if (!call || !call->use_empty())
        return false;
      const LibraryKind kind =
          describeLibrary(linkage.declarationOf(user, call.getCalleeAttr())).kind;
      return kind == LibraryKind::onArguments;
    });
  }

  const Linkage &linkage;
  llvm::DenseMap<Operation *, bool> verdicts;
  llvm::DenseSet<Operation *> open;
};

} // namespace

bool isNew(Operation *op) {
  auto opaque = dyn_cast<hpc::OpaqueOp>(op);
  return opaque &&
         (opaque.getConstruct() == "CXXNewExpr" || opaque.getConstruct() == hpc::newArrayConstruct);
}

bool isAllocatedInto(const Linkage &linkage, Operation *op) {
  while (isa<hpc::AddressOfOp, hpc::CastOp>(op) && op->hasOneUse())
    op = *op->user_begin();
  if (const api::Name *function = hpc::apiFunctionOf(op))
    return hasRole(*function, api::Role::Allocation);
  auto call = dyn_cast<hpc::CallOp>(op);
  return call && describeLibrary(linkage.declarationOf(op, call.getCalleeAttr())).kind ==
                     LibraryKind::allocatesInto;
}

llvm::DenseSet<Operation *> findAllocators(const Linkage &linkage) {
  AllocatorFinder finder(linkage);
  llvm::DenseSet<Operation *> allocators;
  for (Operation *function : linkage.functions)
    if (finder.isAllocator(function))
      allocators.insert(function);
  return allocators;
}

} // namespace hpcm::dataflow
