#include "hpcm/Dataflow/Footprints.h"

#include "Allocators.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

void write(Footprint &footprint, const Objects &objects) {
  footprint.writes |= objects;
  footprint.looseWrites |= objects;
}

/// The field that `object` is, or is an element of.
Attribute fieldOf(Value object) {
  while (auto element = object.getDefiningOp<hpc::SubscriptOp>()) {
    auto decay = element.getBase().getDefiningOp<hpc::CastOp>();
    if (!decay || !isa<hpc::RefType>(decay.getOperand().getType()))
      return {};
    object = decay.getOperand();
  }
  auto member = object.getDefiningOp<hpc::MemberOp>();
  return member && !member->hasAttr(hpc::overlaidAttribute) ? member.getFieldAttr() : Attribute();
}

bool setsHandler(Operation *call) {
  if (!llvm::is_contained({"comm_set_errhandler", "errhandler_set"}, hpc::apiFunctionOf(call)->op))
    return false;
  const api::Name *handler = apiConstantOf(call->getOperands().back());
  return !handler || handler->legacy != "MPI_ERRORS_ARE_FATAL";
}

bool isInLoop(Operation *op) {
  for (auto loop = op->getParentOfType<hpc::LoopOp>(); loop;
       loop = loop->getParentOfType<hpc::LoopOp>())
    if (!runsOnce(loop))
      return true;
  return false;
}

} // namespace

bool runsOnce(hpc::LoopOp loop) {
  const Value holds =
      beforeCasts(cast<hpc::YieldOp>(loop.getCondition().front().back()).getValue());
  auto constant = holds ? holds.getDefiningOp<hpc::ConstantOp>() : nullptr;
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  return loop.getBodyFirst() && number && number.getValue().isZero();
}

bool leadsToMemory(Value value) {
  if (!simulation::isAddress(value.getType()) && !simulation::isIterator(value.getType()))
    return false;
  if (const api::Name *constant = apiConstantOf(value))
    return constant->legacy == "MPI_BOTTOM";
  value = beforeCasts(value);
  auto opaque = value.getDefiningOp<hpc::OpaqueOp>();
  return !value.getDefiningOp<hpc::ConstantOp>() &&
         !(opaque &&
           llvm::is_contained({"CXXNullPtrLiteralExpr", "GNUNullExpr"}, opaque.getConstruct()));
}

bool isOpenMp(Operation *op) {
  auto opaque = dyn_cast<hpc::OpaqueOp>(op);
  return opaque && opaque.getConstruct().starts_with("OMP") && !opaque.getResult();
}

bool Footprint::add(const Footprint &other) {
  const size_t known = fields.size();
  fields.insert_range(other.fields);
  bool grew = std::exchange(traits, traits | other.traits) != (traits | other.traits);
  grew |= reads |= other.reads;
  grew |= writes |= other.writes;
  grew |= looseWrites |= other.looseWrites;
  return grew || fields.size() != known;
}

Program::Program(Operation *module)
    : linkage(cast<ModuleOp>(module)), pointsTo(linkage), ownership(linkage, pointsTo),
      handlesErrors(llvm::any_of(linkage.apiCalls, setsHandler)) {
  for (Operation *call : linkage.apiCalls)
    if (argumentWith(call, api::Role::NewRequest))
      starters.push_back(call);
  for (Operation *function : linkage.functions)
    function->walk([&](Operation *op) {
      if (isa<hpc::LoadOp, hpc::CallOp>(op))
        readByProgram |= directFootprintOf(op).reads;
    });
  summarizeFunctions();
}

void Program::summarizeFunctions() {
  llvm::DenseMap<Operation *, llvm::SetVector<Operation *>> callers;
  llvm::SetVector<Operation *> inLoops;
  for (Operation *function : linkage.functions) {
    Footprint &footprint = footprints[function];
    Objects own;
    function->getRegion(0).walk([&](Operation *op) {
      footprint.add(directFootprintOf(op));
      if (auto variable = dyn_cast<hpc::VarOp>(op); variable && isPrivate(variable))
        own |= pointsTo.targetsOf(variable);
      for (Operation *callee : pointsTo.calleesOf(op).functions) {
        callers[callee].insert(function);
        if (isInLoop(op))
          inLoops.insert(callee);
      }
    });
    for (Objects *objects : {&footprint.reads, &footprint.writes, &footprint.looseWrites})
      objects->intersectWithComplement(own);
    if (pointsTo.hasForeignCaller(function) && !llvm::is_contained(linkage.mains, function))
      inLoops.insert(function);
  }
  llvm::SetVector<Operation *> changed(llvm::from_range, linkage.functions);
  while (!changed.empty()) {
    Operation *callee = changed.pop_back_val();
    for (Operation *caller : callers[callee])
      if (caller != callee && footprints[caller].add(footprints[callee]))
        changed.insert(caller);
  }
  llvm::SetVector<Operation *> reached;
  for (Operation *function : inLoops)
    addReachable(function, reached);
  repeated.insert_range(reached);
}

void Program::addReachable(Operation *op, llvm::SetVector<Operation *> &functions) const {
  if (isa<FunctionOpInterface>(op) && !functions.insert(op))
    return;
  op->walk([&](Operation *each) {
    for (Operation *callee : pointsTo.calleesOf(each).functions)
      addReachable(callee, functions);
  });
}

bool Program::mayRepeat(Operation *op) const {
  return isInLoop(op) || repeated.contains(definitionAround(op));
}

const Footprint &Program::footprintOf(Operation *op) {
  auto [known, isFirst] = footprints.try_emplace(op);
  if (isFirst)
    op->walk([&](Operation *each) {
      known->second.add(directFootprintOf(each));
      for (Operation *callee : pointsTo.calleesOf(each).functions)
        known->second.add(footprints.at(callee));
    });
  return known->second;
}

Footprint Program::directFootprintOf(Operation *op) const {
  Footprint footprint;
  if (auto load = dyn_cast<hpc::LoadOp>(op)) {
    footprint.reads = pointsTo.targetsOf(load.getObject());
    footprint.traits = load.getIsVolatile() ? unsigned(joinsThreads) : 0;
  } else if (auto assign = dyn_cast<hpc::AssignOp>(op)) {
    footprint.writes = pointsTo.targetsOf(assign.getObject());
    footprint.traits = assign.getIsVolatile() ? unsigned(joinsThreads) : 0;
    if (assign.getSpelling() != "=")
      footprint.reads = footprint.writes;
    const Attribute field = fieldOf(assign.getObject());
    if (field && !isa<hpc::NamedType>(simulation::targetOf(assign.getObject().getType())))
      footprint.fields.insert(field);
    else
      footprint.looseWrites = footprint.writes;
  } else if (isa<hpc::VarOp>(op)) {
    write(footprint, pointsTo.targetsOf(op->getResult(0)));
  } else if (auto loop = dyn_cast<hpc::LoopOp>(op)) {
    footprint.traits = runsOnce(loop) ? 0 : unsigned(takesLong);
  } else if (isa<hpc::LaunchOp>(op)) {
    footprint.traits = usesDevice | takesLong;
  } else if (auto opaque = dyn_cast<hpc::OpaqueOp>(op)) {
    addOpaque(opaque, footprint);
  } else if (auto call = dyn_cast<hpc::CallOp>(op)) {
    if (pointsTo.calleesOf(op).functions.empty())
      addLibraryCall(call, footprint);
  } else if (const api::Name *function = hpc::apiFunctionOf(op)) {
    addApiCall(op, *function, footprint);
  }
  if (const Callees callees = pointsTo.calleesOf(op);
      callees.areOpen && (!isa<hpc::CallOp>(op) || !callees.functions.empty()))
    footprint.traits |= isUnknown;
  if (footprint.traits & (isUnknown | doesIo)) {
    footprint.reads.set(foreignObject);
    footprint.writes.set(foreignObject);
    footprint.looseWrites.set(foreignObject);
  }
  return footprint;
}

void Program::addOpaque(hpc::OpaqueOp op, Footprint &footprint) const {
  const StringRef construct = op.getConstruct();
  if (construct == "reference") {
    footprint.reads = pointsTo.targetsOf(op.getInputs().front());
  } else if (isNew(op) || construct == "CXXDeleteExpr") {
    footprint.traits = keepsState;
    if (!isNew(op))
      write(footprint, pointsTo.targetsOf(op.getInputs().front()));
  } else if (construct == "CXXThrowExpr") {
    footprint.traits = linkage.catchesExceptions ? jumps : mayEndProgram;
  } else if (isOpenMp(op)) {
    // These leave no thread behind, and wait for none that was there before.
    if (!construct.starts_with("OMPParallel") && construct != "OMPSimdDirective")
      footprint.traits = joinsThreads;
    if (construct.contains("Target") || construct.contains("Task"))
      footprint.traits = isUnknown;
  } else if (construct == "CallExpr" || construct == hpc::virtualCallConstruct) {
    footprint.traits = pointsTo.calleesOf(op).functions.empty() ? unsigned(isUnknown) : 0;
  } else if (op.getEffect() != hpc::OpaqueEffects::none &&
             !llvm::is_contained({"end of life", "member initializer", "StmtExpr",
                                  "CompoundLiteralExpr", "CXXStdInitializerListExpr", "CXXTryStmt",
                                  "CXXCatchStmt"},
                                 construct)) {
    footprint.traits = isUnknown;
  }
}

void Program::addLibraryCall(hpc::CallOp call, Footprint &footprint) const {
  Operation *callee = linkage.declarationOf(call, call.getCalleeAttr());
  const auto [kind, traits] = describeLibrary(callee);
  footprint.traits =
      traits | (callee->hasAttr(hpc::noReturnAttribute) ? unsigned(mayEndProgram) : 0);
  for (auto [index, argument] : llvm::enumerate(call.getArguments())) {
    if (!leadsToMemory(argument))
      continue;
    Objects objects = pointsTo.targetsOf(argument);
    auto named = dyn_cast<hpc::NamedType>(simulation::targetOf(argument.getType()));
    if (kind == LibraryKind::vectorChange && named &&
        named.getSpelling().starts_with("std::vector<"))
      objects |= pointsTo.contentsOf(argument);
    if (!llvm::is_contained({"free", "~vector"}, plainNameOf(callee)))
      footprint.reads |= objects;
    if (kind != LibraryKind::vectorElements && kind != LibraryKind::arrayElements &&
        (kind == LibraryKind::retains || mayWrite(callee, index)))
      write(footprint, objects);
  }
}

Objects Program::reachOf(Operation *call, Value buffer) const {
  if (!leadsToMemory(buffer))
    return {};
  Objects objects = pointsTo.targetsOf(buffer);
  // Such a datatype may lead from one object to any other whose address was taken.
  if (linkage.uses("MPI_Get_address") || linkage.uses("MPI_Address"))
    for (auto [role, argument] : llvm::zip(hpc::apiFunctionOf(call)->roles, call->getOperands()))
      if (role == api::Role::Datatype && !apiConstantOf(argument))
        objects.set(foreignObject);
  return objects;
}

void Program::addApiCall(Operation *op, const api::Name &function, Footprint &footprint) const {
  footprint.traits = traitsOf(function);
  if (Value reduction = argumentWith(op, api::Role::Op);
      reduction && !apiConstantOf(reduction) && linkage.uses("MPI_Op_create"))
    footprint.traits |= isUnknown;
  // Old code names a device's variable by a string.
  if (function.op.contains("symbol") &&
      llvm::count_if(op->getOperands(), [](Value each) { return leadsToMemory(each); }) < 2)
    footprint.traits |= isUnknown;
  auto addArguments = [&](Operation *call, bool onlyBuffers) {
    const api::Name &called = *hpc::apiFunctionOf(call);
    for (auto [index, argument] : llvm::enumerate(call->getOperands())) {
      const api::Role role = index < called.roles.size() ? called.roles[index] : api::Role::Inout;
      if (!leadsToMemory(argument) || (onlyBuffers && !isBuffer(role)) ||
          role == api::Role::Stream || role == api::Role::Event)
        continue;
      const Objects objects = reachOf(call, argument);
      // A collective may work in place.
      if ((role != api::Role::Write || called.isCollective) && role != api::Role::Release &&
          role != api::Role::Allocation)
        footprint.reads |= objects;
      if (isWritten(role) && called.intrinsicClass != api::IntrinsicClass::Pure)
        write(footprint, objects);
    }
  };
  addArguments(op, /*onlyBuffers=*/false);
  for (Operation *starter : startersOf(op))
    addArguments(starter, /*onlyBuffers=*/true);
  // Other ranks may have written to a window by the time that a message arrives.
  if ((footprint.traits & communicates) && linkage.usesAnyStartingWith("MPI_Win_"))
    footprint.traits |= isUnknown;
}

SmallVector<Operation *> Program::startersOf(Operation *call) const {
  Value given = argumentWith(call, api::Role::Request);
  given = given ? given : argumentWith(call, api::Role::Requests);
  if (!given)
    return {};
  const Objects requests = pointsTo.targetsOf(given);
  return llvm::filter_to_vector(starters, [&](Operation *starter) {
    const Objects made = pointsTo.targetsOf(argumentWith(starter, api::Role::NewRequest));
    return pointsTo.mayOverlap(made, requests) || mayCopyRequest(starter);
  });
}

bool Program::mayCopyRequest(Operation *starter) const {
  return pointsTo.mayOverlap(pointsTo.targetsOf(argumentWith(starter, api::Role::NewRequest)),
                             readByProgram);
}

bool Program::endsProgram(Block &block) {
  auto isFatal = [&](Operation *op) {
    if (const api::Name *function = hpc::apiFunctionOf(op))
      return function->op == "abort";
    if (auto opaque = dyn_cast<hpc::OpaqueOp>(op))
      return opaque.getConstruct() == "CXXThrowExpr" && !linkage.catchesExceptions;
    if (auto loop = dyn_cast<hpc::LoopOp>(op))
      return runsOnce(loop) && endsProgram(loop.getBodyRegion().front());
    if (isa<hpc::ScopeOp>(op))
      return endsProgram(op->getRegion(0).front());
    auto call = dyn_cast<hpc::CallOp>(op);
    if (!call)
      return false;
    Operation *callee = linkage.declarationOf(op, call.getCalleeAttr());
    auto bodies = linkage.definitionsOf(callee);
    if (bodies.size() != 1)
      return bodies.empty() &&
             llvm::is_contained({"exit", "_exit", "_Exit", "abort", "__assert_fail", "terminate"},
                                plainNameOf(callee));
    if (auto [known, isFirst] = fatal.try_emplace(bodies.front(), false); !isFirst)
      return known->second;
    const bool ends = endsProgram(bodies.front()->getRegion(0).front());
    return fatal[bodies.front()] = ends;
  };
  for (Operation &op : block) {
    if (isFatal(&op))
      return true;
    auto leaves = [](Operation *inner) {
      return isa<hpc::ReturnOp, hpc::BreakOp, hpc::ContinueOp, hpc::GotoOp, hpc::LabelOp>(inner)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    };
    if (op.walk(leaves).wasInterrupted() || (footprintOf(&op).traits & (communicates | jumps)))
      return false;
  }
  return false;
}

} // namespace hpcm::dataflow
