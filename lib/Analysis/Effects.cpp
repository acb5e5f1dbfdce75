#include "hpcm/Analysis/Effects.h"

#include "hpcm/Analysis/KernelFacts.h"

using namespace mlir;

namespace hpcm {
namespace {

/// The C library's functions that are one instruction.
bool isVectorizable(StringRef name) {
  name.consume_front("__builtin_");
  return llvm::is_contained({"sqrt", "sqrtf", "fabs", "fabsf", "abs", "copysign", "copysignf",
                             "floor", "floorf", "ceil", "ceilf", "trunc", "truncf", "expect"},
                            name);
}

bool isAddress(Type type) { return isa<hpc::RefType, hpc::PointerType>(type); }

/// What stands for the object of a member function: `this`, and a lambda's captures.
SmallVector<Value> objectsOf(hpc::FuncOp function) {
  SmallVector<Value> objects;
  function.walk([&](Operation *op) {
    if (isa<hpc::ThisOp>(op) || (isa<hpc::BindOp>(op) && op->getNumOperands() == 0))
      objects.push_back(op->getResult(0));
  });
  return objects;
}

} // namespace

Effects &Effects::operator|=(const Effects &other) {
  for (bool Effects::*flag :
       {&Effects::synchronizes, &Effects::barrier, &Effects::reads, &Effects::writes,
        &Effects::ordered, &Effects::maySpin, &Effects::needsIndices, &Effects::scalar})
    this->*flag |= other.*flag;
  return *this;
}

Value wholeObjectOf(Value object) {
  Operation *op = object.getDefiningOp();
  if (isa_and_nonnull<hpc::VarOp, hpc::BindOp, hpc::TemporaryOp, hpc::SymbolOp>(op))
    return object;
  if (isa_and_nonnull<hpc::MemberOp, hpc::SubscriptOp, hpc::CastOp, hpc::DerefOp, hpc::AddressOfOp,
                      hpc::AssignOp>(op) &&
      isAddress(op->getOperand(0).getType()) &&
      (!isa<hpc::AssignOp>(op) || isa<hpc::RefType>(object.getType())))
    return wholeObjectOf(op->getOperand(0));
  return {};
}

bool isLocalObject(Value object) {
  Value whole = wholeObjectOf(object);
  auto variable = whole ? whole.getDefiningOp<hpc::VarOp>() : nullptr;
  return variable ? variable.getStorage() == hpc::Storage::automatic
                  : whole && whole.getDefiningOp<hpc::TemporaryOp>();
}

Value variableOf(BlockArgument parameter) { return parameter.user_begin()->getResult(0); }

hpc::FuncOp EffectAnalysis::bodyOf(hpc::CallOp call) const {
  auto callee = symbols.lookup<hpc::FuncOp>(call.getCallee());
  return callee && !callee.isExternal() ? callee : nullptr;
}

Effects EffectAnalysis::of(Operation *root) {
  Effects all;
  root->walk([&](Operation *op) { all |= ofOne(op); });
  return all;
}

Effects EffectAnalysis::of(ArrayRef<Operation *> ops) {
  Effects all;
  for (Operation *op : ops)
    all |= of(op);
  return all;
}

Effects EffectAnalysis::ofOne(Operation *op) {
  Effects effects;
  if (const api::Name *function = hpc::apiFunctionOf(op)) {
    effects.synchronizes = synchronizes(op);
    effects.barrier = function->intrinsicClass == api::IntrinsicClass::Barrier;
    effects.reads = llvm::any_of(op->getOperandTypes(), isAddress);
    const bool pure = function->intrinsicClass == api::IntrinsicClass::Pure;
    effects.writes = !pure;
    effects.ordered = !pure && !effects.synchronizes && !harmless.contains(op);
    effects.maySpin = function->intrinsicClass == api::IntrinsicClass::Atomic &&
                      (!op->use_empty() || function->legacy.starts_with("atomicExch"));
    // Such a function can only be asking which thread it is in.
    effects.needsIndices = pure && op->getNumOperands() == 0;
  } else if (auto call = dyn_cast<hpc::CallOp>(op)) {
    return ofCall(call);
  } else if (auto load = dyn_cast<hpc::LoadOp>(op)) {
    effects.reads = !isLocalObject(load.getObject());
    effects.ordered = load.getIsVolatile();
    // Shared memory is volatile for the sake of a warp's lockstep, and is seldom a flag.
    effects.maySpin = load.getIsVolatile() && op->getParentOfType<hpc::LoopOp>();
  } else if (auto assign = dyn_cast<hpc::AssignOp>(op)) {
    effects.writes = !isLocalObject(assign.getObject());
    effects.ordered = assign.getIsVolatile();
  } else if (auto opaque = dyn_cast<hpc::OpaqueOp>(op)) {
    effects.reads = effects.writes = effects.ordered =
        opaque.getEffect() != hpc::OpaqueEffects::none &&
        opaque.getConstruct() != "member initializer";
  } else if (auto symbol = dyn_cast<hpc::SymbolOp>(op)) {
    auto global = symbols.lookup<hpc::GlobalOp>(symbol.getSymbol());
    effects.needsIndices = global && hpc::isIndexVariable(global.getSourceName());
  } else if (isa<hpc::VarOp, hpc::TemporaryOp>(op) && isLocalObject(op->getResult(0))) {
    const ObjectUse &use = useOf(op->getResult(0));
    effects.ordered = use.escapes || use.indexed;
  }
  return effects;
}

Effects EffectAnalysis::ofCall(hpc::CallOp call) {
  auto callee = symbols.lookup<hpc::FuncOp>(call.getCallee());
  const Effects unknown{.reads = true, .writes = true, .ordered = true, .scalar = true};
  if (!callee || (callee.isExternal() && !callee.getPure()))
    return unknown;
  if (callee.isExternal())
    return {.reads = llvm::any_of(call.getOperandTypes(), isAddress),
            .scalar = !isVectorizable(callee.getSourceName())};
  // A recursive call finds this entry.
  if (auto [known, isNew] = functions.try_emplace(callee, unknown); !isNew)
    return known->second;
  Effects effects = of(callee);
  callee.walk([&](Operation *op) {
    effects.needsIndices |= !hpc::indexVariableOf(op).empty();
    effects.scalar |= isa<hpc::LoopOp>(op);
  });
  return functions[callee] = effects;
}

const ObjectUse &EffectAnalysis::useOf(Value object) {
  auto [entry, isNew] = uses.try_emplace(object.getAsOpaquePointer());
  if (isNew) {
    ObjectUse use;
    SmallVector<hpc::CallOp> calls;
    follow(object, calls, use);
    entry->second = use;
  }
  return entry->second;
}

bool EffectAnalysis::pinsItsObject(hpc::FuncOp constructor) {
  ObjectUse use;
  SmallVector<hpc::CallOp> calls;
  for (Value object : objectsOf(constructor))
    follow(object, calls, use);
  // The constructors of its members and bases, among others.
  constructor.walk([&](hpc::CallOp call) {
    hpc::FuncOp callee = bodyOf(call);
    if (callee && callee != constructor && call.getImplicit() &&
        call.getArguments().size() == callee.getNumArguments() && !objectsOf(callee).empty())
      use.escapes |= pinsItsObject(callee);
  });
  return use.escapes;
}

/// `calls` are those through which the address has come, the outermost first.
void EffectAnalysis::follow(Value address, SmallVectorImpl<hpc::CallOp> &calls, ObjectUse &use) {
  for (OpOperand &operand : address.getUses()) {
    Operation *user = operand.getOwner();
    const bool isBase = operand.getOperandNumber() == 0;
    const bool givesAddress = user->getNumResults() == 1 && isAddress(user->getResultTypes()[0]);
    if (isa<hpc::LoadOp>(user))
      continue;
    if (isa<hpc::AssignOp>(user) && isBase) {
      use.writers.push_back(calls.empty() ? user : calls.front());
      if (isa<hpc::RefType>(user->getResultTypes()[0]))
        follow(user->getResult(0), calls, use);
    } else if (isBase && givesAddress &&
               isa<hpc::MemberOp, hpc::CastOp, hpc::DerefOp, hpc::AddressOfOp, hpc::SubscriptOp>(
                   user)) {
      use.indexed |= isa<hpc::SubscriptOp>(user);
      follow(user->getResult(0), calls, use);
    } else if (auto call = dyn_cast<hpc::CallOp>(user)) {
      followInto(call, operand.getOperandNumber(), calls, use);
    } else if (isa<hpc::YieldOp>(user) && isa<hpc::SelectOp>(user->getParentOp())) {
      follow(user->getParentOp()->getResult(0), calls, use);
    } else if (isa<hpc::BindOp>(user) && !calls.empty()) {
      follow(user->getResult(0), calls, use);
    } else if (isa<hpc::ReturnOp>(user) && !calls.empty() && calls.back().getResult()) {
      hpc::CallOp call = calls.pop_back_val();
      follow(call.getResult(), calls, use);
      calls.push_back(call);
    } else if (!isa<hpc::CastOp>(user) || !isa<NoneType>(user->getResultTypes()[0])) {
      use.escapes = true;
    }
  }
}

void EffectAnalysis::followInto(hpc::CallOp call, unsigned argument,
                                SmallVectorImpl<hpc::CallOp> &calls, ObjectUse &use) {
  constexpr size_t deepestCall = 8;
  hpc::FuncOp callee = bodyOf(call);
  const size_t extra = callee ? call.getArguments().size() - callee.getNumArguments() : 0;
  if (!callee || calls.size() == deepestCall || extra > (call.getImplicit() ? 1 : 0) ||
      ofCall(call).synchronizes) {
    use.escapes = true;
    return;
  }
  calls.push_back(call);
  if (argument < extra) {
    for (Value object : objectsOf(callee))
      follow(object, calls, use);
  } else if (Value parameter = variableOf(callee.getArgument(argument - extra));
             parameter.getDefiningOp<hpc::BindOp>()) {
    follow(parameter, calls, use);
  } else {
    for (Operation *user : parameter.getUsers()) {
      if (isa<hpc::LoadOp>(user))
        follow(user->getResult(0), calls, use);
      else
        use.escapes = true;
    }
  }
  calls.pop_back();
}

} // namespace hpcm
