// What would make a restart wrong. With a blocker among them, no checkpoint code is written.
#include "LoopCalls.h"
#include "State.h"

#include "hpcm/Dataflow/Words.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

#include "llvm/Support/DynamicLibrary.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

using namespace dataflow;

constexpr const char *outOfTree = "whose code is not in the tree and may keep state";

std::string remedyFor(StringRef name) {
  if (name.empty())
    return "";
  return "; if a restart needs nothing of it, or hpcm_checkpoint_hook saves that, write "
         "'#pragma hpcm checkpoint ignore(" +
         name.str() + ")'";
}

bool isOfCLibrary(StringRef name) {
  return llvm::any_of(std::array{"libc.so.6", "libm.so.6"}, [&](const char *library) {
    return llvm::sys::DynamicLibrary::getPermanentLibrary(library).getAddressOfSymbol(
        name.str().c_str());
  });
}

/// Whether all that a function without a body keeps is in memory that the runtime can follow.
bool keepsNothingHidden(hpc::FuncOp function) {
  const StringRef name = function.getSourceName();
  if (function->hasAttr(hpc::methodAttribute) && function->hasAttr(hpc::implicitAttribute))
    return true;
  if (startsWithAny(name, "omp_ cblas_ LAPACKE_ operator __ _mm") || function.getPure() ||
      isOfCLibrary(name))
    return true;
  return function->hasAttr(hpc::systemAttribute) &&
         (!function.getLibrary() || name.contains("::") ||
          llvm::is_contained({"alloca", "atexit", "isnan", "isinf"}, name));
}

/// What no restart could make again, or null.
const char *hazardOf(StringRef name, bool isInLoop) {
  if (startsWithAny(name, "MPI_Alloc_mem MPI_Win_allocate cudaMallocArray cudaMalloc3DArray "
                          "cudaMallocMipmapped cuMemAlloc mmap shmat sbrk omp_alloc omp_target_ "
                          "numa_alloc"))
    return "gives memory that a checkpoint cannot follow";
  if (startsWithAny(name, "pthread_create thrd_create") || name == "fork")
    return "starts code that may run while a checkpoint is taken";
  if (isInLoop && (name.contains("setjmp") || name.contains("longjmp") ||
                   startsWithAny(name, "swapcontext dlopen socket popen opendir")))
    return "makes state that a restart would lack";
  return nullptr;
}

/// The legacy name of a function of the API that has no op here, or null.
const api::Name *apiNameOf(hpc::FuncOp function) {
  const api::Name *api = api::findReplacement(function.getSourceName());
  return api ? api : api::findLegacy(function.getSourceName());
}

/// The function without a body that `op` calls by its name, or null.
hpc::FuncOp libraryCalleeOf(Operation *op, const Program &program) {
  auto call = dyn_cast<hpc::CallOp>(op);
  return call && program.pointsTo.calleesOf(op).functions.empty()
             ? dyn_cast<hpc::FuncOp>(program.linkage.declarationOf(op, call.getCalleeAttr()))
             : nullptr;
}

bool mayKeepState(hpc::FuncOp function) {
  return !apiNameOf(function) && !keepsNothingHidden(function);
}

/// Whether its result, or a pointer that it may set, leads to a function.
bool handsOutFunctions(hpc::FuncOp function) {
  return llvm::any_of(function.getResultTypes(), leadsToFunction) ||
         llvm::any_of(function.getArgumentTypes(), [](Type type) {
           return leadsToFunction(type) && isa<hpc::PointerType>(simulation::targetOf(type));
         });
}

/// The variable or field that a pointer is read from; failing that, the function around it.
std::string nameOfPointer(Value pointer, const Linkage &linkage) {
  Operation *op = pointer.getDefiningOp();
  while (isa_and_nonnull<hpc::LoadOp, hpc::CastOp, hpc::DerefOp, hpc::SubscriptOp>(op))
    op = op->getOperand(0).getDefiningOp();
  if (auto member = dyn_cast_or_null<hpc::MemberOp>(op))
    return member.getField().str();
  if (auto symbol = dyn_cast_or_null<hpc::SymbolOp>(op))
    return plainNameOfVariable(linkage.declarationOf(op, symbol.getSymbolAttr()));
  return isa_and_nonnull<hpc::VarOp>(op) ? plainNameOfVariable(op)
                                         : plainNameOf(definitionAround(*pointer.user_begin()));
}

bool isAllocation(Value value, const Program &program, int depth = 0) {
  Operation *op = beforeCasts(value).getDefiningOp();
  if (!op || depth > 4)
    return false;
  if (auto opaque = dyn_cast<hpc::OpaqueOp>(op))
    return opaque.getConstruct() == hpc::newArrayConstruct;
  if (auto call = dyn_cast<hpc::CallOp>(op)) {
    const auto callees = program.pointsTo.calleesOf(op).functions;
    return callees.empty()
               ? describeLibrary(program.linkage.declarationOf(op, call.getCalleeAttr())).kind ==
                     LibraryKind::allocates
               : program.pointsTo.isAllocator(callees.front());
  }
  if (isa<hpc::BinaryOp, hpc::LoadOp>(op))
    return isAllocation(op->getOperand(0), program, depth + 1);
  // Any assignment in this function to the same name.
  while (isa<hpc::SubscriptOp, hpc::DerefOp, hpc::LoadOp, hpc::CastOp>(op) &&
         op->getOperand(0).getDefiningOp())
    op = op->getOperand(0).getDefiningOp();
  const Name name = nameOf(op->getResult(0), program.linkage);
  auto variable = dyn_cast<hpc::VarOp>(op);
  bool isFound =
      variable && variable.getInitial() && isAllocation(variable.getInitial(), program, depth + 2);
  if (name && depth < 3)
    definitionAround(op)->walk([&](hpc::AssignOp assign) {
      isFound |= assign.getSpelling() == "=" &&
                 nameOf(assign.getObject(), program.linkage) == name &&
                 isAllocation(assign.getValue(), program, depth + 2);
    });
  return isFound;
}

/// The runtime finds a block from a pointer that lies at most one word before it.
bool isShortStep(Value step, Type pointer) {
  auto constant = beforeCasts(step).getDefiningOp<hpc::ConstantOp>();
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  const Type element = cast<hpc::PointerType>(pointer).getPointee();
  return number && number.getValue().ule(1) &&
         (element.isIntOrFloat() || isa<hpc::PointerType>(element));
}

/// The callee would show only the part that it knows.
bool isBaseOfTemporary(Value argument) {
  const Value whole = beforeCasts(argument);
  return whole.getDefiningOp<hpc::TemporaryOp>() && whole.getType() != argument.getType() &&
         isa<hpc::RefType>(argument.getType());
}

bool makesUnnamedLocal(Operation *op) {
  if (auto call = dyn_cast<hpc::CallOp>(op))
    return call.getCallee() == "alloca" || call.getCallee().starts_with("__builtin_alloca");
  auto opaque = dyn_cast<hpc::OpaqueOp>(op);
  return opaque && opaque.getConstruct() == "CompoundLiteralExpr" &&
         !llvm::all_of(op->getUsers(), llvm::IsaPred<hpc::LoadOp>);
}

bool isKept(Operation *op) {
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return isa<hpc::ReturnOp, hpc::VarOp, hpc::AssignOp>(user) ||
           user->hasAttr(hpc::fieldsAttribute) ||
           (isa<hpc::CastOp, hpc::BinaryOp>(user) &&
            isa<hpc::PointerType>(user->getResult(0).getType()) && isKept(user));
  });
}

} // namespace

void State::refuse(Operation *op, const Twine &reason, StringRef name) {
  if (pragmas.ignored.contains(name))
    return;
  canBeSaved = false;
  diagnostics.add({hpc::placeOf(op->getLoc()), Severity::Blocker, "checkpoint-state",
                   ("there are no checkpoints, since " + reason + remedyFor(name)).str()});
}

void State::doubt(Operation *op, const Twine &reason, StringRef name) {
  if (!pragmas.ignored.contains(name))
    diagnostics.add(
        {hpc::placeOf(op->getLoc()), Severity::Warning, "checkpoint-library",
         ("a restart may give wrong results, since " + reason + remedyFor(name)).str()});
}

void State::checkShape() {
  hpc::LoopOp loop = periods.loop;
  if (!loop->hasAttr(hpc::extentAttribute))
    refuse(loop, "the body of this loop is empty, or starts within a macro");
  for (Operation *op = loop->getParentOp(); op; op = op->getParentOp())
    if (isOpenMp(op) && (cast<hpc::OpaqueOp>(op).getConstruct() != "OMPParallelDirective" ||
                         std::exchange(isInTeam, true)))
      refuse(op, "the loop is in an OpenMP construct other than one 'parallel'");
  for (Operation *function : periods.chain) {
    if (function->getParentOfType<hpc::UnitOp>().getIncomplete())
      refuse(function, "this file did not parse");
    function->walk([&](Operation *op) {
      if (periods.setUp.contains(op) && makesUnnamedLocal(op))
        refuse(op, "the loop may use this memory on the stack, which no variable stands for",
               "alloca");
    });
    if (program.pointsTo.isCallback(function))
      refuse(function, "a library may call this function, which leads to the loop");
  }
  for (Operation *site : periods.sites) {
    Ops reached;
    for (Operation *callee : program.pointsTo.calleesOf(site).functions)
      if (periods.chain.contains(callee))
        program.addReachable(callee, reached);
    Operation *statement = statementAround(site);
    for (Operation *op = site->getParentOp(); op; op = op->getParentOp())
      if (isOpenMp(op))
        refuse(site, "this call leads to the loop from within an OpenMP construct");
    if (llvm::any_of(site->getOperands(), isBaseOfTemporary))
      refuse(site,
             "this call leads to the loop with a temporary of a derived class; name that object");
    if (reached.contains(definitionAround(site)))
      refuse(site, "this call leads to the loop, and may be recursive");
    else if (!statement)
      refuse(site, "this call leads to the loop, and no statement can be put before it");
    else
      sitesAt[statement].push_back(site);
  }
  llvm::DenseSet<Attribute> spans;
  for (Operation *statement : sitesAt.keys())
    if (!spans.insert(hpc::spanOf(statement)).second)
      refuse(statement, "several instances of this function lead to the loop");
}

void State::checkCalls() {
  llvm::StringSet<> seen;
  Ops all = periods.inLoop;
  all.insert_range(periods.setUp);
  for (Operation *op : all) {
    const bool isInLoop = periods.inLoop.contains(op);
    if (isa<hpc::FuncOp>(op) && op->getParentOfType<hpc::UnitOp>().getIncomplete() && isInLoop)
      refuse(op, "the loop calls this function, whose file did not parse");
    if (isOpenMp(op) && cast<hpc::OpaqueOp>(op).getConstruct().contains("Target"))
      refuse(op, "OpenMP keeps data on a device here");
    hpc::FuncOp callee = libraryCalleeOf(op, program);
    const api::Name *api = callee ? api::findReplacement(callee.getSourceName()) : nullptr;
    api = api ? api : hpc::apiFunctionOf(op);
    if (!api && !callee)
      continue;
    const std::string name = api ? api->legacy.str() : plainNameOf(callee);
    if (!seen.insert(name).second && !isInLoop)
      continue;
    if (name == "hpcm_checkpoint_next")
      refuse(op, "this code has checkpoints already; migrate the original");
    else if (const char *hazard = hazardOf(name, isInLoop))
      refuse(op, "'" + name + "' " + hazard, name);
    else if (isInLoop && !api && !keepsNothingHidden(callee) && seen.insert(name + "()").second)
      refuse(op, "the loop calls '" + name + "', " + outOfTree, name);
  }
}

void State::checkPointerCalls() {
  const LoopCalls calls(program, periods);
  auto targets = calls.libraryTargets;
  for (Operation *op : calls.ops)
    if (hpc::FuncOp callee = periods.inLoop.contains(op) ? nullptr : libraryCalleeOf(op, program))
      targets.try_emplace(callee, op);
  llvm::StringSet<> seen;
  for (auto [target, call] : targets) {
    auto function = dyn_cast<hpc::FuncOp>(target);
    if (!function)
      continue;
    const api::Name *api = apiNameOf(function);
    const std::string name = api ? api->legacy.str() : plainNameOf(function);
    const char *hazard = hazardOf(name, true);
    if ((hazard || mayKeepState(function)) && seen.insert(name).second)
      doubt(call,
            "a pointer may lead the loop to '" + name + "', " +
                (hazard ? std::string("which ") + hazard : outOfTree),
            name);
  }
  if (!calls.blindCall)
    return;
  bool usesLibrary = false, hasSource = false;
  for (Operation *op : llvm::concat<Operation *const>(periods.setUp, calls.ops)) {
    hpc::FuncOp callee = libraryCalleeOf(op, program);
    if (!callee)
      continue;
    const std::string name = plainNameOf(callee);
    const bool isStateful = mayKeepState(callee);
    usesLibrary |= isStateful;
    if (!isAmong(name, "dlsym dlvsym") && !(isStateful && handsOutFunctions(callee)))
      continue;
    hasSource = true;
    if (seen.insert(name).second)
      doubt(calls.blindCall,
            "a pointer may lead the loop to a function from '" + name + "', " + outOfTree, name);
  }
  if (!usesLibrary || hasSource)
    return;
  for (hpc::OpaqueOp call : calls.unexplained)
    if (const std::string name = nameOfPointer(call.getInputs().front(), program.linkage);
        seen.insert(name).second)
      doubt(call, "'" + name + "' may lead the loop to a library's function, " + outOfTree, name);
}

void State::checkOffsetPointers() {
  Ops all = periods.inLoop;
  all.insert_range(periods.setUp);
  for (Operation *op : all) {
    auto binary = dyn_cast<hpc::BinaryOp>(op);
    auto assign = dyn_cast<hpc::AssignOp>(op);
    if (!(binary && binary.getSpelling() == "-" && isKept(op)) &&
        !(assign && assign.getSpelling() == "-="))
      continue;
    const Type type = binary ? binary.getType() : assign.getObject().getType().getObject();
    if (isa<hpc::PointerType>(type) && !isShortStep(op->getOperand(1), type) &&
        isAllocation(op->getOperand(0), program))
      refuse(op,
             "this pointer may lie before its allocation, where a checkpoint would not find that",
             isa<hpc::FuncOp>(definitionAround(op)) ? plainNameOf(definitionAround(op)) : "");
  }
}

void State::checkTypes() {
  llvm::DenseSet<unsigned> seen;
  for (const Root &root : roots) {
    const Name name = root.form == Root::Form::global ? program.linkage.globalOf(root.op) : root.op;
    // Only a pointer can lead the loop to a variable that it does not name.
    const bool isInReach =
        inLoop.named.contains(name) || isa<hpc::ThisOp>(root.op) ||
        (root.op->getNumResults() && program.pointsTo.targetsOf(root.op->getResult(0))
                                         .intersects(program.footprintOf(periods.loop).writes));
    if (!isInReach || root.has('i'))
      continue;
    SmallVector<std::pair<unsigned, std::string>> pending = {
        {root.type, plainNameOfVariable(root.op)}};
    while (!pending.empty()) {
      const auto [number, last] = pending.pop_back_val();
      const TypeTable::Entry &type = types[number];
      if (type.layout.kind == "refused")
        refuse(root.op, "'" + root.spelling + "' is or leads to " + type.layout.detail, last);
      if (type.layout.kind == "refused" || pragmas.ignored.contains(last) ||
          !seen.insert(number).second)
        continue;
      if (type.hasTarget())
        pending.emplace_back(type.target, last);
      if (type.hasTarget() && types[type.target].isPolymorphic())
        for (const unsigned other : types.classes)
          pending.emplace_back(other, last);
      for (auto [part, inner] : llvm::zip(type.layout.parts, type.parts))
        pending.emplace_back(inner, part.field.empty() ? last : part.field);
    }
  }
}

} // namespace hpcm::checkpoint
