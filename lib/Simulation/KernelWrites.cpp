#include "hpcm/Simulation/Program.h"

#include "hpcm/Analysis/Effects.h"

using namespace mlir;

namespace hpcm::simulation {
namespace {

class WriteFinder {
public:
  explicit WriteFinder(Program &program) : program(program) {}

  /// Whether something is written through the pointer that `variable` holds.
  bool isWrittenThrough(Value variable, Unit &unit) {
    if (variable.getDefiningOp<hpc::BindOp>())
      return isWritten(variable, unit);
    return seen.insert(variable).second && llvm::any_of(variable.getUsers(), [&](Operation *user) {
             return isa<hpc::LoadOp>(user) && isWritten(user->getResult(0), unit);
           });
  }

private:
  bool isWritten(Value address, Unit &unit) {
    return isa<hpc::PointerType, hpc::RefType>(address.getType()) && seen.insert(address).second &&
           llvm::any_of(address.getUses(), [&](OpOperand &use) { return writes(use, unit); });
  }

  bool writes(OpOperand &use, Unit &unit) {
    Operation *user = use.getOwner();
    if (isa<hpc::AssignOp>(user))
      return use.getOperandNumber() == 0;
    if (isa<hpc::VarOp>(user))
      return isWrittenThrough(user->getResult(0), unit);
    if (isa<hpc::SubscriptOp, hpc::DerefOp, hpc::MemberOp, hpc::CastOp, hpc::BinaryOp,
            hpc::AddressOfOp, hpc::BindOp>(user))
      return isWritten(user->getResult(0), unit);
    if (auto call = dyn_cast<hpc::CallOp>(user)) {
      Definition &callee = program.resolve(unit, call.getCalleeAttr().getAttr());
      Region &body = program.bodyOf(callee);
      return !body.empty() && body.getNumArguments() == call.getArguments().size() &&
             isWrittenThrough(variableOf(body.getArgument(use.getOperandNumber())), *callee.unit);
    }
    const api::Name *function = hpc::apiFunctionOf(user);
    return function && function->intrinsicClass == api::IntrinsicClass::Atomic &&
           use.getOperandNumber() == 0;
  }

  Program &program;
  llvm::DenseSet<Value> seen;
};

} // namespace

ArrayRef<unsigned> Program::writtenParameters(Definition &kernel) {
  auto [entry, isNew] = kernelWrites.try_emplace(&kernel);
  if (isNew)
    for (BlockArgument parameter : bodyOf(kernel).getArguments())
      if (WriteFinder(*this).isWrittenThrough(variableOf(parameter), *kernel.unit))
        entry->second.push_back(parameter.getArgNumber());
  return entry->second;
}

} // namespace hpcm::simulation
