// Running a block's threads in step, statement by statement, is one of the orders that CUDA allows.
// In that order a load from one address gives every thread the same value, so it counts as uniform.
#include "hpcm/Analysis/Uniformity.h"

using namespace mlir;

namespace hpcm {
namespace {

using Kind = Statement::Kind;

Type typeOfObject(Value object) { return cast<hpc::RefType>(object.getType()).getObject(); }

bool isIndexType(Type type) { return type.isInteger(32) || type.isInteger(64); }

/// The operands of an op, and the values that its regions yield.
SmallVector<Value> partsOf(Operation *op) {
  SmallVector<Value> parts(op->getOperands());
  if (isa<hpc::SelectOp>(op))
    for (Region &region : op->getRegions())
      llvm::append_range(parts, region.front().back().getOperands());
  return parts;
}

} // namespace

Value initialValueOf(Value variable) {
  Operation *op = variable.getDefiningOp();
  return op->getNumOperands() == 1 && !isa<BlockArgument>(op->getOperand(0)) ? op->getOperand(0)
                                                                             : Value();
}

Uniformity::Uniformity(StatementTree &tree, EffectAnalysis &effects, bool isKernel,
                       function_ref<bool(const Statement &)> inStep, bool splitsFreely)
    : tree(tree), effects(effects), isKernel(isKernel), splitsFreely(splitsFreely) {
  for (const Statement &statement : tree.all) {
    if (!statement.parent || (together.contains(statement.parent) && inStep(statement)))
      together.insert(&statement);
    if (statement.variable)
      roles[statement.variable] = Role::Uniform;
  }
  // Every variable starts with the best role, and loses it when that cannot be upheld.
  for (bool changed = true; changed;) {
    changed = false;
    for (const Statement &statement : tree.all) {
      if (!statement.variable)
        continue;
      Role &role = roles[statement.variable];
      for (; role != Role::Varying && !deserves(statement, role); changed = true)
        role = static_cast<Role>(static_cast<int>(role) + 1);
    }
  }
}

bool Uniformity::isReached(const Statement &statement) const {
  return together.contains(statement.parent);
}

bool Uniformity::deserves(const Statement &declaration, Role role) const {
  Value variable = declaration.variable;
  const bool isParameter = !declaration.anchor;
  const bool isReference = variable.getDefiningOp<hpc::BindOp>() != nullptr;
  Value initial = initialValueOf(variable);
  if ((isParameter && !isKernel) ||
      (!isParameter && declaration.last() != variable.getDefiningOp()))
    return false;
  // A reference never changes, whatever happens to its object.
  const ObjectUse use = isReference ? ObjectUse() : effects.useOf(variable);
  if (use.escapes || (isReference && initial && isLocalObject(initial)))
    return false;
  if (!splitsFreely && (!use.writers.empty() || (initial && !isDerived(initial, declaration))))
    return false;
  if (role == Role::Uniform)
    return isReached(declaration) && (!initial || isUniform(initial)) &&
           llvm::all_of(use.writers, [&](Operation *writer) {
             return isUpdatedInStep(writer, declaration, role);
           });
  if (!initial || use.indexed || !isDerived(initial, declaration))
    return false;
  if (role == Role::Derived)
    return use.writers.empty();
  return isReached(declaration) && isIndexType(typeOfObject(variable)) && !isReference &&
         llvm::all_of(use.writers, [&](Operation *writer) {
           return isUpdatedInStep(writer, declaration, role);
         });
}

/// Whether some threads may leave the loop, or with `continuesOnly` a round of it, before others.
bool Uniformity::isDivergent(const Statement &loop, bool continuesOnly) const {
  if (!continuesOnly && loop.condition() && !isUniform(loop.condition()))
    return true;
  return loop.last()
      ->walk([&](Operation *jump) {
        if (targetOfJump(jump) != loop.last() || (continuesOnly && !isa<hpc::ContinueOp>(jump)))
          return WalkResult::advance();
        for (const Statement *at = tree.holding(jump)->parent; at != &loop; at = at->parent)
          if (!at->is(Kind::scope) && !(at->is(Kind::branch) && isUniform(at->condition())))
            return WalkResult::interrupt();
        return WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether every thread that will read the variable again makes this same change to it.
bool Uniformity::isUpdatedInStep(Operation *writer, const Statement &declaration, Role role) const {
  auto assign = dyn_cast<hpc::AssignOp>(writer);
  const Statement *update = tree.holding(writer);
  Value variable = declaration.variable;
  if (!assign || assign.getObject() != variable || assign.getIsVolatile() ||
      !update->is(Kind::simple) || update->last() != writer || !isReached(*update) ||
      (assign.getValue() && !isUniform(assign.getValue())))
    return false;
  if (role == Role::Induction &&
      (!llvm::is_contained({"+=", "-=", "++", "--"}, assign.getSpelling()) ||
       (assign.getValue() && !assign.getValue().getType().isInteger())))
    return false;

  for (const Statement *inner = update; inner->parent != declaration.parent;
       inner = inner->parent) {
    const Statement &outer = *inner->parent;
    if (outer.is(Kind::branch) && !isUniform(outer.condition()))
      return false;
    if (!outer.is(Kind::loop))
      continue;
    if (!llvm::is_contained(outer.rest, inner) && isDivergent(outer, /*continuesOnly=*/true))
      return false;
    const auto comesLater = [&](Operation *user) {
      const Statement *reader = tree.holding(user);
      return reader->number > outer.number && !reader->isWithin(&outer);
    };
    if (isDivergent(outer, /*continuesOnly=*/false) &&
        (outer.loop() != declaration.loop() || llvm::any_of(variable.getUsers(), comesLater)))
      return false;
  }
  return true;
}

Value Uniformity::updatedBy(const Statement &statement) const {
  auto assign = dyn_cast_or_null<hpc::AssignOp>(statement.last());
  return assign && statement.is(Kind::simple) && roleOf(assign.getObject()) != Role::Varying &&
                 assign.getObject().getDefiningOp<hpc::VarOp>()
             ? assign.getObject()
             : Value();
}

bool Uniformity::holdsOfVariable(Value variable, Claim claim, const Statement *at) const {
  if (claim == Claim::Pure)
    return true;
  if (auto declared = variable.getDefiningOp<hpc::VarOp>();
      declared && declared.getStorage() != hpc::Storage::automatic)
    return true;
  const Role role = roleOf(variable);
  if (claim == Claim::Uniform || role == Role::Varying)
    return role == Role::Uniform;
  if (variable.getDefiningOp<hpc::BindOp>())
    return true;
  // It must keep its value for as long as anything that is declared at `at` lives.
  return llvm::all_of(effects.useOf(variable).writers, [&](Operation *writer) {
    const Statement *update = tree.holding(writer);
    if (!at->variable || update->number < at->number)
      return true;
    // The last statement of the scope is a uniform update, so it cannot read what is derived.
    return !update->isWithin(at->parent) ||
           (at->parent->is(Kind::loop) &&
            (llvm::is_contained(at->parent->rest, update) || update == at->parent->body.back()));
  });
}

bool Uniformity::holdsOfOp(Operation *op, Claim claim) const {
  if (isa<hpc::ThreadIdOp>(op))
    return claim != Claim::Uniform;
  if (auto load = dyn_cast<hpc::LoadOp>(op))
    return !load.getIsVolatile() && (claim != Claim::Derived || isLocalObject(load.getObject()));
  if (auto opaque = dyn_cast<hpc::OpaqueOp>(op))
    return opaque.getEffect() == hpc::OpaqueEffects::none && opaque.getConstruct() != "LambdaExpr";
  if (isa<hpc::CallOp, hpc::SymbolOp>(op) || hpc::apiFunctionOf(op)) {
    const Effects does = effects.of(op);
    return !does.writes && !does.ordered && !does.synchronizes &&
           (claim == Claim::Pure || !does.needsIndices) && (claim != Claim::Derived || !does.reads);
  }
  return !isa<hpc::AssignOp, hpc::ThisOp, hpc::LaunchOp>(op);
}

bool Uniformity::holds(Value value, Claim claim, const Statement *at) const {
  Operation *op = value.getDefiningOp();
  if (isa<hpc::VarOp, hpc::BindOp>(op))
    return holdsOfVariable(value, claim, at);
  // A branch of type void yields nothing that would lead to its ops.
  if (isa<hpc::SelectOp>(op) && isa<NoneType>(value.getType()))
    return false;
  // A call without a value, as in `(prepare(), 1)`, is beyond this one's reach.
  if (auto opaque = dyn_cast<hpc::OpaqueOp>(op); opaque && opaque.getConstruct() == "void")
    return false;
  return holdsOfOp(op, claim) &&
         llvm::all_of(partsOf(op), [&](Value part) { return holds(part, claim, at); });
}

bool Uniformity::variesAlongX(Value value) const {
  Operation *op = value.getDefiningOp();
  if (auto index = dyn_cast<hpc::ThreadIdOp>(op))
    return index.getDimension() == hpc::Dimension::x;
  if (!isa<hpc::VarOp, hpc::BindOp>(op))
    return llvm::any_of(partsOf(op), [&](Value part) { return variesAlongX(part); });
  if (isUniform(value))
    return false;
  return roleOf(value) == Role::Varying || variesAlongX(initialValueOf(value));
}

bool Uniformity::isLinear(Value variable) const {
  const Statement *declaration = tree.declaring(variable);
  if (!declaration || !declaration->anchor || !variable.getDefiningOp<hpc::VarOp>() ||
      !isIndexType(typeOfObject(variable)))
    return false;
  const ObjectUse &use = effects.useOf(variable);
  Value initial = initialValueOf(variable);
  // Such a variable gets a second one after it, and is never stored.
  const bool fits = isReached(*declaration)
                        ? roleOf(variable) == Role::Derived || roleOf(variable) == Role::Induction
                        : !hpc::StatementOp(declaration->anchor).getHeader() && !use.escapes &&
                              use.writers.empty();
  return fits && initial && hasNoSideEffect(initial) && !linearPath(initial).empty();
}

/// Unlike a linear value, this one has no other part that varies along x.
bool Uniformity::isConsecutive(Value value) const {
  const SmallVector<Operation *> path = linearPath(value);
  for (size_t step = 0; step + 1 < path.size(); ++step)
    for (Value operand : path[step]->getOperands())
      if (operand.getDefiningOp() != path[step + 1] && variesAlongX(operand))
        return false;
  return !path.empty() && (isa<hpc::ThreadIdOp>(path.back()) ||
                           isConsecutive(initialValueOf(path.back()->getOperand(0))));
}

bool Uniformity::isConvex(Value condition, bool outcome) const {
  if (!variesAlongX(condition))
    return true;
  if (auto negation = condition.getDefiningOp<hpc::UnaryOp>())
    return negation.getSpelling() == "!" && isConvex(negation.getOperand(), !outcome);
  if (auto select = condition.getDefiningOp<hpc::SelectOp>()) {
    // `&&` has only its first arm, and `||` its second.
    const SmallVector<Value> parts = partsOf(select);
    return parts.size() == 2 &&
           select->getRegion(outcome ? 0 : 1).front().back().getNumOperands() &&
           isConvex(parts[0], outcome) && isConvex(parts[1], outcome);
  }
  auto test = condition.getDefiningOp<hpc::BinaryOp>();
  if (!test || !llvm::is_contained({"<", "<=", ">", ">="}, test.getSpelling()))
    return false;
  const bool isLeft = variesAlongX(test.getLeft());
  Value index = isLeft ? test.getLeft() : test.getRight();
  const bool isUpperBound = (test.getSpelling().front() == '<') == (isLeft == outcome);
  // An unsigned index that has wrapped around below 0 passes any lower bound.
  return isConsecutive(index) && !variesAlongX(isLeft ? test.getRight() : test.getLeft()) &&
         (isUpperBound || index.getType().isSignedInteger(32) ||
          index.getDefiningOp<hpc::ThreadIdOp>());
}

SmallVector<Operation *> Uniformity::linearPath(Value value) const {
  Operation *op = value.getDefiningOp();
  if (!isIndexType(value.getType()))
    return {};
  if (auto index = dyn_cast<hpc::ThreadIdOp>(op); index && variesAlongX(value))
    return {op};
  if (auto load = dyn_cast<hpc::LoadOp>(op); load && isLinear(load.getObject()))
    return {op};
  SmallVector<Operation *> path;
  if (auto conversion = dyn_cast<hpc::CastOp>(op)) {
    path = linearPath(conversion.getOperand());
  } else if (auto sum = dyn_cast<hpc::BinaryOp>(op);
             sum && llvm::is_contained({"+", "-"}, sum.getSpelling())) {
    path = linearPath(sum.getLeft());
    if (path.empty() && sum.getSpelling() == "+")
      path = linearPath(sum.getRight());
  }
  if (!path.empty())
    path.insert(path.begin(), op);
  return path;
}

} // namespace hpcm
