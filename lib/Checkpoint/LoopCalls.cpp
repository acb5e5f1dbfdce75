#include "LoopCalls.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

using namespace dataflow;

StringRef spellingBehind(Type type) {
  while (isa<hpc::PointerType, hpc::RefType, hpc::ArrayType>(type))
    type = simulation::elementOf(simulation::targetOf(type));
  auto named = dyn_cast<hpc::NamedType>(type);
  return named ? named.getSpelling() : "";
}

/// As `std::function<double ()>` does. Other parentheses stand for what has no name.
bool mentionsFunctionType(StringRef spelling) {
  return spelling.count('(') > spelling.count("(lambda") + spelling.count("(anonymous") +
                                   spelling.count("(unnamed") + spelling.count(")::");
}

bool hasBody(Operation *function) { return !function->getRegion(0).empty(); }

ArrayRef<Type> parametersOf(Operation *function) {
  return cast<FunctionOpInterface>(function).getArgumentTypes();
}

std::string scopeOf(Operation *function) {
  return simulation::splitName(hpc::sourceNameOf(function)).second;
}

bool isCallOperator(Operation *function) {
  return StringRef(plainNameOf(function)).starts_with("operator()");
}

} // namespace

bool leadsToFunction(Type type) {
  const StringRef spelling = spellingBehind(type);
  return spelling.ends_with(")") && mentionsFunctionType(spelling);
}

LoopCalls::LoopCalls(const Program &program, const Periods &periods)
    : ops(periods.inLoop), linkage(program.linkage), pointsTo(program.pointsTo),
      callbacks(pointsTo.callbacks()) {
  // What runs at the end often closes a library.
  for (Operation *op : periods.setUp)
    if (auto call = dyn_cast<hpc::CallOp>(op); call && call.getCallee() == "atexit")
      for (Value handler : call.getArguments())
        for (Operation *function : pointsTo.functionsAmong(pointsTo.targetsOf(handler)))
          llvm::erase(callbacks, function);
  for (Operation *op : periods.setUp)
    if (const api::Name *api = hpc::apiFunctionOf(op); api && api->legacy == "MPI_Op_create")
      visitArgument(op, op->getOperand(0));
  for (size_t index = 0; index < ops.size(); ++index)
    visit(ops[index]);
}

void LoopCalls::visit(Operation *op) {
  const Callees callees = pointsTo.calleesOf(op);
  for (Operation *function : callees.functions)
    reach(op, function);
  auto opaque = dyn_cast<hpc::OpaqueOp>(op);
  const StringRef construct = opaque ? opaque.getConstruct() : "";
  if (construct == "CallExpr") {
    visitPointerCall(opaque);
  } else if (construct == hpc::virtualCallConstruct) {
    visitVirtualCall(opaque);
  } else if (construct.ends_with("CallExpr")) {
    // Through a pointer to a member.
    callBlindly(op);
  }
  if (callees.areOpen || hpc::apiFunctionOf(op))
    for (Value argument : op->getOperands().drop_front(opaque ? 1 : 0))
      visitArgument(op, argument);
}

void LoopCalls::visitPointerCall(hpc::OpaqueOp call) {
  const Value pointer = call.getInputs().front();
  const OperandRange arguments = call.getInputs().drop_front();
  if (!follow(call, pointer))
    return;
  callBlindly(call, arguments.size());
  const auto fits = [&](Operation *function) {
    return llvm::equal(parametersOf(function), arguments.getTypes()) &&
           llvm::equal(cast<FunctionOpInterface>(function).getResultTypes(),
                       llvm::make_filter_range(call->getResultTypes(),
                                               [](Type type) { return !isa<NoneType>(type); }));
  };
  if (pointsTo.functionsAmong(pointsTo.targetsOf(pointer)).empty() &&
      llvm::none_of(callbacks, fits))
    unexplained.push_back(call);
}

void LoopCalls::visitVirtualCall(hpc::OpaqueOp call) {
  auto named = call.getInputs()[0].getDefiningOp<hpc::SymbolOp>();
  Operation *method = linkage.declarationOf(call, named.getSymbolAttr());
  if (pointsTo.calleesOf(call).functions.empty())
    reach(call, method);
  else if (!blindCall && pointsTo.targetsOf(call.getInputs()[1]).test(foreignObject))
    blindCall = call;
}

/// A library may call what it is given.
void LoopCalls::visitArgument(Operation *call, Value argument) {
  const StringRef spelling = spellingBehind(argument.getType());
  if (leadsToFunction(argument.getType())) {
    if (follow(call, argument))
      callBlindly(call);
  } else if (mentionsFunctionType(spelling)) {
    callBlindly(call);
    callObjects(call, "");
  } else if (!spelling.empty()) {
    callObjects(call, spelling);
  }
}

bool LoopCalls::follow(Operation *call, Value pointer) {
  const Objects targets = pointsTo.targetsOf(pointer);
  for (Operation *function : pointsTo.functionsAmong(targets))
    reach(call, function);
  return targets.test(foreignObject);
}

void LoopCalls::callBlindly(Operation *call, std::optional<size_t> arguments) {
  blindCall = blindCall ? blindCall : call;
  // A declaration in C need not list the parameters.
  for (Operation *function : callbacks)
    if (!arguments || !hasBody(function) || parametersOf(function).size() == *arguments)
      reach(call, function);
}

/// The `operator()` of the classes that the spelling names; of all classes, if it is empty.
void LoopCalls::callObjects(Operation *call, StringRef spelling) {
  for (Operation *function : linkage.functions) {
    if (!pointsTo.hasForeignCaller(function) || !isCallOperator(function))
      continue;
    const std::string scope = scopeOf(function);
    if (spelling.empty() || spelling.contains(StringRef(scope).substr(scope.rfind(':') + 1)))
      reach(call, function);
  }
}

void LoopCalls::reach(Operation *call, Operation *function) {
  if (!hasBody(function)) {
    libraryTargets.try_emplace(function, call);
    return;
  }
  if (!ops.contains(function))
    function->walk([&](Operation *op) { ops.insert(op); });
  // What a lambda becomes as a pointer has an empty body, and stands for its operator.
  if (plainNameOf(function) == "__invoke")
    for (Operation *other : linkage.functions)
      if (isCallOperator(other) && scopeOf(other) == scopeOf(function) &&
          parametersOf(other) == parametersOf(function))
        reach(call, other);
}

} // namespace hpcm::checkpoint
