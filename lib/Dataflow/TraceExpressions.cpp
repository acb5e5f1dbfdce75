// Numbers are taken for those of mathematics. An index that wraps around leads outside its array.
#include "Tracer.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

using simulation::targetOf;

bool isTracked(Type type) { return type.isInteger() || simulation::isAddress(type); }

/// A constant that has wrapped around is not known, and nor is one that is meant to.
Known fitted(Known value, Type type) {
  const std::optional<int64_t> constant = value.number ? value.number->constant() : std::nullopt;
  if (!constant || !type.isInteger() || type.isInteger(1))
    return value;
  const unsigned bits = std::min(type.getIntOrFloatBitWidth(), 60U);
  return llvm::isIntN(bits, *constant) && (type.isSignedInteger() || *constant >= 0) ? value
                                                                                     : Known();
}

std::optional<int64_t> fold(StringRef spelling, int64_t left, int64_t right) {
  if (spelling == "==" || spelling == "!=")
    return (left == right) == (spelling == "==");
  if (spelling == "<" || spelling == ">=")
    return (left < right) == (spelling == "<");
  if (spelling == ">" || spelling == "<=")
    return (left > right) == (spelling == ">");
  if ((spelling == "/" || spelling == "%") && right > 0)
    return spelling == "/" ? left / right : left % right;
  return std::nullopt;
}

} // namespace

Known Tracer::unknownValue(Value value, Time since, StringRef name) {
  if (value.getType().isInteger())
    return {memory.newNumber(since)};
  if (!simulation::isAddress(value.getType()) && !simulation::isIterator(value.getType()))
    return {};
  return {{}, {&memory.newRoot(Root::pointee, pointsTo.targetsOf(value), name, since)}};
}

Known Tracer::valueOf(Value value) {
  Known &known = active->values[value];
  known = fitted(std::move(known), value.getType());
  const bool lacks =
      value.getType().isInteger() ? !known.number || !known.number->isValid() : !known.address.root;
  if (lacks)
    known = unknownValue(value, memory.tick());
  return known;
}

Address Tracer::addressOf(Value value) {
  Address address = valueOf(value).address;
  return address.root ? address
                      : Address{&memory.newRoot(Root::pointee, pointsTo.targetsOf(value), "",
                                                memory.tick())};
}

Sum Tracer::numberOf(const Known &value) {
  return value.number ? *value.number : memory.newNumber();
}

Sum Tracer::bytesOf(Type type) {
  if (type.isIntOrFloat())
    return (type.getIntOrFloatBitWidth() + 7) / 8;
  if (simulation::isAddress(type))
    return 8;
  if (isa<NoneType>(type))
    return 1;
  if (auto array = dyn_cast<hpc::ArrayType>(type)) {
    // Two arrays of variable length have one type.
    return bytesOf(array.getElement()) *
           (array.getSize() ? Sum(array.getSize()) : memory.newNumber());
  }
  auto [known, isFirst] = sizes.try_emplace(type);
  if (isFirst) {
    known->second = memory.newNumber(0);
    trace.givens.sums.push_back(known->second - 1);
  }
  return known->second;
}

const Root *Tracer::staticRoot(Operation *definition, Value use) {
  const Root *&known = statics[definition];
  if (!known) {
    Root &root = memory.newRoot(Root::variable, pointsTo.targetsOf(use),
                                definition->getAttrOfType<StringAttr>("source_name"), 0);
    root.definition = definition;
    // All `extern __shared__` arrays are one, and a weak or foreign symbol may have two names.
    if (isa<hpc::GlobalOp>(definition) && !definition->hasAttr(hpc::definedAttribute))
      root.kind = Root::pointee;
    known = &root;
  }
  return known;
}

Known Tracer::declare(hpc::VarOp variable) {
  if (variable.getStorage() != hpc::Storage::automatic) {
    const Address address{staticRoot(variable, variable)};
    if (variable.getInitial() && !variable.getInitial().getDefiningOp<hpc::ConstantOp>())
      access(Event::write, variable, {address});
    return {{}, address};
  }
  const Known initial = variable.getInitial() ? valueOf(variable.getInitial()) : Known();
  Root &root = memory.newRoot(Root::variable, pointsTo.targetsOf(variable),
                              variable.getSourceName(), memory.tick());
  root.definition = variable;
  root.frame = &active->frame;
  root.isPrivate = isPrivate(variable);
  // A constructor has made the object already, and may have left pointers to it.
  if (isa<hpc::NamedType, hpc::ArrayType>(targetOf(variable.getType())) && variable.getInitial())
    root.since = std::max(scope->since, active->frame.since);
  store(variable, {&root}, targetOf(variable.getType()), initial);
  return {{}, {&root}};
}

Known Tracer::load(Operation *op, const Address &address, Value result) {
  const Type type = result.getType();
  const Section section{address, bytesOf(type)};
  if (!address.root->isPrivate || active->isWatched)
    access(Event::read, op, section);
  if (!isTracked(type))
    return {};
  const StringRef name =
      address.steps.empty() ? address.root->name : address.steps.back().field.getValue();
  Known value = memory.load(section, scope, type, [&](Time since) {
    Known made = unknownValue(result, since, name);
    if (isa<hpc::LoadOp>(op) && program.ownership.isOwner(op->getOperand(0)))
      trace.roots.back().container = address;
    return made;
  });
  if (value.address.root && value.address.root->container == address)
    value.address.root->lastSeen = memory.tick();
  return value;
}

void Tracer::store(Operation *op, const Address &address, Type type, const Known &value) {
  const Section section{address, bytesOf(type)};
  const bool isKnown =
      type.isInteger() ? value.number.has_value() : isTracked(type) && value.address.root;
  memory.store(section, scope, type, isKnown ? std::optional(value) : std::nullopt);
  // A root is named after the first variable that points to it.
  if (value.address.root && value.address.root->name.empty())
    const_cast<Root *>(value.address.root)->name =
        address.steps.empty() ? address.root->name : address.steps.back().field.getValue();
  if (address.root->isPrivate && !active->isWatched)
    return;
  Event &event = add(Event::write, op);
  event.section = section;
  event.stored = value.address.root;
}

Known Tracer::assign(hpc::AssignOp op) {
  const Address address = addressOf(op.getObject());
  const Type type = targetOf(op.getObject().getType());
  const StringRef spelling = op.getSpelling();
  Known before, value = op.getValue() ? valueOf(op.getValue()) : Known{Sum(1)};
  if (spelling != "=") {
    const Section section{address, bytesOf(type)};
    if (!address.root->isPrivate || active->isWatched)
      access(Event::read, op, section);
    const bool isExact =
        (isa<hpc::PointerType>(type) || (type.isInteger() && type.getIntOrFloatBitWidth() >= 32)) &&
        value.number;
    if (isExact)
      before = memory.load(section, scope, type, [&](Time since) {
        if (type.isInteger())
          return Known{memory.newNumber(since)};
        return Known{{},
                     {&memory.newRoot(Root::pointee, pointsTo.contentsOf(op.getObject()),
                                      address.root->name, since)}};
      });
    const StringRef operation = op.getValue() ? spelling.drop_back() : spelling.take_front();
    if (isExact && type.isInteger()) {
      // `n /= 2u` works on unsigned numbers.
      value = StringRef("+-*").contains(operation)
                  ? fitted(evaluateBinary(operation, {}, before, value, {}), type)
                  : Known();
    } else if (isExact) {
      const Sum step = *value.number * bytesOf(targetOf(type));
      value = before;
      value.address.offset =
          operation == "+" ? before.address.offset + step : before.address.offset - step;
    } else {
      value = {};
    }
  }
  store(op, address, type, value);
  if (op.getIsVolatile())
    add(Event::broad, op, joinsThreads);
  if (isa<hpc::RefType>(op.getType()))
    return {{}, address};
  return op.getPostfix() ? before : value;
}

Known Tracer::evaluateBinary(StringRef spelling, Value pointer, const Known &first,
                             const Known &second, Value result) {
  if (spelling == ",")
    return second;
  if (pointer && result && isa<hpc::PointerType>(result.getType())) {
    const Known &base = first.address.root ? first : second,
                &index = first.address.root ? second : first;
    if (!base.address.root)
      return {};
    const Sum step = numberOf(index) * bytesOf(targetOf(result.getType()));
    Known moved = base;
    moved.address.offset =
        spelling == "+" ? base.address.offset + step : base.address.offset - step;
    return moved;
  }
  if (!first.number || !second.number)
    return {};
  const Sum &left = *first.number, &right = *second.number;
  if (spelling == "+")
    return {left + right};
  if (spelling == "-")
    return {left - right};
  if (spelling == "*")
    return {left * right};
  if (left.constant() && right.constant())
    if (std::optional<int64_t> folded = fold(spelling, *left.constant(), *right.constant()))
      return {Sum(*folded)};
  if (!left.isValid() || !right.isValid())
    return {};
  auto [known, isFirst] = operations.try_emplace({spelling, left, right});
  if (isFirst)
    known->second = memory.newNumber(std::max(trace.ageOf(left), trace.ageOf(right)));
  return {known->second};
}

Known Tracer::evaluateCast(hpc::CastOp op) {
  const Type from = op.getOperand().getType(), to = op.getType();
  Known value = valueOf(op.getOperand());
  if (simulation::isAddress(from) && simulation::isAddress(to)) {
    // A base class may lie anywhere in its object.
    if (isa<hpc::NamedType>(targetOf(from)) && isa<hpc::NamedType>(targetOf(to)) &&
        targetOf(from) != targetOf(to)) {
      Known moved = value;
      auto [shift, isFirst] = operations.try_emplace(
          {cast<hpc::NamedType>(targetOf(to)).getSpelling(), bytesOf(targetOf(from)), 0});
      if (isFirst)
        shift->second = memory.newNumber(0);
      moved.address.offset = moved.address.offset + shift->second;
      return moved;
    }
    return value;
  }
  if (!value.number || !to.isInteger())
    return {};
  const std::optional<int64_t> constant = value.number->constant();
  if (to.isInteger(1))
    return constant ? Known{Sum(*constant != 0)} : from.isInteger(1) ? value : Known();
  if (constant)
    return value;
  return to.getIntOrFloatBitWidth() >= 32 ? value : Known();
}

Known Tracer::evaluate(Operation *op) {
  if (const api::Name *function = hpc::apiFunctionOf(op))
    return callApi(op, *function);
  if (auto direct = dyn_cast<hpc::CallOp>(op))
    return call(op, direct.getArguments());
  if (auto launch = dyn_cast<hpc::LaunchOp>(op))
    return call(op, launch.getArguments());
  if (auto constant = dyn_cast<hpc::ConstantOp>(op)) {
    auto number = dyn_cast<IntegerAttr>(constant.getValue());
    if (!number || !number.getValue().isSignedIntN(60))
      return {};
    return {Sum(constant.getType().isInteger(1) ? !number.getValue().isZero()
                                                : number.getValue().getSExtValue())};
  }
  if (auto constant = dyn_cast<hpc::ApiConstantOp>(op)) {
    const std::optional<int64_t> value = api::findLegacy(constant.getLegacyName())->value;
    return value && constant.getType().isInteger() ? Known{Sum(*value)} : Known();
  }
  if (auto variable = dyn_cast<hpc::VarOp>(op))
    return declare(variable);
  if (auto read = dyn_cast<hpc::LoadOp>(op)) {
    Known value = load(op, addressOf(read.getObject()), read);
    if (!read.getIsVolatile())
      return value;
    add(Event::broad, op, joinsThreads);
    return {};
  }
  if (auto assignment = dyn_cast<hpc::AssignOp>(op))
    return assign(assignment);
  if (auto conversion = dyn_cast<hpc::CastOp>(op))
    return evaluateCast(conversion);
  if (auto binary = dyn_cast<hpc::BinaryOp>(op)) {
    const Known left = valueOf(binary.getLeft()), right = valueOf(binary.getRight());
    // The same operator on unsigned numbers is another function.
    if (binary.getLeft().getType().isUnsignedInteger() &&
        !llvm::is_contained({"+", "-", "*", ","}, binary.getSpelling()) &&
        !(left.number->constant() && right.number && right.number->constant()))
      return {};
    return evaluateBinary(binary.getSpelling(), binary.getLeft(), left, right, binary);
  }
  if (auto unary = dyn_cast<hpc::UnaryOp>(op)) {
    const Known value = valueOf(unary.getOperand());
    if (value.number && unary.getSpelling() == "-")
      return {0 - *value.number};
    return unary.getSpelling() == "!" ? evaluateBinary("==", {}, value, {Sum(0)}, {}) : Known();
  }
  if (auto element = dyn_cast<hpc::SubscriptOp>(op)) {
    Address address = addressOf(element.getBase());
    address.offset = address.offset +
                     numberOf(valueOf(element.getIndex())) * bytesOf(targetOf(element.getType()));
    return {{}, address};
  }
  if (auto member = dyn_cast<hpc::MemberOp>(op);
      member && simulation::isAddress(member.getBase().getType())) {
    Address address = addressOf(member.getBase());
    if (op->hasAttr(hpc::overlaidAttribute)) {
      address.offset = address.offset + memory.newNumber();
      return {{}, address};
    }
    address.steps.push_back({std::exchange(address.offset, 0), targetOf(member.getBase().getType()),
                             member.getFieldAttr(), targetOf(member.getType())});
    return {{}, address};
  }
  if (isa<hpc::DerefOp, hpc::AddressOfOp, hpc::BindOp>(op) && op->getNumOperands())
    return {{}, addressOf(op->getOperand(0))};
  if (auto symbol = dyn_cast<hpc::SymbolOp>(op)) {
    Operation *named = program.linkage.declarationOf(op, symbol.getSymbolAttr());
    return isa<hpc::GlobalOp>(named)
               ? Known{{}, {staticRoot(program.linkage.globalOf(named), symbol)}}
               : Known();
  }
  if (isa<hpc::ThisOp>(op)) {
    if (!active->self.root) {
      active->self = unknownValue(op->getResult(0), active->frame.since, "this").address;
      if (!active->caller)
        trace.roots.back().parameter = -1;
    }
    return {{}, active->self};
  }
  if (isa<hpc::TemporaryOp>(op)) {
    const Value value = op->getOperand(0);
    const Address address{
        &memory.newRoot(Root::variable, pointsTo.targetsOf(op->getResult(0)), "",
                        isa<hpc::NamedType>(value.getType()) ? scope->since : memory.tick())};
    store(op, address, value.getType(), valueOf(value));
    return {{}, address};
  }
  return {};
}

} // namespace hpcm::dataflow
