// Which variables the runtime must be shown, and what it may assume of each. It finds what they
// point to, and what has changed, by itself.
#include "Liveness.h"
#include "State.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

using namespace dataflow;
using Form = Root::Form;

/// The innermost comes first.
SmallVector<Operation *> variablesAt(Operation *point) {
  SmallVector<Operation *> found;
  for (Operation *op = point; !isa<hpc::UnitOp>(op->getParentOp()); op = op->getParentOp())
    for (Operation *before = op->getPrevNode(); before; before = before->getPrevNode())
      if (isa<hpc::VarOp, hpc::BindOp>(before))
        found.push_back(before);
  return found;
}

bool isStaticLocal(Operation *op) {
  auto variable = dyn_cast<hpc::VarOp>(op);
  return variable ? variable.getStorage() == hpc::Storage::global
                  : isa<hpc::BindOp>(op) && op->hasAttr(hpc::staticAttribute);
}

bool isScalar(hpc::VarOp variable) {
  const Type type = variable.getType().getObject();
  return type.isIntOrFloat() || isa<hpc::PointerType>(type);
}

/// It has the same value in every run, and the compiler should go on knowing that.
bool isKnownConstant(hpc::VarOp variable) {
  return variable.getInitial() && isPrivate(variable) &&
         beforeCasts(variable.getInitial()).getDefiningOp<hpc::ConstantOp>() &&
         llvm::none_of(variable->getUsers(), llvm::IsaPred<hpc::AssignOp>);
}

} // namespace

Operation *statementAround(Operation *op) {
  for (; !isa<hpc::UnitOp>(op->getParentOp()); op = op->getParentOp())
    for (Operation *before = op; before; before = before->getPrevNode())
      if (isa<hpc::StatementOp>(before)) {
        if (hpc::spanOf(before))
          return before;
        break;
      }
  return nullptr;
}

std::string plainNameOfVariable(Operation *variable) {
  return isa<hpc::ThisOp>(variable) ? "this"
                                    : simulation::splitName(hpc::sourceNameOf(variable)).first;
}

State::State(ModuleOp module, Program &program, const Pragmas &pragmas, hpc::LoopOp loop,
             Diagnostics &diagnostics)
    : periods(program, loop), types(module), program(program), pragmas(pragmas),
      diagnostics(diagnostics), inSetUp(periods.setUp, program.linkage),
      inLoop(periods.inLoop, program.linkage), later(periods.later, program.linkage),
      provenance(program, periods) {
  checkShape();
  if (!canBeSaved)
    return;
  for (Operation *op : periods.later)
    readLater |= program.directFootprintOf(op).reads;
  addFrame(loop, loop);
  for (const auto &[statement, sites] : sitesAt)
    addFrame(statement, sites.front());
  for (hpc::GlobalOp global : program.linkage.globals)
    if (global->hasAttr(hpc::layoutAttribute) &&
        (global->hasAttr(hpc::definedAttribute) || program.linkage.globalOf(global) == global))
      addStatic(global);
  for (Operation *function : program.linkage.functions)
    function->walk([&](Operation *op) {
      if (isStaticLocal(op) && op->hasAttr(hpc::layoutAttribute) &&
          !function->hasAttr(hpc::systemAttribute))
        addStatic(op);
    });
  types.complete();
  checkCalls();
  checkPointerCalls();
  checkOffsetPointers();
  checkTypes();
}

std::string State::traitsOf(Name name, StringRef spelling, unsigned type) const {
  if (pragmas.ignored.contains(spelling))
    return "i";
  std::string traits;
  const unsigned sources = provenance.of(name);
  if ((sources & ~Provenance::address) || pragmas.saved.contains(spelling))
    traits += 'v';
  else if (types[type].isNumber() && later.isOnlyRead(name))
    traits += 'f';
  if ((sources & Provenance::address) && types[type].layout.kind == "number" &&
      types[type].layout.size == sizeof(uint64_t))
    traits += 'a';
  if (pragmas.scratch.contains(spelling))
    traits += 's';
  return traits;
}

std::string State::traitsOfField(StringRef field, unsigned type) const {
  if (field.empty())
    return "-";
  const Name name = nameOfField(StringAttr::get(periods.loop->getContext(), field));
  std::string traits = traitsOf(name, field, type);
  if (!later.named.contains(name))
    traits += 'u';
  else if (later.overwritten.contains(name) && !types[type].parts.empty())
    traits += 'o';
  return traits.empty() ? "-" : traits;
}

bool State::leadsToDeadNumbers(hpc::VarOp variable, unsigned type) const {
  if (!types[type].hasTarget() || !types[types[type].target].isNumber())
    return false;
  const Objects contents = program.pointsTo.contentsOf(variable);
  return !program.pointsTo.mayBeForeign(contents) &&
         !program.pointsTo.mayOverlap(contents, readLater);
}

Root State::describe(Operation *variable, Form form) {
  const Name name = form == Form::global ? program.linkage.globalOf(variable) : variable;
  Root root{variable, isa<hpc::ThisOp>(variable) ? "*this" : hpc::sourceNameOf(variable).str(),
            form, types.typeOf(variable), ""};
  root.traits = traitsOf(name, plainNameOfVariable(variable), root.type);
  // A count of threads or devices belongs to the machine, so each run keeps its own.
  if (provenance.of(name) == Provenance::machine && types[root.type].isNumber() &&
      later.isOnlyRead(name))
    root.traits = "i";
  if (auto local = dyn_cast<hpc::VarOp>(variable); local && leadsToDeadNumbers(local, root.type))
    root.traits += 's';
  if (!later.named.contains(name) && !isa<hpc::ThisOp>(variable))
    root.traits += 'w';
  if (later.overwritten.contains(name) && !types[root.type].parts.empty())
    root.traits += 'o';
  const bool isReferent = !isa<hpc::VarOp, hpc::GlobalOp>(variable);
  if (isReferent)
    root.traits += 'r';
  else if (form == Form::checkedValue || variable->hasAttr(hpc::constantAttribute))
    root.traits += 'c';
  // A seed that cannot be put back must at least be checked.
  if (root.has('c') && types[root.type].layout.kind == "number" &&
      provenance.of(name) == Provenance::instant && later.notOnlySubtracted.contains(name))
    std::erase(root.traits, 'v');
  return root;
}

void State::addFrame(Operation *point, Operation *site) {
  const SmallVector<Operation *> visible = variablesAt(point);
  llvm::StringSet<> names;
  for (Operation *variable : variablesAt(site)) {
    const StringRef name = hpc::sourceNameOf(variable);
    auto local = dyn_cast<hpc::VarOp>(variable);
    const bool isOwn = local && isPrivate(local);
    const bool isWritten = !name.empty() && !name.starts_with("__range") &&
                           !name.starts_with("__begin") && !name.starts_with("__end");
    if (llvm::is_contained(visible, variable) && names.insert(name).second && isWritten) {
      if (!isStaticLocal(variable))
        addAutomatic(variable, point, site);
    } else if ((!isWritten && inLoop.named.contains(variable)) ||
               (!isOwn && !isStaticLocal(variable) && (isWritten || name.empty()))) {
      refuse(variable,
             isWritten ? "'" + name + "' is hidden at the loop by another variable or a macro"
                       : Twine("the loop uses a variable that has no name, as a range-based for "
                               "or a structured binding does"),
             isWritten ? name : "");
    }
  }
  definitionAround(point)->walk([&](hpc::ThisOp self) {
    roots.push_back(describe(self, Form::object));
    roots.back().point = point;
    return WalkResult::interrupt();
  });
}

void State::addAutomatic(Operation *variable, Operation *point, Operation *site) {
  auto local = dyn_cast<hpc::VarOp>(variable);
  const bool isOwn = local && isPrivate(local), isAtLoop = point == periods.loop;
  if ((isOwn && !(isAtLoop ? isLiveAtTop(local, periods.loop) : isLiveAfter(local, site))) ||
      (local && isKnownConstant(local)) || (!local && variable->use_empty()))
    return;
  const bool isConstant = variable->hasAttr(hpc::constantAttribute);
  Root root = describe(variable, !isOwn || !isScalar(local) ? Form::object
                                 : isAtLoop && !isConstant  ? Form::value
                                                            : Form::checkedValue);
  root.point = point;
  if (types[root.type].layout.size && !(isOwn && root.has('i')))
    roots.push_back(std::move(root));
}

void State::addStatic(Operation *variable) {
  const bool isGlobal = isa<hpc::GlobalOp>(variable);
  const Name name = isGlobal ? program.linkage.globalOf(variable) : variable;
  Root root = describe(variable, isGlobal ? Form::global : Form::staticLocal);
  const bool runsCode = variable->hasAttr(hpc::runsCodeAttribute);
  const bool isConstant = variable->hasAttr(hpc::constantAttribute);
  if (root.has('i') || (root.has('w') && !inSetUp.addressed.contains(name)) ||
      (isConstant && !runsCode && !types.holdsPointers(root.type)))
    return;
  auto refuseIfUsed = [&](StringRef reason) {
    if (inLoop.named.contains(name) && !isConstant)
      refuse(variable, "'" + root.spelling + "' " + reason, plainNameOfVariable(variable));
  };
  if (isGlobal && !variable->hasAttr(hpc::definedAttribute))
    return refuseIfUsed("is defined outside the tree");
  if (variable->hasAttr(hpc::threadLocalAttribute))
    return refuseIfUsed("has a copy for each thread");
  if (variable->hasAttr(hpc::referenceAttribute))
    return refuseIfUsed("is a static reference");
  if (StringRef(root.spelling).contains('(') || root.spelling.empty())
    return refuseIfUsed("has no name that code can use");
  if (isGlobal) {
    if (variable->getParentOfType<hpc::UnitOp>().getFile().ends_with(".cu"))
      root.traits += 'd';
    return roots.push_back(std::move(root));
  }
  root.point = statementAround(variable);
  if (!root.point || root.point->getBlock() != variable->getBlock())
    return refuseIfUsed("is declared in a macro's block or in device code");
  if (runsCode)
    root.traits += 'g';
  // The instances of a template share the text that shows it.
  for (Root &other : roots)
    if (other.form == Form::staticLocal && other.spelling == root.spelling &&
        hpc::spanOf(other.point) == hpc::spanOf(root.point)) {
      if (other.type != root.type || other.has('g') != runsCode)
        refuse(variable,
               "'" + root.spelling + "' has another type in each instance of its template",
               root.spelling);
      if (!root.has('w'))
        std::erase(other.traits, 'w');
      return;
    }
  roots.push_back(std::move(root));
}

bool State::mayChange(const Root &root) const {
  const Name name = root.form == Form::global ? program.linkage.globalOf(root.op) : root.op;
  return types.holdsPointers(root.type) || root.has('v') ||
         (!root.has('c') && (root.form != Form::value || inLoop.exposed.contains(name)));
}

} // namespace hpcm::checkpoint
