// The functions of the C and C++ libraries whose meaning matters to the checks.
#include "Interpreter.h"

#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

using llvm::is_contained;
using mlir::Operation;
using With = Overwrite::With;

/// Their result follows from the command line, if their arguments do.
bool readsOnlyText(llvm::StringRef name) {
  return is_contained({"atoi", "atol", "atoll", "atof", "strtol", "strtoul", "strtoll", "strtod",
                       "strcmp", "strncmp", "strcasecmp", "strlen"},
                      name);
}

} // namespace

Value Interpreter::allocateBytes(Operation *op, const Value &bytes, With contents) {
  Object &object = memory.create(op, Object::Space::Heap, {}, contents);
  object.bytes = bytes.known();
  return Value::address(object, guards.now());
}

std::optional<Value> Interpreter::callKnownFunction(Operation *op, llvm::StringRef name,
                                                    llvm::ArrayRef<Value> arguments) {
  const mlir::Type index = mlir::IndexType::get(&program.context);
  const size_t count = arguments.size();
  if (is_contained({"malloc", "alloca", "operator new"}, name) && count == 1)
    return allocateBytes(op, arguments[0], With::Nothing);
  if (is_contained({"aligned_alloc", "memalign", "realloc"}, name) && count == 2) {
    if (arguments[0].isAddress())
      rank.requests.noteCopy(*arguments[0].object);
    return allocateBytes(op, arguments[1], With::Unknown);
  }
  if (name == "calloc" && count == 2)
    return allocateBytes(op, compute(arguments[0], "*", arguments[1], index), With::Zero);
  if (is_contained({"memset", "memcpy", "memmove"}, name) && count == 3) {
    const Value target = memory.resolve(arguments[0], arguments[0].view);
    const int64_t bytes = arguments[2].known().value_or(0);
    if (!arguments[2].is(0)) {
      if (name != "memset")
        noteAccess(memory.resolve(arguments[1], arguments[1].view), bytes, /*isWrite=*/false, op);
      noteAccess(target, bytes, /*isWrite=*/true, op);
    }
    const bool zeroesAll = name == "memset" && arguments[1].is(0) && target.index() == 0 &&
                           target.object->bytes == bytes;
    memory.overwrite(*target.object, zeroesAll ? With::Zero : With::Unknown, memory.fresh());
    return arguments[0];
  }
  if ((is_contained({"move", "forward", "addressof"}, name) && count == 1) ||
      (name == "expect" && count == 2))
    return arguments[0];
  if (is_contained({"abs", "labs"}, name) && count == 1 && arguments[0].isInteger())
    return compute(integer(0), arguments[0].number < 0 ? "-" : "+", arguments[0], index);
  if (is_contained({"min", "max"}, name) && count == 2 && arguments[0].isAddress() &&
      arguments[1].isAddress()) {
    const mlir::Type type = targetOf(op->getResult(0).getType());
    const Value first = read(arguments[0], type, op), second = read(arguments[1], type, op);
    const Value isSecond = compute(second, name == "min" ? "<" : ">", first, type);
    if (isSecond.isInteger())
      return arguments[isSecond.number];
    const Value result = Value::address(
        memory.create(op, Object::Space::Automatic, type, With::Nothing), guards.now());
    initialize(result, type, memory.merge(isSecond.identity(), second, first));
    return result;
  }
  if (name == "omp_get_thread_num")
    return rank.threadNumber();
  if (is_contained({"omp_set_lock", "omp_set_nest_lock", "pthread_mutex_lock", "lock"}, name))
    ++rank.locksHeld;
  if (is_contained({"omp_unset_lock", "omp_unset_nest_lock", "pthread_mutex_unlock", "unlock"},
                   name))
    --rank.locksHeld;
  return std::nullopt;
}

/// A container is a record with hidden fields. Any method that is not here leaves them unknown.
std::optional<Value> Interpreter::callContainer(Operation *op, Definition &callee,
                                                llvm::ArrayRef<Value> arguments) {
  const llvm::StringRef name = callee.name;
  const bool isVector = callee.scope == "std::vector", isArray = callee.scope == "std::array";
  const mlir::Type size = mlir::IntegerType::get(&program.context, 64, mlir::IntegerType::Unsigned);
  const auto pointer =
      hpc::PointerType::get(&program.context, mlir::NoneType::get(&program.context));
  auto function = mlir::cast<hpc::FuncOp>(callee.op);
  const bool startsWithCount = function.getNumArguments() && function.getArgumentTypes()[0] == size;
  auto setStorage = [&](const Value &container, const Value &count, With contents) {
    const Value old = memory.load(hiddenField(container, "(data)", pointer), pointer);
    if (old.isAddress())
      rank.requests.noteCopy(*old.object);
    Object &storage =
        memory.create(op, Object::Space::Heap, {}, contents, classOfElements(&program.context));
    memory.store(hiddenField(container, "(data)", pointer), pointer,
                 Value::address(storage, guards.now()));
    memory.store(hiddenField(container, "(size)", size), size, count);
    return container;
  };

  if (isVector && name == "vector") {
    // The second argument of a shorter form is the allocator.
    if (startsWithCount)
      return setStorage(placeToConstruct(op), arguments[0],
                        arguments.size() == 2 ? With::Zero : With::Unknown);
    const Value list = arguments.empty() ? Value() : arguments[0];
    if (!list.isAddress() || !list.object->bytes || !bytesOf(list.object->element))
      return std::nullopt;
    const Value vector =
        setStorage(placeToConstruct(op),
                   integer(*list.object->bytes / *bytesOf(list.object->element)), With::Unknown);
    memory.store(hiddenField(vector, "(data)", pointer), pointer, list);
    list.object->space = Object::Space::Heap;
    return vector;
  }
  if (callee.scope == "std::unique_ptr" && name == "unique_ptr" && arguments.size() == 1 &&
      mlir::isa<hpc::PointerType>(op->getOperand(0).getType())) {
    const Value owner = placeToConstruct(op);
    memory.store(hiddenField(owner, "(data)", pointer), pointer, arguments[0]);
    return owner;
  }
  if (arguments.empty() || !function->hasAttr(hpc::methodAttribute) ||
      (op->getNumResults() && !function.getNumResults()))
    return std::nullopt;
  const Value &container = arguments[0];
  if (isVector && is_contained({"resize", "assign"}, name) && startsWithCount)
    return setStorage(container, arguments[1], With::Unknown);
  // The `N` of `std::array<T, N>`.
  int64_t length = 0;
  const bool hasLength =
      isArray &&
      llvm::to_integer(function.getSourceName().rsplit(">::").first.rsplit(", ").second, length);
  auto sizeOf = [&] {
    return hasLength ? integer(length) : memory.load(hiddenField(container, "(size)", size), size);
  };
  if ((isVector || isArray) && name == "size")
    return sizeOf();
  if (isVector && name == "empty")
    return compute(sizeOf(), "==", integer(0), size);
  if (!is_contained({"data", "operator[]", "at", "front", "get", "operator->", "operator*"}, name))
    return std::nullopt;

  const mlir::Type element = targetOf(op->getResult(0).getType());
  // A `vector<bool>` gives a proxy.
  if (element == op->getResult(0).getType())
    return std::nullopt;
  Value storage = isArray ? hiddenField(container, classOfElements(&program.context),
                                        hpc::ArrayType::get(&program.context, element, length))
                          : memory.load(hiddenField(container, "(data)", pointer), pointer);
  if (isVector && storage.isAddress() && !storage.object->element && bytesOf(element))
    storage.object->bytes = compute(sizeOf(), "*", integer(*bytesOf(element)), size).known();
  Memory::expose(storage);
  storage = memory.resolve(storage, element);
  memory.accepts(*storage.object, element);
  return arguments.size() == 2 ? memory.advance(storage, element, arguments[1]) : storage;
}

Interpreter::Flow Interpreter::callLibrary(Operation *op, Definition &callee,
                                           mlir::ValueRange operands) {
  auto function = mlir::cast<hpc::FuncOp>(callee.op);
  const llvm::SmallVector<Value> arguments =
      llvm::map_to_vector(operands, [&](mlir::Value each) { return valueOf(each); });
  llvm::StringRef name = callee.name;
  name.consume_front("__builtin_");
  if (function->hasAttr(hpc::noReturnAttribute))
    return exitProcess(name.contains_insensitive("exit") && arguments.size() == 1 &&
                       (!arguments[0].isInteger() || arguments[0].is(0)));

  // A function that the runtime lacks, or a library that works on the device.
  if (api::findLegacy(name))
    skip(op, {runsUnknownCode});
  else if (llvm::any_of(arguments,
                        [](const Value &each) {
                          return each.isAddress() && each.object->space == Object::Space::Device;
                        }) ||
           llvm::StringRef(callee.scope).starts_with("thrust") ||
           llvm::StringRef(callee.scope).starts_with("cub"))
    forget({usesDevice});

  std::optional<Value> result;
  if (callee.scope.empty() || callee.scope == "std" || callee.scope == "std::mutex")
    result = callKnownFunction(op, name, arguments);
  else if (is_contained({"std::vector", "std::array", "std::unique_ptr"}, callee.scope))
    result = callContainer(op, callee, arguments);
  if (result) {
    setResult(op, *result);
    return Flow::Next;
  }

  Identity identity = function.getPure() || readsOnlyText(name) ? mix(name) : memory.fresh();
  for (auto [index, operand, argument] : llvm::enumerate(operands, arguments)) {
    identity = mix(identity, argument.isAddress() ? memory.fresh() : argument.identity());
    if (isCallable(operand)) {
      skip(op, program.behaviourOfIndirectCall());
    } else if (isIterator(operand.getType())) {
      memory.forgetClass(classOfElements(&program.context));
    } else if (isAddress(operand.getType()) && !argument.isInteger()) {
      // What it returns or keeps may point there.
      if (function.getNumResults() ? !function.getResultTypes()[0].isIntOrFloat()
                                   : callee.op->hasAttr(hpc::methodAttribute))
        Memory::expose(argument);
      if (argument.isAddress())
        rank.requests.noteCopy(*argument.object);
      if (mayWriteArgument(function, index) && !operand.getDefiningOp<hpc::ConstantOp>())
        memory.forget(
            *memory.resolve(argument, argument.view ? argument.view : targetOf(operand.getType()))
                 .object);
    }
  }
  const bool constructs =
      function->hasAttr(hpc::methodAttribute) && op->getNumResults() && !function.getNumResults();
  setResult(op, constructs ? fresh() : Value::unknown(identity));
  return Flow::Next;
}

} // namespace hpcm::simulation
