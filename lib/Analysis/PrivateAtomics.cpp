#include "hpcm/Analysis/PrivateAtomics.h"

#include "hpcm/Analysis/Uniformity.h"
#include "hpcm/Dialect/Anchors.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace hpcm {
namespace {

bool isAddress(Type type) { return isa<hpc::RefType, hpc::PointerType>(type); }

bool isAtomicAdd(Operation *op) {
  const api::Name *function = hpc::apiFunctionOf(op);
  return function && function->legacy == "atomicAdd" && hpc::spanOf(op) &&
         op->getResultTypes()[0].isIntOrFloat() &&
         op->getResultTypes()[0].getIntOrFloatBitWidth() >= 32;
}

/// Follows an address, and gathers the sums that it leads to. False if it leads anywhere else.
bool onlyFeedsSums(Value address, SmallVectorImpl<Operation *> &sums);

bool variableOnlyFeedsSums(Value variable, SmallVectorImpl<Operation *> &sums) {
  return llvm::all_of(variable.getUsers(), [&](Operation *user) {
    return isa<hpc::LoadOp>(user) && onlyFeedsSums(user->getResult(0), sums);
  });
}

bool onlyFeedsSums(Value address, SmallVectorImpl<Operation *> &sums) {
  return llvm::all_of(address.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isAtomicAdd(user) && use.getOperandNumber() == 0 && user->use_empty()) {
      sums.push_back(user);
      return true;
    }
    if (isa<hpc::VarOp>(user))
      return variableOnlyFeedsSums(user->getResult(0), sums);
    if (!isa<hpc::CastOp, hpc::BinaryOp, hpc::SubscriptOp, hpc::AddressOfOp, hpc::DerefOp,
             hpc::MemberOp>(user))
      return false;
    Value result = user->getResult(0);
    return isAddress(result.getType()) ? onlyFeedsSums(result, sums)
                                       : result.getType().isInteger(1);
  });
}

/// Whether every pointer in the function comes from a parameter of the kernel, or from a name.
bool hasOnlyTraceablePointers(Operation *function) {
  return !function
              ->walk([](Operation *op) {
                const bool givesPointer =
                    op->getNumResults() == 1 && isa<hpc::PointerType>(op->getResultTypes()[0]);
                auto opaque = dyn_cast<hpc::OpaqueOp>(op);
                const bool loses = (givesPointer && isa<hpc::LoadOp>(op) &&
                                    !(op->getOperand(0).getDefiningOp<hpc::VarOp>() &&
                                      isLocalObject(op->getOperand(0)))) ||
                                   (givesPointer && isa<hpc::CastOp>(op) &&
                                    op->getOperand(0).getType().isInteger() &&
                                    !op->getOperand(0).getDefiningOp<hpc::ConstantOp>()) ||
                                   (opaque && opaque.getConstruct() == "reference" &&
                                    !opaque.getOperand(0).getDefiningOp<hpc::SymbolOp>());
                return loses ? WalkResult::interrupt() : WalkResult::advance();
              })
              .wasInterrupted();
}

bool isSameInWholeLaunch(Value value, EffectAnalysis &effects) {
  Operation *op = value.getDefiningOp();
  if (auto load = dyn_cast<hpc::LoadOp>(op)) {
    auto variable = load.getObject().getDefiningOp<hpc::VarOp>();
    return variable && isa_and_present<BlockArgument>(variable.getInitial()) &&
           effects.useOf(variable).writers.empty() && !effects.useOf(variable).escapes;
  }
  return isa<hpc::ConstantOp, hpc::SymbolOp, hpc::CastOp, hpc::BinaryOp, hpc::SubscriptOp,
             hpc::AddressOfOp, hpc::MemberOp>(op) &&
         // The address is computed even if no thread comes to the call.
         !(isa<hpc::BinaryOp>(op) &&
           llvm::is_contained({"/", "%"}, cast<hpc::BinaryOp>(op).getSpelling())) &&
         llvm::all_of(op->getOperands(),
                      [&](Value part) { return isSameInWholeLaunch(part, effects); });
}

bool isInSharedMemory(Value address, SymbolTable &symbols) {
  if (auto sum = address.getDefiningOp<hpc::BinaryOp>())
    return sum.getSpelling() == "+" && isInSharedMemory(sum.getLeft(), symbols);
  Value whole = wholeObjectOf(address);
  if (auto variable = whole ? whole.getDefiningOp<hpc::VarOp>() : nullptr)
    return variable.getStorage() == hpc::Storage::shared;
  auto symbol = whole ? whole.getDefiningOp<hpc::SymbolOp>() : nullptr;
  auto global = symbol ? symbols.lookup<hpc::GlobalOp>(symbol.getSymbol()) : nullptr;
  return global && global.getStorage() == hpc::Storage::shared;
}

} // namespace

PrivateAtomics::PrivateAtomics(hpc::KernelOp kernel, const KernelFacts &facts,
                               EffectAnalysis &effects) {
  kernel.walk([&](Operation *op) {
    if (isAtomicAdd(op) && isInSharedMemory(op->getOperand(0), effects.symbols))
      plain.push_back(op);
  });
  if (!llvm::all_of(facts.functions, hasOnlyTraceablePointers))
    return;

  SmallVector<Operation *> sums;
  for (BlockArgument argument : kernel.getArguments()) {
    Value parameter = variableOf(argument);
    if (!isa<hpc::PointerType>(argument.getType()) || parameter.use_empty())
      continue;
    SmallVector<Operation *> found;
    const bool isTarget = variableOnlyFeedsSums(parameter, found) && !found.empty();
    (isTarget ? targets : others).push_back(hpc::sourceNameOf(parameter.getDefiningOp()).str());
    if (isTarget)
      sums.append(found);
  }
  llvm::MapVector<Operation *, SmallVector<hpc::SymbolOp>> globals;
  for (Operation *function : facts.functions)
    function->walk([&](hpc::SymbolOp use) {
      if (auto global = effects.symbols.lookup<hpc::GlobalOp>(use.getSymbol());
          global && global.getStorage() == hpc::Storage::global)
        globals[global].push_back(use);
    });
  for (const auto &[global, uses] : globals) {
    SmallVector<Operation *> found;
    if (llvm::all_of(uses,
                     [&](hpc::SymbolOp use) {
                       return kernel->isAncestor(use) && onlyFeedsSums(use, found);
                     }) &&
        !found.empty()) {
      targets.push_back(("&" + hpc::sourceNameOf(global)).str());
      sums.append(found);
    }
  }
  kernel.walk([&](Operation *op) {
    if (llvm::is_contained(sums, op))
      (isSameInWholeLaunch(op->getOperand(0), effects) ? single : scattered).push_back(op);
  });
}

} // namespace hpcm
