#include "Interpreter.h"

#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

using mlir::Operation;
using With = Overwrite::With;

/// Past the first, a function that uses the API is followed only if it has not been yet. Past the
/// second, none is.
constexpr uint64_t stepsOfRun = 150'000, mostSteps = 400'000;
/// For a function that does not use the API: in one call, and in all but those that are this short.
constexpr uint64_t stepsOfQuietCall = 12'000, stepsOfQuietFunction = 4'000, stepsOfAccessor = 80;
constexpr unsigned deepestCall = 48;

} // namespace

Interpreter::Interpreter(Rank &rank, const WatcherList &watchers, Splits &splits,
                         llvm::DenseSet<Definition *> &followed)
    : rank(rank), program(rank.program), guards(rank.guards), memory(rank.memory),
      watchers(watchers), model(rank, watchers, splits), followed(followed),
      deadline(rank.isWholeProgram() ? stepsOfRun : stepsOfRun / 8) {}

void Interpreter::run() {
  Definition &entry = *rank.job.entry;
  mlir::Region &body = program.bodyOf(entry);
  Frame first{&entry, nullptr, nullptr, 0, fresh()};
  frame = &first;
  followed.insert(&entry);
  if (!shapeOf(entry).isRegular)
    return;
  for (mlir::BlockArgument parameter : body.getArguments())
    first.values[parameter] = fresh();
  if (rank.isWholeProgram()) {
    // Every rank is given the same command line.
    if (body.getNumArguments() >= 2) {
      first.values[body.getArgument(0)] =
          rank.job.arguments ? integer(*rank.job.arguments) : Value::unknown(mix("argc"));
      Object &words = memory.create(entry.op, Object::Space::Heap, {}, With::Unknown);
      memory.overwrite(words, With::Unknown, mix("argv"));
      first.values[body.getArgument(1)] = Value::address(words, 0);
    }
    skip(entry.op, program.behaviourAtStart());
  } else {
    forget({program.activities & ~runsUnknownCode});
    const bool mayHavePosted = program.activities & startsReceives;
    model.noteUnseen(siteOf(entry.op), mayHavePosted, mayHavePosted);
  }

  rank.entered = guards.tick();
  const Mark start = mark();
  const Flow flow = land(start, &first, runRegion(body), entry.op);
  if (flow == Flow::Next || !lastExit.first)
    lastExit = {guards.current(), true};
  const auto [guard, succeeds] = lastExit;
  rank.trace.hasFailed = !succeeds && (guard->isCertain() || !hasSucceeded);
  rank.trace.isWhole = rank.isWholeProgram() && !rank.trace.hasFailed;
  for (const auto &watcher : watchers) {
    if (!rank.isWholeProgram() && flow == Flow::Next)
      watcher->onReturn(rank.entered);
    else if (rank.isWholeProgram() && succeeds && guard->isCertain())
      watcher->onExit();
  }
}

void Interpreter::forget(const Behaviour &behaviour) {
  for (mlir::Attribute aliasClass : behaviour.writes)
    memory.forgetClass(aliasClass);
  for (mlir::Value variable : behaviour.variables) {
    if (const Value address = valueOf(variable); address.isAddress()) {
      rank.requests.noteCopy(*address.object, /*onlyIfExposed=*/true);
      memory.forget(*address.object);
    }
  }
  if (behaviour.activities & runsUnknownCode)
    memory.forgetAllShared();
  if (behaviour.activities & (completesRequests | runsUnknownCode))
    rank.requests.completeAny();
  for (const auto &watcher : watchers)
    watcher->onUnseen(behaviour.activities & runsUnknownCode ? anyActivity : behaviour.activities);
}

void Interpreter::skip(Operation *op, const Behaviour &behaviour) {
  forget(behaviour);
  steps += behaviour.writes.size() / 4;
  if (behaviour.activities & (communicates | runsUnknownCode))
    model.noteUnseen(siteOf(op), /*mayReceive=*/true,
                     behaviour.activities & (startsReceives | runsUnknownCode));
}

bool Interpreter::isWorthFollowing(Definition &callee) {
  if (steps > mostSteps || frame->depth > deepestCall)
    return false;
  for (const Frame *outer = frame; outer; outer = outer->caller)
    if (outer->function == &callee)
      return false;
  const Cost cost = costs.lookup(&callee);
  const bool isAccessor = cost.calls && cost.steps <= cost.calls * stepsOfAccessor;
  const bool isWanted = callee.activities & usesApi
                            ? steps < stepsOfRun || !cost.calls
                            : !isHurried() && cost.steps < stepsOfQuietFunction;
  return (isAccessor || isWanted) && shapeOf(callee).isRegular;
}

Value Interpreter::placeToConstruct(Operation *call) {
  const mlir::Type type = call->getResult(0).getType();
  auto user = call->hasOneUse() ? mlir::dyn_cast<hpc::OpaqueOp>(*call->user_begin()) : nullptr;
  if (!user || user.getConstruct() != "member initializer")
    return Value::address(memory.create(call, Object::Space::Automatic, type, With::Nothing),
                          guards.now());
  auto names = user->getAttrOfType<mlir::ArrayAttr>(hpc::fieldsAttribute);
  return names ? hiddenField(frame->self, mlir::cast<mlir::StringAttr>(names[0]), type)
               : memory.resolve(frame->self, type);
}

Interpreter::Flow Interpreter::follow(Operation *op, Definition &callee, const Value &self,
                                      llvm::ArrayRef<Value> arguments, Value &result) {
  const Site &site = rank.trace.calls.emplace_back(siteOf(op));
  if (callee.activities & communicates)
    rank.trace.passed.insert(site.key);
  followed.insert(&callee);
  mlir::Region &body = program.bodyOf(callee);
  Frame own{&callee, frame, &site, frame->depth + 1, self};
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
    own.values[parameter] = argument;

  const uint64_t before = steps;
  const Mark start = mark();
  const Time entered = guards.tick();
  Flow flow = Flow::Next;
  {
    const llvm::SaveAndRestore inFrame(frame, &own);
    const llvm::SaveAndRestore since(rank.entered, entered);
    const llvm::SaveAndRestore allowance(
        deadline,
        callee.activities & usesApi ? deadline : std::min(deadline, steps + stepsOfQuietCall));
    flow = runRegion(body);
  }
  flow = land(start, &own, flow, op);
  Cost &cost = costs[&callee];
  cost = {cost.calls + 1, cost.steps + steps - before};
  if (!own.results.empty())
    result = own.results.back().second;
  for (const auto &[guard, value] : llvm::reverse(own.results))
    result = memory.merge(guard->identity, value, result);
  if (flow == Flow::Next && !rank.requests.empty())
    for (const auto &watcher : watchers)
      watcher->onReturn(entered);
  return flow;
}

Interpreter::Flow Interpreter::invoke(Operation *op, Definition &callee,
                                      mlir::ValueRange operands) {
  auto function = mlir::dyn_cast<hpc::FuncOp>(callee.op);
  if (function && !callee.isDefined && function->hasAttr(hpc::systemAttribute))
    return callLibrary(op, callee, operands);

  llvm::SmallVector<Value> arguments =
      llvm::map_to_vector(operands, [&](mlir::Value each) { return valueOf(each); });
  llvm::for_each(arguments, Memory::expose);
  const bool isMethod = callee.op->hasAttr(hpc::methodAttribute);
  const bool constructs = isMethod && mlir::isa<hpc::CallOp>(op) && op->getNumResults() &&
                          function.getNumResults() == 0;
  // The destructor of a member or of a temporary is not told its object.
  const bool hasObject = isMethod && !constructs && arguments.size() > function.getNumArguments();
  const Value self = constructs ? placeToConstruct(op) : hasObject ? arguments.front() : fresh();
  Value result = fresh();
  Flow flow = Flow::Next;
  if (function && callee.isDefined && isMethod == (constructs || hasObject) &&
      !(constructs && !isRecord(op->getResult(0).getType())) && isWorthFollowing(callee)) {
    flow = follow(op, callee, self, llvm::ArrayRef(arguments).drop_front(hasObject), result);
  } else {
    if (constructs)
      memory.assignRecord(self, fresh());
    for (const Value &argument : arguments)
      if (argument.isAddress() && !callee.isDefined)
        memory.forget(*argument.object);
    skip(op, program.behaviourOf(op, *frame->function->unit));
    if (callee.op->hasAttr(hpc::noReturnAttribute))
      flow = exitProcess(/*succeeds=*/false);
  }
  setResult(op, constructs ? self : result);
  return flow;
}

Interpreter::Flow Interpreter::runCall(hpc::CallOp call) {
  return invoke(call, program.resolve(*frame->function->unit, call.getCalleeAttr().getAttr()),
                call.getArguments());
}

Interpreter::Flow Interpreter::runIndirectCall(hpc::OpaqueOp call) {
  const mlir::ValueRange operands = call.getInputs();
  Definition *callee = operands.empty() ? nullptr : valueOf(operands[0]).function;
  if (callee && call.getConstruct() == hpc::virtualCallConstruct) {
    const Value object = valueOf(operands[1]);
    const bool isKnown = object.isAddress() && !object.object->isSymbolic;
    callee = program.overrider(*callee, isKnown ? object.object->element : mlir::Type());
  } else if (call.getConstruct() != "CallExpr") {
    callee = nullptr;
  }
  if (callee && callee->isDefined)
    return invoke(call, *callee, operands.drop_front());
  for (mlir::Value operand : operands)
    Memory::expose(valueOf(operand));
  Behaviour behaviour = program.behaviourOf(call, *frame->function->unit);
  // A pointer to one of the API's own functions.
  if (callee && api::findReplacement(callee->name))
    behaviour.activities |= runsUnknownCode;
  skip(call, behaviour);
  setResult(call, fresh());
  return Flow::Next;
}

Interpreter::Flow Interpreter::runApiCall(Operation *op, const api::Name &function) {
  if (function.op == "abort")
    return exitProcess(/*succeeds=*/false);
  Call call{&function, siteOf(op), {}};
  for (mlir::Value operand : op->getOperands())
    call.arguments.push_back(valueOf(operand));
  setResult(op, model.run(call));
  return Flow::Next;
}

void Interpreter::runLaunch(hpc::LaunchOp launch) {
  llvm::SmallVector<Value> written;
  if (Definition *kernel = valueOf(launch.getKernel()).function)
    for (unsigned index : program.writtenParameters(*kernel))
      if (index < launch.getArguments().size() &&
          mlir::isa<hpc::PointerType>(launch.getArguments()[index].getType()))
        written.push_back(memory.resolve(valueOf(launch.getArguments()[index]),
                                         targetOf(launch.getArguments()[index].getType())));
  for (const auto &watcher : watchers)
    watcher->onLaunch(siteOf(launch), written, valueOf(launch.getStream()));
  // The host sees what a kernel writes to managed and pinned memory.
  for (mlir::Value operand : launch.getArguments())
    if (const Value argument = valueOf(operand);
        argument.isAddress() && !isRecord(operand.getType()))
      memory.forget(*argument.object);
}

} // namespace hpcm::simulation
