#include "Interpreter.h"

namespace hpcm::simulation {
namespace {

using api::Role;
using llvm::is_contained;
using With = Overwrite::With;

/// Above the constants of the API table.
constexpr int64_t firstHandle = 0x70000000;

} // namespace

ApiModel::ApiModel(Rank &rank, const WatcherList &watchers, Splits &splits)
    : rank(rank), memory(rank.memory), watchers(watchers), splits(splits),
      integerType(mlir::IntegerType::get(&rank.program.context, 32, mlir::IntegerType::Signed)),
      threadLevel(Value::unknown(memory.fresh())) {
  findCommunicator(constant("MPI_COMM_WORLD", 0), /*mayAssume=*/false);
}

Value ApiModel::newHandle() {
  return Value::integer(firstHandle + handles++, rank.guards.now(), Value::Meaning::Handle);
}

void ApiModel::setOutput(const Call &call, size_t argument, const Value &value, int64_t index) {
  const Value &pointer = call.arguments[argument];
  const mlir::Type type = pointer.view ? pointer.view : integerType;
  if (!pointer.isInteger())
    memory.store(memory.advance(memory.resolve(pointer, type), type, Value::integer(index, 0)),
                 type, value);
}

std::optional<std::vector<int64_t>> ApiModel::readIntegers(const Value &pointer,
                                                           const Value &count) {
  constexpr int64_t most = 16;
  if (!pointer.isAddress() || !count.isInteger() || count.number > most)
    return std::nullopt;
  std::vector<int64_t> numbers;
  for (int64_t index = 0; index < count.number; ++index) {
    const Value each =
        memory.load(memory.advance(pointer, integerType, Value::integer(index, 0)), integerType);
    if (!each.isInteger())
      return std::nullopt;
    numbers.push_back(each.number);
  }
  return numbers;
}

void ApiModel::writeOutputs(const Call &call) {
  const std::string verb = call.verb();
  // These leave the command line as it is, and the handle.
  if (is_contained({"init", "init_thread", "type_commit"}, verb))
    return;
  const bool isSameForAll =
      call.communicator && is_contained({"bcast", "allreduce", "allgather", "allgatherv"}, verb);
  for (auto [role, argument] : llvm::zip(call.function->roles, call.arguments)) {
    if (argument.isInteger() ||
        !is_contained({Role::Write, Role::Update, Role::Status, Role::Allocation, Role::Out,
                       Role::Inout, Role::NewRequest, Role::Request, Role::Requests},
                      role))
      continue;
    const Value address = memory.resolve(argument, argument.view);
    const bool isData = role == Role::Write || role == Role::Update;
    // A persistent request keeps its handle, and no check looks at any other's.
    if (role == Role::Request || role == Role::Requests)
      if (const Value held = memory.load(address, integerType);
          held.isInteger() && persistent.contains(held.number))
        continue;
    const Value *count = call.find(Role::Count);
    const bool isOneCell =
        role == Role::NewRequest || role == Role::Request || role == Role::Allocation;
    if (isOneCell && argument.view && !isRecord(argument.view)) {
      memory.store(address, argument.view, Value::unknown(memory.fresh()));
      continue;
    }
    Object &object = *address.object;
    // Programs pass a run of fields by the address of the first.
    const bool spansFields =
        isData && object.isScalarField && !(count && count->is(1)) && !isRecord(object.element);
    memory.overwrite(
        spansFields ? *object.parent : object, With::Unknown,
        isData && isSameForAll && !spansFields
            ? mix(call.communicator->identity, call.site.key, rank.trace.runs.lookup(call.site.key))
            : memory.fresh());
  }
}

void ApiModel::runDeviceCall(const Call &call) {
  using enum Object::Space;
  const llvm::StringRef op = call.function->op;
  if (op.starts_with("device.stream_create"))
    setOutput(call, 0, newHandle());
  if (call.function->roles.empty() || call.function->roles[0] != Role::Allocation)
    return;
  const Object::Space space = op.contains("managed") ? Managed
                              : op.contains("host")  ? Pinned
                                                     : Device;
  Object &object = memory.create(call.site.op, space, {}, With::Unknown);
  if (const Value *bytes = call.find(Role::Bytes))
    object.bytes = bytes->known();
  setOutput(call, 0, Value::address(object, rank.guards.now()));
}

void ApiModel::runEnvironmentCall(const Call &call) {
  const llvm::StringRef op = call.function->op;
  // A program that asks for less than it needs usually gets what it asked for.
  if (op == "init_thread")
    setOutput(call, 3, threadLevel = call.arguments[2]);
  if (op == "query_thread")
    setOutput(call, 0, threadLevel);
  if (op == "alloc_mem") {
    Object &object = memory.create(call.site.op, Object::Space::Heap, {}, With::Nothing);
    object.bytes = call.arguments[0].known();
    setOutput(call, 2, Value::address(object, rank.guards.now()));
  }
}

void ApiModel::runDatatypeCall(const Call &call) {
  const llvm::StringRef op = call.function->op;
  const llvm::ArrayRef<Value> arguments = call.arguments;
  if (op == "type_size") {
    if (const std::optional<Datatype> type = findDatatype(arguments[0]))
      setOutput(call, 1, Value::integer(type->count * type->basicBytes, rank.guards.now()));
    return;
  }
  if (!is_contained({"type_dup", "type_contiguous", "type_vector"}, op))
    return;
  std::optional<Datatype> type = findDatatype(arguments[arguments.size() - 2]);
  constexpr int64_t largest = 1 << 20;
  if (!type || type->extent > largest ||
      !llvm::all_of(arguments.drop_back(2), [](const Value &each) {
        return each.isInteger() && each.number > 0 && each.number <= largest;
      }))
    return;
  const int64_t blocks = op == "type_dup" ? 1 : arguments[0].number;
  const bool isVector = op == "type_vector";
  type->count *= blocks * (isVector ? arguments[1].number : 1);
  type->extent *= isVector ? (blocks - 1) * arguments[2].number + arguments[1].number : blocks;
  if (type->extent > INT_MAX || type->count > INT_MAX)
    return;
  const Value handle = newHandle();
  datatypes[handle.number] = *type;
  setOutput(call, arguments.size() - 1, handle);
}

Value ApiModel::run(Call &call) {
  const api::Name &function = *call.function;
  // An overload may have other parameters than the table's row.
  if (function.kind != api::Kind::Function || call.arguments.size() < function.roles.size()) {
    for (const Value &argument : call.arguments)
      if (argument.isAddress())
        memory.forget(*argument.object);
    for (const auto &watcher : watchers)
      watcher->onUnseen(usesDevice);
    return Value::unknown(memory.fresh());
  }
  ++rank.trace.runs[call.site.key];
  if (function.isMessaging) {
    if (const Value *handle = call.find(Role::Comm))
      call.communicator =
          findCommunicator(*handle, function.op == "comm_rank" || function.op == "comm_size");
    findBuffers(call);
  }
  for (const auto &watcher : watchers)
    watcher->onCall(call);

  if (function.isMessaging)
    runRequestCall(call);
  const bool setsDimensions = function.op == "dims_create";
  if (!setsDimensions)
    writeOutputs(call);
  if (!function.isMessaging)
    runDeviceCall(call);
  else if (function.op.starts_with("type_"))
    runDatatypeCall(call);
  else if (function.op.starts_with("comm_"))
    runCommunicatorCall(call);
  else if (function.op.starts_with("cart_") || setsDimensions)
    runCartesianCall(call);
  else
    runEnvironmentCall(call);
  if (function.isPersistent) {
    const Value handle = newHandle();
    persistent[handle.number] = call;
    setOutput(call, call.arguments.size() - 1, handle);
  }

  // A call is taken to succeed, unless its result is the answer to a question.
  const bool givesStatus =
      call.site.op->getNumResults() && call.site.op->getResult(0).getType().isInteger(32) &&
      (function.isMessaging || function.op.starts_with("device.")) &&
      !function.op.contains("query") && !function.op.contains("2f") && !function.op.contains("f2");
  return givesStatus ? Value::integer(0, rank.guards.now()) : Value::unknown(memory.fresh());
}

} // namespace hpcm::simulation
