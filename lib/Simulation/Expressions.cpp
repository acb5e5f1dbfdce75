#include "Interpreter.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

using mlir::Operation;
using Space = Object::Space;
using With = Overwrite::With;

bool isPointer(mlir::Type type) { return mlir::isa<hpc::PointerType>(type); }

/// The value as a pointer of this type, which says more of its target than `void *` does.
Value viewedAs(Value value, mlir::Type type, Time now) {
  if (!isPointer(type) || value.isInteger())
    return value;
  const mlir::Type element = elementOf(targetOf(type));
  if (!mlir::isa<mlir::NoneType>(element) && (!value.view || !element.isInteger(8))) {
    value.view = element;
    value.born = now;
  }
  return value;
}

/// Whether no one else has the object that `value` is the contents of.
bool isNewObject(mlir::Value value) {
  if (auto conversion = value.getDefiningOp<hpc::CastOp>())
    return isNewObject(conversion.getOperand());
  auto call = value.getDefiningOp<hpc::CallOp>();
  auto opaque = value.getDefiningOp<hpc::OpaqueOp>();
  return (call && call.getImplicit()) || (opaque && opaque.getConstruct() == "InitListExpr");
}

bool isConstant(mlir::Region &initializer) {
  auto look = [](Operation *each) {
    return mlir::isa<hpc::CallOp, hpc::LoadOp>(each) || hpc::apiFunctionOf(each)
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  };
  return !initializer.walk(look).wasInterrupted();
}

} // namespace

bool isRecord(mlir::Type type) { return mlir::isa<hpc::NamedType>(type) && !bytesOf(type); }

Value Interpreter::valueOf(mlir::Value value) const {
  // A `goto` or a `case` may have passed over a declaration.
  auto found = frame->values.find(value);
  return found != frame->values.end()
             ? found->second
             : Value::unknown(mix(memory.salt, rank.entered, value.getAsOpaquePointer()));
}

void Interpreter::setResult(Operation *op, const Value &value) {
  if (op->getNumResults())
    frame->values[op->getResult(0)] = viewedAs(value, op->getResult(0).getType(), guards.now());
}

void Interpreter::noteAccess(const Value &address, int64_t bytes, bool isWrite, Operation *op) {
  if (rank.requests.empty() && address.object->space != Space::Device && !address.object->isWatched)
    return;
  for (const auto &watcher : watchers)
    watcher->onAccess({address, bytes, isWrite, siteOf(op)});
  if (!isWrite)
    rank.requests.noteCopy(*address.object);
}

Value Interpreter::read(const Value &pointer, mlir::Type type, Operation *op) {
  const Value address = memory.resolve(pointer, type);
  noteAccess(address, bytesOf(type).value_or(0), /*isWrite=*/false, op);
  return isRecord(type) ? address : memory.load(address, type);
}

void Interpreter::write(const Value &pointer, mlir::Type type, const Value &value, Operation *op) {
  const Value address = memory.resolve(pointer, type);
  noteAccess(address, bytesOf(type).value_or(0), /*isWrite=*/true, op);
  initialize(address, type, value);
}

void Interpreter::initialize(const Value &address, mlir::Type type, const Value &value) {
  if (!mlir::isa<hpc::ArrayType>(type) && !isRecord(type))
    return memory.store(address, type, value);
  if (value.isAddress())
    rank.requests.noteCopy(*value.object);
  if (isRecord(type))
    memory.assignRecord(address, value);
  else
    memory.assignArray(address, value);
}

Value Interpreter::hiddenField(const Value &record, llvm::StringRef name, mlir::Type type) {
  return memory.field(memory.resolve(record, {}), mlir::StringAttr::get(&program.context, name),
                      type);
}

Value Interpreter::declare(hpc::VarOp variable) {
  const mlir::Type type = targetOf(variable.getType());
  const mlir::Value initial = variable.getInitial();
  const Value value = initial ? valueOf(initial) : Value();
  Object *object = nullptr;
  if (variable.getStorage() != hpc::Storage::automatic) {
    Object *&known = statics[variable];
    if (known)
      return Value::address(*known, guards.now());
    // Code that was not followed may have been here first.
    const bool isFirst = rank.isWholeProgram() && !guards.current()->parent;
    object = known =
        &memory.create(variable, Space::Static, type,
                       isFirst && !initial ? With::Zero : With::Unknown, classOfStatic(variable));
    if (isFirst && initial)
      memory.atStart([&] { initialize(Value::address(*object, 0), type, value); });
  } else if (initial && value.isAddress() && !isPointer(type) && isNewObject(initial) &&
             value.object->origin == initial.getDefiningOp()) {
    object = value.object;
    object->origin = variable;
  } else {
    object = &memory.create(variable, Space::Automatic, type, With::Nothing);
    if (initial)
      initialize(Value::address(*object, 0), type, value);
  }
  object->name = variable.getSourceName();
  return Value::address(*object, guards.now());
}

Value Interpreter::bind(hpc::BindOp reference) {
  if (!reference.getObject()) {
    const auto pointer = hpc::PointerType::get(&program.context, targetOf(reference.getType()));
    return memory.load(hiddenField(frame->self, reference.getSourceName(), pointer), pointer);
  }
  const Value object = valueOf(reference.getObject());
  Memory::expose(object);
  return object;
}

Object &Interpreter::globalObject(Definition &global) {
  auto op = mlir::cast<hpc::GlobalOp>(global.op);
  const mlir::StringAttr symbol = op.getSymNameAttr();
  const void *key = op->hasAttr(hpc::internalAttribute) ? &global : symbol.getAsOpaquePointer();
  if (Object *known = statics.lookup(key))
    return *known;
  mlir::Region &initializer = program.bodyOf(global);
  // The only initializers from outside the tree are those of the C++ bindings' constants.
  const bool isForeign = op->hasAttr(hpc::systemAttribute);
  // Without its `main`, only a number that no code names as a target keeps its first value.
  const bool isKnown =
      isForeign ? !initializer.empty()
                : global.isDefined &&
                      (rank.isWholeProgram() || (op.getType().isInteger() && !initializer.empty() &&
                                                 !program.isEverWritten(symbol)));
  Object &object = memory.create(op, Space::Static, op.getType(),
                                 isKnown && initializer.empty() ? With::Zero : With::Unknown,
                                 classOfGlobal(symbol));
  object.name = op.getSourceName();
  statics[key] = &object;
  const Value address = Value::address(object, 0);

  if (!rank.isWholeProgram() && rank.job.size &&
      (program.holdsRank(symbol) || program.holdsSize(symbol))) {
    const Value value = program.holdsRank(symbol)
                            ? Value::integer(rank.number, 0, Value::Meaning::Rank)
                            : Value::integer(*rank.job.size, 0, Value::Meaning::Size);
    memory.atStart([&] { memory.store(address, op.getType(), value); });
  } else if (isKnown && !initializer.empty() && (isForeign || isConstant(initializer))) {
    Frame own{&global, frame, frame->site, frame->depth + 1, fresh()};
    const llvm::SaveAndRestore entered(frame, &own);
    memory.atStart([&] {
      std::ignore = runRegion(initializer);
      initialize(address, op.getType(), valueOf(initializer.front().back().getOperand(0)));
    });
  }
  return object;
}

Value Interpreter::valueOfSymbol(hpc::SymbolOp symbol) {
  Definition &definition =
      program.resolve(*frame->function->unit, symbol.getSymbolAttr().getAttr());
  if (mlir::isa<hpc::GlobalOp>(definition.op))
    return Value::address(globalObject(definition), guards.now());
  return {.kind = Value::Kind::Function, .function = &definition};
}

Value Interpreter::convert(hpc::CastOp conversion) {
  Value value = valueOf(conversion.getOperand());
  const mlir::Type from = conversion.getOperand().getType(), to = conversion.getType();
  if (to.isInteger(1))
    return from.isInteger(1) ? value : compute(value, "!=", integer(0), from);
  if (to.isFloat() || (from.isFloat() && to.isInteger()))
    return Value::unknown(mix(value.identity(), to));
  if (value.isInteger()) {
    value.number = wrap(value.number, to);
    return value;
  }
  if (!value.isAddress())
    return value;
  // Through a number or an unrelated class, the same bytes would pass for other cells.
  if (to.isInteger() || (conversion.getWritten() && isRecord(targetOf(to)) &&
                         value.object->element && value.object->element != targetOf(to))) {
    Memory::expose(value);
    return Value::unknown(mix(memory.salt, value.identity()));
  }
  return value;
}

void Interpreter::noteNamedSize(const Value &left, llvm::StringRef spelling, const Value &right) {
  using enum Value::Meaning;
  if (!left.isInteger() || !right.isInteger() ||
      !llvm::is_contained({"==", "!=", "<", ">", "<=", ">="}, spelling))
    return;
  const bool isSwapped = left.meaning == Plain;
  const Value &own = isSwapped ? right : left, &constant = isSwapped ? left : right;
  if (constant.meaning != Plain || (own.meaning != Rank && own.meaning != Size))
    return;
  const bool isEquality = spelling == "==" || spelling == "!=";
  const bool isAbove =
      isEquality ? own.meaning == Rank : (spelling == ">" || spelling == "<=") != isSwapped;
  if (const int64_t size = constant.number + isAbove;
      size > 1 && size < INT_MAX &&
      (own.meaning == Size ? isEquality || size > rank.job.size : size > rank.job.size))
    rank.trace.namedSizes.insert(int(size));
}

Value Interpreter::combine(const Value &left, mlir::Type leftType, llvm::StringRef spelling,
                           const Value &right, mlir::Type rightType) {
  if (spelling == ",")
    return right;
  if (spelling == "+" && isPointer(rightType))
    return combine(right, rightType, spelling, left, leftType);
  if ((spelling == "+" || spelling == "-") && isPointer(leftType) && !isPointer(rightType))
    return memory.advance(
        left, targetOf(leftType),
        compute(integer(0), spelling, right, mlir::IndexType::get(&program.context)));
  noteNamedSize(left, spelling, right);
  Value result = compute(left, spelling, right, leftType);
  // `MPI_TAG_UB + 1` is as much a key, and no tag, as `MPI_TAG_UB` is.
  if (left.isNamed("MPI_TAG_UB") && (spelling == "+" || spelling == "-"))
    result.name = left.name;
  return result;
}

Value Interpreter::assign(hpc::AssignOp op) {
  const mlir::Type type = targetOf(op.getObject().getType());
  const Value address = memory.resolve(valueOf(op.getObject()), type);
  Value value = op.getValue() ? valueOf(op.getValue()) : integer(1), before;
  if (op.getSpelling() != "=") {
    before = read(address, type, op);
    value =
        combine(before, type, op.getSpelling().drop_back(), value,
                op.getValue() ? op.getValue().getType() : mlir::IndexType::get(&program.context));
    if (value.isInteger())
      value.number = wrap(value.number, type);
  }
  write(address, type, value, op);
  return mlir::isa<hpc::RefType>(op.getType()) ? address : op.getPostfix() ? before : value;
}

void Interpreter::evaluate(Operation *op) {
  const mlir::Type type = op->getResult(0).getType();
  auto operand = [&](unsigned index) { return valueOf(op->getOperand(index)); };
  const Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case([&](hpc::LoadOp load) {
            const Value value = read(operand(0), type, op);
            return load.getIsVolatile() ? fresh() : value;
          })
          .Case([&](hpc::CastOp conversion) { return convert(conversion); })
          .Case([&](hpc::ConstantOp constant) {
            if (auto name = op->getAttrOfType<mlir::StringAttr>(hpc::standsForAttribute))
              return simulation::constant(name, guards.now());
            auto number = mlir::dyn_cast<mlir::IntegerAttr>(constant.getValue());
            return number ? integer(wrap(number.getValue().sextOrTrunc(64).getSExtValue(), type))
                          : Value::unknown(mix(constant.getValue()));
          })
          .Case([&](hpc::BinaryOp binary) {
            Value value = combine(operand(0), binary.getLeft().getType(), binary.getSpelling(),
                                  operand(1), binary.getRight().getType());
            if (value.isInteger())
              value.number = wrap(value.number, type);
            return value;
          })
          .Case([&](hpc::MemberOp member) {
            const Value record = memory.resolve(operand(0), targetOf(member.getBase().getType()));
            const bool isObject = mlir::isa<hpc::RefType>(type);
            const Value field =
                memory.field(record, member.getFieldAttr(), isObject ? targetOf(type) : type);
            return isObject ? field : read(field, type, op);
          })
          .Case([&](hpc::SubscriptOp) {
            return memory.advance(operand(0), targetOf(type), operand(1));
          })
          .Case([&](hpc::AssignOp assignment) { return assign(assignment); })
          .Case([&](hpc::VarOp variable) { return declare(variable); })
          .Case([&](hpc::SymbolOp symbol) { return valueOfSymbol(symbol); })
          .Case([&](hpc::ThisOp) {
            return hpc::sourceNameOf(frame->function->op).contains(")::operator()")
                       ? memory.load(hiddenField(frame->self, "(this)", type), type)
                       : frame->self;
          })
          .Case<hpc::DerefOp, hpc::AddressOfOp>([&](Operation *) {
            Value value = operand(0);
            value.view = {};
            return value;
          })
          .Case([&](hpc::UnaryOp unary) {
            const llvm::StringRef spelling = unary.getSpelling();
            Value value = spelling == "!"   ? compute(operand(0), "==", integer(0), type)
                          : spelling == "~" ? compute(operand(0), "^", integer(-1), type)
                                            : compute(integer(0), spelling, operand(0), type);
            if (value.isInteger())
              value.number = wrap(value.number, type);
            return value;
          })
          .Case([&](hpc::BindOp reference) { return bind(reference); })
          .Case([&](hpc::TemporaryOp) {
            if (isRecord(targetOf(type)) && operand(0).isAddress() &&
                isNewObject(op->getOperand(0)))
              return operand(0);
            const Value address = Value::address(
                memory.create(op, Space::Automatic, targetOf(type), With::Nothing), guards.now());
            initialize(address, targetOf(type), operand(0));
            return address;
          })
          .Case([&](hpc::ApiConstantOp named) {
            return constant(named.getLegacyName(), guards.now());
          })
          .Default([&](Operation *) { return fresh(); });
  setResult(op, result);
}

Value Interpreter::buildList(hpc::OpaqueOp list) {
  const mlir::Type type = list.getType(0);
  const mlir::OperandRange items = list.getInputs();
  auto array = mlir::dyn_cast<hpc::ArrayType>(type);
  auto fields = list->getAttrOfType<mlir::ArrayAttr>(hpc::fieldsAttribute);
  if (!array && !fields)
    return items.size() == 1 && items[0].getType() == type ? valueOf(items[0]) : fresh();

  // An array's last item fills what the others leave, and a long table has no items.
  const bool isShort = array && !items.empty() && items.size() != array.getSize();
  const bool endsInZero = !items.empty() && valueOf(items.back()).is(0);
  auto filler = items.empty() ? nullptr : items.back().getDefiningOp<hpc::OpaqueOp>();
  const bool isZeroed = isShort && endsInZero && filler;
  const Value address = Value::address(
      memory.create(list, Space::Automatic, type, isZeroed ? With::Zero : With::Unknown),
      guards.now());
  for (auto [index, item] : llvm::enumerate(items.drop_back(isShort))) {
    const mlir::Type itemType = array ? array.getElement() : item.getType();
    if (array && item.getType() != itemType)
      break;
    initialize(array ? memory.advance(address, itemType, integer(int64_t(index)))
                     : memory.field(address, mlir::cast<mlir::StringAttr>(fields[index]), itemType),
               itemType, valueOf(item));
  }
  return address;
}

/// Each capture is a field with the variable's name, which holds its address or that of its copy.
Value Interpreter::buildClosure(hpc::OpaqueOp lambda) {
  const Value closure = Value::address(
      memory.create(lambda, Space::Automatic, lambda.getType(0), With::Unknown), guards.now());
  const auto pointer =
      hpc::PointerType::get(&program.context, mlir::NoneType::get(&program.context));
  for (mlir::Value captured : lambda.getInputs()) {
    Value value = valueOf(captured);
    Memory::expose(value);
    Operation *source = captured.getDefiningOp();
    if (auto copy = mlir::dyn_cast<hpc::LoadOp>(source)) {
      source = copy.getObject().getDefiningOp();
      const Value place = Value::address(
          memory.create(source, Space::Automatic, copy.getType(), With::Nothing), guards.now());
      initialize(place, copy.getType(), value);
      value = place;
    }
    if (mlir::isa<hpc::ThisOp>(source))
      memory.store(hiddenField(closure, "(this)", pointer), pointer, value);
    else if (auto name = source->getAttrOfType<mlir::StringAttr>("source_name"))
      memory.store(hiddenField(closure, name, pointer), pointer, value);
  }
  return closure;
}

Value Interpreter::allocate(hpc::OpaqueOp op) {
  const mlir::Type type = targetOf(op.getType(0));
  const bool isArray = op.getConstruct() == hpc::newArrayConstruct;
  const bool hasInitializer = op.getInputs().size() > (isArray ? 1 : 0);
  const Value initial = hasInitializer ? valueOf(op.getInputs().back()) : Value();
  if (!isArray && isRecord(type) && initial.isAddress() &&
      initial.object->origin == op.getInputs().back().getDefiningOp()) {
    initial.object->space = Space::Heap;
    return initial;
  }
  Object &object =
      memory.create(op, Space::Heap, type, hasInitializer ? With::Unknown : With::Nothing);
  const Value address = Value::address(object, guards.now());
  if (isArray)
    object.bytes = object.bytes ? compute(valueOf(op.getInputs()[0]), "*", integer(*object.bytes),
                                          op.getInputs()[0].getType())
                                      .known()
                                : std::nullopt;
  else if (hasInitializer)
    initialize(address, type, initial);
  return address;
}

Interpreter::Flow Interpreter::evaluateOpaque(hpc::OpaqueOp op) {
  const llvm::StringRef construct = op.getConstruct();
  if (construct == hpc::virtualCallConstruct || construct.ends_with("CallExpr"))
    return runIndirectCall(op);
  if (construct.starts_with("OMP"))
    return runDirective(op);
  if (construct == "CXXThrowExpr")
    return exitProcess(/*succeeds=*/false);
  // Only what goes wrong comes to a handler.
  if (construct == "CXXCatchStmt")
    return branch(op, fresh(), [&](bool isCaught) {
      if (isCaught && runRegion(op.getBody()) == Flow::Next)
        return exitProcess(/*succeeds=*/false);
      return isCaught ? Flow::Jumped : Flow::Next;
    });

  Value result = fresh();
  if (construct == "member initializer") {
    const mlir::Value initial = op.getInputs()[0];
    auto names = op->getAttrOfType<mlir::ArrayAttr>(hpc::fieldsAttribute);
    const Value place =
        names ? hiddenField(frame->self, mlir::cast<mlir::StringAttr>(names[0]), initial.getType())
              : memory.resolve(frame->self, initial.getType());
    initialize(place, initial.getType(), valueOf(initial));
  } else if (construct == "reference") {
    // The member or global holds the address, under the type of its target.
    const Value holder = valueOf(op.getInputs()[0]);
    if (holder.isAddress() && op.getInputs()[0].getDefiningOp<hpc::MemberOp>())
      result = memory.load(holder, op.getType(0));
  } else if (construct == "InitListExpr") {
    result = buildList(op);
  } else if (construct == "LambdaExpr") {
    result = buildClosure(op);
  } else if (construct == "CXXNewExpr" || construct == hpc::newArrayConstruct) {
    result = allocate(op);
  } else if (llvm::is_contained(
                 {"CXXNullPtrLiteralExpr", "ImplicitValueInitExpr", "CXXScalarValueInitExpr"},
                 construct)) {
    if (!op.getType(0).isFloat())
      result = integer(0);
  } else if (construct == "CXXStdInitializerListExpr") {
    result = valueOf(op.getInputs()[0]);
  } else if (construct == "CXXTryStmt" || construct == "StmtExpr") {
    setResult(op, result);
    return runRegion(op.getBody());
  } else if (construct != "default value" && construct != "CXXDeleteExpr") {
    for (mlir::Value input : op.getInputs())
      Memory::expose(valueOf(input));
    if (op.getEffect() != hpc::OpaqueEffects::none)
      skip(op, program.behaviourOf(op, *frame->function->unit));
  }
  setResult(op, result);
  return Flow::Next;
}

} // namespace hpcm::simulation
