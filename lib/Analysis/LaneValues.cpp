#include "LaneValues.h"

#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm::lanes {
namespace {

std::optional<int64_t> constantOf(Value value) {
  auto constant = withoutCasts(value).getDefiningOp<hpc::ConstantOp>();
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : IntegerAttr();
  if (!number || number.getValue().getSignificantBits() > 33)
    return std::nullopt;
  return number.getValue().getSExtValue();
}

Spread join(Spread left, Spread right) {
  if (left == right || left == Spread::Unknown || right == Spread::Unknown)
    return std::max(left, right);
  return isUniform(left) && isUniform(right) ? Spread::Uniform : Spread::Varying;
}

Spread added(Spread left, Spread right) {
  if (std::min(left, right) <= Spread::Aligned)
    return std::max(left, right);
  return isUniform(left) && isUniform(right) ? Spread::Uniform : Spread::Varying;
}

Spread multiplied(Spread left, Spread right) {
  return isUniform(left) && isUniform(right) ? std::min(left, right) : Spread::Varying;
}

Value yielded(Region &region) {
  auto yield = region.empty() || region.front().empty()
                   ? hpc::YieldOp()
                   : dyn_cast<hpc::YieldOp>(region.front().back());
  return yield ? yield.getValue() : Value();
}

/// Whether nothing but the loads of an object, or of its fields, uses it.
bool isOnlyRead(Value object) {
  return llvm::all_of(object.getUsers(), [](Operation *user) {
    return isa<hpc::LoadOp>(user) || (isa<hpc::MemberOp>(user) && isOnlyRead(user->getResult(0)));
  });
}

/// The variable that `value` is a load of, if it keeps the value that it starts with.
hpc::VarOp fixedVariableOf(Value value) {
  auto load = value.getDefiningOp<hpc::LoadOp>();
  auto variable = load ? load.getObject().getDefiningOp<hpc::VarOp>() : hpc::VarOp();
  return variable && variable.getInitial() && isOnlyRead(variable) ? variable : hpc::VarOp();
}

/// Whether an expression gives the same value wherever it is evaluated.
bool isFixed(Value value, Frame *frame) {
  if (auto parameter = dyn_cast<BlockArgument>(value)) {
    Value argument = frame->argumentFor(parameter);
    return argument && isFixed(argument, frame->caller);
  }
  Operation *op = value.getDefiningOp();
  if (isa<hpc::LoadOp>(op))
    return bool(fixedVariableOf(value));
  return op->getNumRegions() == 0 && !hpc::hasEffects(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) { return isFixed(operand, frame); });
}

/// Looks through casts, parameters, and variables that only give a name to an expression.
void resolve(Value &value, Frame *&frame) {
  for (;;) {
    value = withoutCasts(value);
    if (auto parameter = dyn_cast<BlockArgument>(value)) {
      if (!frame->argumentFor(parameter))
        return;
      value = frame->argumentFor(parameter);
      frame = frame->caller;
    } else if (hpc::VarOp name = fixedVariableOf(value);
               name && isFixed(name.getInitial(), frame)) {
      value = name.getInitial();
    } else {
      return;
    }
  }
}

bool areAlike(Value left, Frame *leftFrame, Value right, Frame *rightFrame) {
  resolve(left, leftFrame);
  resolve(right, rightFrame);
  if (left == right && leftFrame == rightFrame)
    return true;
  Operation *leftOp = left.getDefiningOp(), *rightOp = right.getDefiningOp();
  return leftOp && rightOp && !isa<hpc::VarOp, hpc::BindOp>(leftOp) && !hpc::hasEffects(leftOp) &&
         leftOp->getNumRegions() == 0 && leftOp->getName() == rightOp->getName() &&
         leftOp->getAttrDictionary() == rightOp->getAttrDictionary() &&
         llvm::equal(leftOp->getOperands(), rightOp->getOperands(),
                     [&](Value a, Value b) { return areAlike(a, leftFrame, b, rightFrame); });
}

bool mentions(Value value, Value variable) {
  Operation *op = value.getDefiningOp();
  return value == variable ||
         (op && !isa<hpc::VarOp>(op) &&
          llvm::any_of(op->getOperands(), [&](Value part) { return mentions(part, variable); }));
}

} // namespace

Value withoutCasts(Value value) {
  while (auto conversion = value.getDefiningOp<hpc::CastOp>())
    value = conversion.getOperand();
  return value;
}

Value Frame::argumentFor(BlockArgument parameter) {
  if (!caller)
    return {};
  // A member function's object comes first, and is no parameter.
  int64_t index = int64_t(call.getArguments().size()) - parameter.getOwner()->getNumArguments() +
                  parameter.getArgNumber();
  return index >= 0 ? call.getArguments()[index] : Value();
}

void Frame::solveVariables() {
  isSolved = true;
  auto spreadOfUse = [&](hpc::VarOp variable, OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<hpc::LoadOp>(user) || (isa<hpc::MemberOp>(user) && isOnlyRead(user->getResult(0))))
      return Spread::Unknown;
    auto assign = dyn_cast<hpc::AssignOp>(user);
    if (!assign || use.getOperandNumber() != 0 || isGuarded(assign, variable->getParentOp()))
      return Spread::Varying;
    Spread value = assign.getValue() ? spreadOf(assign.getValue()) : Spread::Uniform;
    if (assign.getSpelling() == "=")
      return value;
    if (assign.getSpelling() == "+=")
      return added(variables.lookup(variable), value);
    return join(join(variables.lookup(variable), value), Spread::Uniform);
  };
  for (bool changed = true; std::exchange(changed, false);)
    function->walk([&](hpc::VarOp variable) {
      if (variable.getStorage() != hpc::Storage::automatic)
        return;
      Spread spread = variables.lookup(variable);
      if (variable.getInitial())
        spread = join(spread, spreadOf(variable.getInitial()));
      for (OpOperand &use : variable->getUses())
        spread = join(spread, spreadOfUse(variable, use));
      changed |= std::exchange(variables[variable], spread) != spread;
    });
}

Spread Frame::spreadOf(Value value) {
  if (!isSolved)
    solveVariables();
  if (auto parameter = dyn_cast<BlockArgument>(value))
    return !caller                  ? Spread::Uniform
           : argumentFor(parameter) ? caller->spreadOf(argumentFor(parameter))
                                    : Spread::Varying;
  Operation *op = value.getDefiningOp();
  if (std::optional<int64_t> number = constantOf(value))
    return *number % warpSize == 0 ? Spread::Aligned : Spread::Uniform;
  if (auto variable = dyn_cast<hpc::VarOp>(op))
    return variable.getStorage() == hpc::Storage::automatic ? variables.lookup(value)
                                                            : Spread::Uniform;
  if (auto thread = dyn_cast<hpc::ThreadIdOp>(op))
    return thread.getDimension() == hpc::Dimension::x ? Spread::Lane : Spread::Varying;
  if (auto size = dyn_cast<hpc::BlockDimOp>(op); size && size.getDimension() == hpc::Dimension::x)
    return Spread::Aligned;
  if (auto binary = dyn_cast<hpc::BinaryOp>(op))
    return spreadOfBinary(binary);
  if (isa<hpc::LoadOp, hpc::CastOp, hpc::BindOp>(op) && op->getNumOperands() == 1)
    return spreadOf(op->getOperand(0));
  if (auto symbol = dyn_cast<hpc::SymbolOp>(op))
    return symbol.getSymbol().contains("threadIdx") ? Spread::Varying : Spread::Uniform;

  const api::Name *intrinsic = hpc::apiFunctionOf(op);
  if (intrinsic && intrinsic->legacy.ends_with("mul24"))
    return multiplied(spreadOf(op->getOperand(0)), spreadOf(op->getOperand(1)));
  if (intrinsic ? intrinsic->intrinsicClass != api::IntrinsicClass::Pure
                : isa<hpc::CallOp, hpc::OpaqueOp, hpc::BindOp, hpc::ThisOp, hpc::AssignOp>(op))
    return Spread::Varying;
  Spread spread = Spread::Uniform;
  for (Value operand : op->getOperands())
    spread = join(spread, spreadOf(operand));
  for (Region &region : op->getRegions())
    if (Value result = yielded(region))
      spread = join(spread, spreadOf(result));
  return spread;
}

Spread Frame::spreadOfBinary(hpc::BinaryOp op) {
  Spread left = spreadOf(op.getLeft()), right = spreadOf(op.getRight());
  StringRef spelling = op.getSpelling();
  if (spelling == "+")
    return added(left, right);
  if (spelling == "*")
    return multiplied(left, right);
  if (left == Spread::Lane) {
    Sum bound;
    bound.add(op.getRight(), this);
    int64_t number = bound.terms.empty() ? bound.constant : 0;
    bool endsWarp = bound.terms.empty() && (number + 1) % warpSize == 0;
    if ((llvm::is_contained({"<", ">=", "/"}, spelling) && right <= Spread::Aligned) ||
        (llvm::is_contained({"<=", ">"}, spelling) && endsWarp) ||
        (spelling == ">>" && number >= 5))
      return Spread::Uniform;
    if ((spelling == "&" && endsWarp) ||
        (llvm::is_contained({"%", "-"}, spelling) && right <= Spread::Aligned))
      return Spread::Lane;
  }
  return join(join(left, right), Spread::Uniform);
}

bool Frame::hasUniformCondition(Operation *op) {
  if (isa<hpc::IfOp, hpc::SelectOp, hpc::SwitchOp>(op))
    return isUniform(spreadOf(op->getOperand(0)));
  if (auto loop = dyn_cast<hpc::LoopOp>(op)) {
    Value condition = yielded(loop.getCondition());
    return !condition || isUniform(spreadOf(condition));
  }
  return isa<hpc::ScopeOp>(op);
}

bool Frame::diverges(Operation *op) {
  if (!hasUniformCondition(op))
    return true;
  if (!isa<hpc::LoopOp, hpc::SwitchOp>(op))
    return false;
  // A lane that leaves the kernel is waited for by nobody.
  auto partsLanes = [&](Operation *jump) {
    bool leaves = isa<hpc::GotoOp>(jump) || (caller && isa<hpc::ReturnOp>(jump)) ||
                  (isa<hpc::BreakOp, hpc::ContinueOp>(jump) &&
                   (!isa<hpc::LoopOp>(op) || jump->getParentOfType<hpc::LoopOp>() == op));
    for (Operation *guard = jump->getParentOp(); leaves && jump != op && guard != op;
         guard = guard->getParentOp())
      if (!hasUniformCondition(guard))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return op->walk(partsLanes).wasInterrupted();
}

bool Frame::isGuarded(Operation *op, Operation *within) {
  for (op = op->getParentOp(); op != within && op != function; op = op->getParentOp())
    if (diverges(op))
      return true;
  return false;
}

void Sum::add(Value value, Frame *frame, bool negate) {
  resolve(value, frame);
  auto binary = value.getDefiningOp<hpc::BinaryOp>();
  if (std::optional<int64_t> number = constantOf(value)) {
    constant += negate ? -*number : *number;
  } else if (binary && (binary.getSpelling() == "+" || binary.getSpelling() == "-")) {
    add(binary.getLeft(), frame, negate);
    add(binary.getRight(), frame, negate != (binary.getSpelling() == "-"));
  } else {
    terms.push_back({value, frame, negate});
  }
}

std::optional<SmallVector<Term>> Sum::termsBeyond(const Sum &other) const {
  SmallVector<Term> rest = terms;
  for (const Term &wanted : other.terms) {
    auto *found = llvm::find_if(rest, [&](const Term &term) {
      return term.isNegated == wanted.isNegated && term.isOuter == wanted.isOuter &&
             areAlike(term.value, term.frame, wanted.value, wanted.frame);
    });
    if (found == rest.end())
      return std::nullopt;
    rest.erase(found);
  }
  return rest;
}

bool Sum::hasTermsOf(const Sum &other) const {
  return terms.size() == other.terms.size() && termsBeyond(other);
}

Spread Sum::spreadOfTerms() const {
  // An address need not be aligned for consecutive lanes to have consecutive elements.
  Spread spread = Spread::Uniform;
  for (const Term &term : terms)
    if (Spread part = term.frame->spreadOf(term.value); !isUniform(part))
      spread = isUniform(spread) && !term.isOuter && !term.isNegated ? part : Spread::Varying;
  return spread;
}

bool Sum::reads(Value variable) const {
  return llvm::any_of(terms, [&](const Term &term) { return mentions(term.value, variable); });
}

Address::Address(Value object, Frame *frame) { followObject(object, frame, false); }

void Address::addIndex(Value value, Frame *frame, bool negate, bool isOuter) {
  if (isOuter)
    index.terms.push_back({value, frame, negate, true});
  else
    index.add(value, frame, negate);
}

void Address::followObject(Value object, Frame *frame, bool isOuter) {
  object = withoutCasts(object);
  array = object.getAsOpaquePointer();
  Operation *op = object.getDefiningOp();
  if (!op) {
    if (Value argument = frame->argumentFor(cast<BlockArgument>(object)))
      followObject(argument, frame->caller, isOuter);
  } else if (auto element = dyn_cast<hpc::SubscriptOp>(op)) {
    addIndex(element.getIndex(), frame, false, isOuter);
    followPointer(element.getBase(), frame, isOuter);
  } else if (auto target = dyn_cast<hpc::DerefOp>(op)) {
    followPointer(target.getPointer(), frame, isOuter);
  } else if (auto member = dyn_cast<hpc::MemberOp>(op)) {
    fields = ("." + member.getField() + ";" + fields).str();
    if (isa<hpc::RefType>(member.getBase().getType()))
      followObject(member.getBase(), frame, isOuter);
    else
      followPointer(member.getBase(), frame, isOuter);
  } else if (auto symbol = dyn_cast<hpc::SymbolOp>(op)) {
    array = symbol.getSymbolAttr().getAsOpaquePointer();
  } else if (auto name = dyn_cast<hpc::BindOp>(op); name && name.getObject()) {
    followObject(name.getObject(), frame, isOuter);
  } else {
    auto variable = dyn_cast<hpc::VarOp>(op);
    isPrivate =
        isa<hpc::TemporaryOp>(op) || (variable && variable.getStorage() == hpc::Storage::automatic);
  }
}

void Address::followPointer(Value pointer, Frame *frame, bool isOuter) {
  pointer = withoutCasts(pointer);
  // An array that decays. What was indexed to reach it is a row.
  if (isa<hpc::RefType>(pointer.getType()) && !pointer.getDefiningOp<hpc::AssignOp>())
    return followObject(pointer, frame, true);
  array = pointer.getAsOpaquePointer();
  Operation *op = pointer.getDefiningOp();
  if (!op) {
    if (Value argument = frame->argumentFor(cast<BlockArgument>(pointer)))
      followPointer(argument, frame->caller, isOuter);
  } else if (auto address = dyn_cast<hpc::AddressOfOp>(op)) {
    followObject(address.getObject(), frame, isOuter);
  } else if (auto sum = dyn_cast<hpc::BinaryOp>(op); sum && sum.getSpelling() != ",") {
    bool pointerIsLeft = isa<hpc::PointerType>(sum.getLeft().getType());
    addIndex(pointerIsLeft ? sum.getRight() : sum.getLeft(), frame, sum.getSpelling() == "-",
             isOuter);
    followPointer(pointerIsLeft ? sum.getLeft() : sum.getRight(), frame, isOuter);
  } else if (isa<hpc::ThisOp>(op)) {
    array = op->getName().getAsOpaquePointer();
  } else if (auto load = dyn_cast<hpc::LoadOp>(op)) {
    auto variable = load.getObject().getDefiningOp<hpc::VarOp>();
    if (variable && !through)
      through = variable;
    if (!variable || !isOnlyRead(variable))
      index.terms.push_back({pointer, frame, false, true});
    if (variable && variable.getInitial())
      return followPointer(variable.getInitial(), frame, isOuter);
    // Whatever the pointer is kept in stands for what it points to.
    followObject(load.getObject(), frame, true);
    fields = "*" + fields;
    isPrivate = false;
  }
}

} // namespace hpcm::lanes
