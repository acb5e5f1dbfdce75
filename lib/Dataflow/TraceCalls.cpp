#include "Tracer.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

using api::Role;
using simulation::targetOf;

constexpr unsigned deepestCall = 12;

/// The type of what an address leads to, before it was cast to `void **`.
Type storedType(Value address) { return targetOf(beforeCasts(address).getType()); }

bool takesAll(const Event &wait, const Section &requests) {
  auto variable = dyn_cast_or_null<hpc::VarOp>(requests.address.root->definition);
  if (!variable || !requests.address.steps.empty() || requests.address.offset != 0)
    return false;
  auto array = dyn_cast<hpc::ArrayType>(targetOf(variable.getType()));
  const StringRef op = hpc::apiFunctionOf(wait.op)->op;
  return array ? op == "waitall" && array.getSize() &&
                     wait.arguments[0].number == Sum(array.getSize())
               : op == "wait";
}

} // namespace

Known Tracer::call(Operation *op, ValueRange arguments) {
  const Callees callees = pointsTo.calleesOf(op);
  if (auto direct = dyn_cast<hpc::CallOp>(op); direct && callees.functions.empty())
    return callLibrary(direct);
  if (callees.areOpen || callees.functions.size() != 1 || !canFollow(callees.functions.front())) {
    addBroad(op);
    return {};
  }
  Operation *function = callees.functions.front();
  if (!isa<hpc::LaunchOp>(op))
    return follow(op, function, arguments);
  add(Event::broad, op, usesDevice | takesLong);
  const Scope *outer = scope;
  const Footprint *others = std::exchange(memory.concurrent, &program.footprintOf(op));
  runRepeated(op, [&](Scope &) { follow(op, function, arguments); });
  memory.concurrent = others;
  scope = outer;
  return {};
}

bool Tracer::canFollow(Operation *function) {
  unsigned depth = 0;
  for (const Activation *each = active; each; each = each->caller, ++depth)
    if (each->frame.function == function)
      return false;
  return depth < deepestCall && statementBudget > 0 && budget > 0 && !isConstructor(function) &&
         !hasLabel(function);
}

Known Tracer::follow(Operation *op, Operation *function, ValueRange arguments) {
  Frame &frame = trace.frames.emplace_back(
      Frame{{trace.events.size(), 0, memory.tick()}, function, op, &active->frame, scope});
  Activation activation{frame, active};
  activation.isWatched = program.footprintOf(function).traits & (communicates | copiesForDevice);
  if (takesObject(function) && !arguments.empty()) {
    activation.self = addressOf(arguments.front());
    arguments = arguments.drop_front();
  }
  Block &body = function->getRegion(0).front();
  // A function with no prototype may be given anything.
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
    if (parameter.getType() == argument.getType())
      activation.values[parameter] = valueOf(argument);
  const size_t knownJumps = jumpTargets.size();
  active = &activation;
  runBlock(body);
  active = activation.caller;
  scope = frame.scope;
  jumpTargets.resize(knownJumps);
  frame.end = trace.events.size();
  if (activation.results.size() != 1 || !op->getNumResults())
    return {};
  const Known &result = activation.results.front();
  // Outside an allocator, its memory goes by the name of the call.
  if (result.address.root && pointsTo.isAllocator(function)) {
    auto *root = const_cast<Root *>(result.address.root);
    root->objects |= pointsTo.targetsOf(op->getResult(0));
    root->name = "";
  }
  return result;
}

Known Tracer::elementsOf(hpc::CallOp call, StringRef name) {
  const Address vector = addressOf(call.getArguments().front());
  const Section section{vector, bytesOf(targetOf(call.getArguments().front().getType()))};
  access(Event::read, call, section);
  Known storage = memory.load(section, scope, NoneType::get(call.getContext()), [&](Time since) {
    Root &root = memory.newRoot(
        Root::pointee, pointsTo.targetsOf(call.getResult()),
        vector.steps.empty() ? vector.root->name : vector.steps.back().field.getValue(), since);
    root.container = vector;
    return Known{{}, {&root}};
  });
  storage.address.root->lastSeen = memory.tick();
  if (call.getArguments().size() > 1)
    storage.address.offset =
        numberOf(valueOf(call.getArguments()[1])) * bytesOf(targetOf(call.getResult().getType()));
  else if (name.ends_with("end") || name == "back")
    storage.address.offset = memory.newNumber();
  return storage;
}

Known Tracer::callLibrary(hpc::CallOp call) {
  Operation *callee = program.linkage.declarationOf(call, call.getCalleeAttr());
  const auto [kind, traits] = describeLibrary(callee);
  const OperandRange arguments = call.getArguments();
  const std::string name = plainNameOf(callee);
  // The elements of a vector of `bool` are no objects.
  if (kind == LibraryKind::vectorElements &&
      !hpc::sourceNameOf(callee).starts_with("std::vector<bool"))
    return elementsOf(call, name);
  if (kind == LibraryKind::allocates && name != "strdup") {
    add(Event::broad, call, traits);
    return {{},
            {&memory.newRoot(Root::allocation, pointsTo.targetsOf(call.getResult()), "",
                             memory.tick())}};
  }
  if (kind == LibraryKind::vectorSize && name == "size") {
    const Section vector{addressOf(arguments.front()),
                         bytesOf(targetOf(arguments.front().getType()))};
    access(Event::read, call, vector);
    return memory.load(vector, scope, call.getResult().getType(),
                       [&](Time since) { return Known{memory.newNumber(since)}; });
  }
  if (kind == LibraryKind::arrayElements) {
    Address address = addressOf(arguments.front());
    address.steps.push_back(
        {std::exchange(address.offset, 0), targetOf(arguments.front().getType()),
         StringAttr::get(call.getContext(), "elements"), targetOf(arguments.front().getType())});
    if (arguments.size() > 1)
      address.offset =
          numberOf(valueOf(arguments[1])) * bytesOf(targetOf(call.getResult().getType()));
    else if (name == "end" || name == "back")
      address.offset = memory.newNumber();
    return {{}, address};
  }
  if ((kind != LibraryKind::onArguments && kind != LibraryKind::movesContents) ||
      (traits & doesIo)) {
    addBroad(call);
    return {};
  }
  const bool isSized =
      llvm::is_contained({"memcpy", "memmove", "memset"}, name) && arguments.size() == 3;
  const std::optional<Sum> length = isSized ? valueOf(arguments[2]).number : std::nullopt;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    if (!leadsToMemory(argument))
      continue;
    const bool isWhole = isa<hpc::RefType>(argument.getType());
    const Section section =
        withinField({addressOf(argument),
                     isWhole ? std::optional(bytesOf(targetOf(argument.getType()))) : length});
    access(mayWrite(callee, index) ? Event::write : Event::read, call, section);
    if (mayWrite(callee, index) && !isSized && name != "free")
      access(Event::read, call, section);
  }
  if (const bool isLong = length && length->constant().value_or(1024) >= 1024; traits || isLong)
    add(Event::broad, call, traits | (isLong ? unsigned(takesLong) : 0));
  return {};
}

/// Legacy code passes several fields of a struct by the address of the first.
Section Tracer::withinField(Section section) {
  if (!section.bytes || section.address.steps.empty())
    return section;
  const Sum room =
      bytesOf(section.address.steps.back().type) - section.address.offset - *section.bytes;
  if (!trace.factsAt(scope).prove(room))
    section.bytes.reset();
  return section;
}

/// Absent where it depends on the datatype's layout, or on the number of ranks.
std::optional<Sum> Tracer::bytesOfBuffer(const Event &call, size_t index) {
  const api::Name &function = *hpc::apiFunctionOf(call.op);
  const ArrayRef<Role> roles = function.roles;
  auto next = [&](Role role) {
    return size_t(std::find(roles.begin() + index, roles.end(), role) - roles.begin());
  };
  if (!function.isMessaging) {
    const bool isPlain = llvm::is_contained(
        {"device.memcpy", "device.memcpy_async", "device.memset", "device.memset_async"},
        function.op);
    return isPlain ? call.arguments[next(Role::Bytes)].number : std::nullopt;
  }
  if (next(Role::Count) == roles.size() || next(Role::Datatype) == roles.size() ||
      (!hasRole(function, Role::Tag) &&
       !llvm::is_contained({"bcast", "reduce", "allreduce", "scan", "exscan"}, function.op)))
    return std::nullopt;
  const std::optional<Sum> &datatype = call.arguments[next(Role::Datatype)].number;
  const std::optional<int64_t> handle = datatype ? datatype->constant() : std::nullopt;
  if (!handle)
    return std::nullopt;
  static const auto sizeOf = [] {
    std::map<int64_t, int64_t> table;
    for (const api::Name &name : api::allNames())
      if (const int64_t bytes = name.isMessaging && name.value ? bytesOfDatatype(name.legacy) : 0)
        table[*name.value] = bytes;
    return table;
  }();
  auto known = sizeOf.find(*handle);
  return known == sizeOf.end()
             ? std::nullopt
             : std::optional(numberOf(call.arguments[next(Role::Count)]) * known->second);
}

Known Tracer::callApi(Operation *op, const api::Name &function) {
  const unsigned traits = program.directFootprintOf(op).traits;
  if ((traits & isUnknown) || op->getNumOperands() > function.roles.size()) {
    addBroad(op);
    return {};
  }
  std::vector<Known> arguments;
  for (Value argument : op->getOperands())
    arguments.push_back(valueOf(argument));
  Event &event = add(Event::call, op, traits);
  event.arguments = std::move(arguments);
  for (auto [index, argument] : llvm::enumerate(op->getOperands())) {
    const Role role = function.roles[index];
    const Objects reach = leadsToMemory(argument) ? program.reachOf(op, argument) : Objects();
    if (reach.empty() || role == Role::Stream || role == Role::Event)
      continue;
    Section section{addressOf(argument),
                    isBuffer(role) ? bytesOfBuffer(event, index) : std::nullopt};
    if (!section.bytes && reach != pointsTo.targetsOf(argument))
      section.address = {
          &memory.newRoot(Root::pointee, reach, section.address.root->name, memory.tick())};
    const bool isSingle =
        role == Role::NewRequest || role == Role::Request || role == Role::Allocation ||
        (role == Role::Status && !hasRole(function, Role::Requests)) ||
        (role == Role::Out &&
         llvm::is_contained({"comm_rank", "comm_size", "get_count"}, function.op));
    if (isSingle)
      section.bytes = bytesOf(targetOf(argument.getType()));
    // Given for a status, as `MPI_Get_count` has it.
    const bool writes = isWritten(role) && !(role == Role::Status && !(traits & communicates));
    auto &made = access(writes ? Event::write : Event::read, op, withinField(section));
    made.owner = &event;
    made.role = role;
    if (role == Role::Allocation) {
      const Root &root = memory.newRoot(Root::allocation, pointsTo.contentsOf(argument),
                                        section.address.root->name, memory.tick());
      memory.store(section, scope, storedType(argument), Known{{}, {&root}});
    }
  }
  addTransfers(event);
  if (!function.isMessaging || !op->getNumResults() || !op->getResult(0).getType().isInteger() ||
      function.op == "abort")
    return {};
  if (!program.handlesErrors && (traits & communicates))
    return {Sum(0)};
  const Sum result = memory.newNumber();
  resultOwners[result.unknowns().front()] = &event;
  return {result};
}

/// A transfer goes on until its request is waited for.
void Tracer::addTransfers(const Event &wait) {
  const SmallVector<Operation *> starters = program.startersOf(wait.op);
  if (starters.empty())
    return;
  const size_t count = trace.events.size();
  const auto given =
      std::find_if(trace.events.begin() + wait.index, trace.events.end(), [](const Event &each) {
        return each.role == Role::Request || each.role == Role::Requests;
      });
  const Root *requests = given == trace.events.end() ? nullptr : given->section.address.root;
  std::vector<const Event *> starts;
  bool areAllSeen = requests && (requests->frame || requests->kind == Root::allocation);
  for (size_t index = 0; areAllSeen && index < wait.index; ++index) {
    const Event &each = trace.events[index];
    if (each.role == Role::NewRequest &&
        trace.overlap(each, *given, std::numeric_limits<Time>::max()) != Overlap::none)
      starts.push_back(each.owner);
    areAllSeen &=
        !each.footprint || !pointsTo.mayOverlap(each.footprint->writes, requests->objects);
  }
  areAllSeen =
      areAllSeen && !hasLabel(trace.frames.front().function) &&
      llvm::none_of(starters, [&](Operation *each) { return program.mayCopyRequest(each); });
  // In a loop, a request may be one from the round before, unless each round waits for them all.
  if (areAllSeen && trace.sharedLoop(scope, scope, requests->since))
    areAllSeen =
        takesAll(wait, given->section) &&
        llvm::all_of(starts,
                     [&](const Event *start) {
                       return scope->contains(start->scope) &&
                              !hpc::apiFunctionOf(start->op)->isPersistent;
                     }) &&
        llvm::all_of(starters, [&](Operation *starter) {
          return llvm::any_of(starts, [&](const Event *start) { return start->op == starter; });
        });
  auto addTransfer = [&](Event::Kind kind, Section section) {
    Event &made = access(kind, wait.op, std::move(section));
    made.owner = &wait;
    made.role = kind == Event::write ? Role::Write : Role::Read;
  };
  if (areAllSeen) {
    for (size_t index = 0; index < count; ++index)
      if (const Event &each = trace.events[index];
          isBuffer(each.role) && llvm::is_contained(starts, each.owner))
        addTransfer(each.kind, each.section);
    return;
  }
  for (Operation *starter : starters)
    for (auto [role, buffer] :
         llvm::zip(hpc::apiFunctionOf(starter)->roles, starter->getOperands()))
      if (const Objects reach = isBuffer(role) ? program.reachOf(starter, buffer) : Objects();
          !reach.empty())
        addTransfer(isWritten(role) ? Event::write : Event::read,
                    {{&memory.newRoot(Root::pointee, reach, "", memory.tick())}});
}

} // namespace hpcm::dataflow
