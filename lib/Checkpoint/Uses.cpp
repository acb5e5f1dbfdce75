#include "Uses.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

bool isSubtracted(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    auto binary = dyn_cast<hpc::BinaryOp>(user);
    auto call = dyn_cast<hpc::CallOp>(user);
    return (binary && binary.getSpelling() == "-") || (call && call.getCallee() == "difftime") ||
           (isa<hpc::CastOp>(user) && isSubtracted(user));
  });
}

bool leadsOutOfSight(Operation *op, const dataflow::Linkage &linkage) {
  if (auto call = dyn_cast<hpc::CallOp>(op))
    return linkage.definitionsOf(linkage.declarationOf(op, call.getCalleeAttr())).empty();
  return hpc::apiFunctionOf(op) ||
         (isa<hpc::AddressOfOp, hpc::CastOp>(op) &&
          llvm::any_of(op->getUsers(), [&](auto *user) { return leadsOutOfSight(user, linkage); }));
}

} // namespace

Name nameOf(Value value, const dataflow::Linkage &linkage) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<hpc::VarOp, hpc::BindOp>(op))
    return op;
  if (auto member = dyn_cast_or_null<hpc::MemberOp>(op))
    return nameOfField(member.getFieldAttr());
  auto symbol = dyn_cast_or_null<hpc::SymbolOp>(op);
  Operation *named = symbol ? linkage.declarationOf(op, symbol.getSymbolAttr()) : nullptr;
  return isa_and_nonnull<hpc::GlobalOp>(named) ? linkage.globalOf(named) : nullptr;
}

Uses::Uses(const Ops &ops, const dataflow::Linkage &linkage) {
  for (Operation *op : ops)
    for (OpOperand &operand : op->getOpOperands()) {
      const Name name = nameOf(operand.get(), linkage);
      if (!name)
        continue;
      named.insert(name);
      if (!isa<hpc::LoadOp, hpc::AssignOp>(op) ||
          (isa<hpc::RefType>(op->getResult(0).getType()) && !op->use_empty()))
        addressed.insert(name);
      if (!isa<hpc::LoadOp>(op))
        exposed.insert(name);
      else if (!isSubtracted(op))
        notOnlySubtracted.insert(name);
      if ((isa<hpc::AssignOp>(op) && operand.getOperandNumber() == 0) ||
          leadsOutOfSight(op, linkage))
        overwritten.insert(name);
    }
}

} // namespace hpcm::checkpoint
