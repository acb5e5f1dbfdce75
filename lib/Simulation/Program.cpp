#include "hpcm/Simulation/Program.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace hpcm::simulation {

struct Unit {
  Unit(StringRef saved, MLIRContext &context)
      : config(&context, /*verifyAfterParse=*/false),
        reader(llvm::MemoryBufferRef(saved, "unit"), config, /*lazyLoad=*/true) {}
  Unit(const Unit &) = delete;
  ~Unit() {
    std::ignore = reader.finalize([](Operation *) { return false; });
  }

  ParserConfig config;
  Block block;
  BytecodeReader reader;
  StringRef file;
  llvm::DenseMap<StringAttr, Definition *> own, resolved;
};

namespace {

/// Only what a finding or a note can point at keeps its place.
bool needsPlace(Operation *op) {
  if (isa<hpc::LoadOp, hpc::AssignOp>(op)) {
    auto variable = op->getOperand(0).getDefiningOp<hpc::VarOp>();
    return !variable ||
           llvm::any_of(variable->getUsers(), llvm::IsaPred<hpc::AddressOfOp, hpc::CallOp>);
  }
  return !isa<hpc::ConstantOp, hpc::ApiConstantOp, hpc::SymbolOp, hpc::ThisOp, hpc::CastOp,
              hpc::BinaryOp, hpc::UnaryOp, hpc::MemberOp, hpc::SubscriptOp, hpc::DerefOp,
              hpc::AddressOfOp, hpc::YieldOp, hpc::ScopeOp>(op);
}

/// How many leading folders two paths share.
size_t nearness(StringRef first, StringRef second) {
  const auto *end = std::ranges::mismatch(first, second).in1;
  return first == second ? first.size() : std::count(first.begin(), end, '/');
}

StringAttr symbolOf(const Definition &definition) {
  return SymbolTable::getSymbolName(definition.op);
}

} // namespace

std::string saveUnit(hpc::UnitOp original) {
  if (original.getIncomplete() || original.getSide() == hpc::Side::device ||
      original->hasAttr(hpc::summaryAttribute))
    return "";
  OwningOpRef<hpc::UnitOp> unit = original.clone();
  MLIRContext *context = original.getContext();
  SymbolTable symbols(*unit);
  for (Operation &op : llvm::make_early_inc_range(unit->getOps())) {
    if (!isa<SymbolOpInterface>(op)) {
      op.erase();
    } else if (!op.getRegion(0).empty()) {
      const Outline outline = outlineOf(&op, [&](StringAttr name) { return symbols.lookup(name); });
      op.setAttr(outlineAttribute, toAttribute(outline, context));
    }
  }
  const Location nowhere = UnknownLoc::get(context);
  unit->walk([&](Operation *op) {
    hpc::TextLoc text = needsPlace(op) ? hpc::textOf(op) : nullptr;
    op->setLoc(text ? FileLineColLoc::get(text.getFile(), text.getLine(), text.getColumn())
                    : nowhere);
    if (isa<FunctionOpInterface>(op))
      for (BlockArgument parameter : op->getRegion(0).getArguments())
        parameter.setLoc(nowhere);
  });
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  std::ignore = writeBytecodeToFile(*unit, stream);
  return bytes;
}

Program::Program(MLIRContext &context) : context(context) {}
Program::~Program() = default;

llvm::Error Program::add(StringRef saved) {
  if (saved.empty())
    return llvm::Error::success();
  Unit &unit = *units.emplace_back(std::make_unique<Unit>(saved, context));
  if (failed(unit.reader.readTopLevel(&unit.block, llvm::IsaPred<hpc::UnitOp>)))
    return llvm::createStringError("a parsed unit cannot be read back");
  auto root = cast<hpc::UnitOp>(unit.block.front());
  unit.file = root.getFile();
  for (Operation &op : root.getOps()) {
    Definition &definition = definitions.emplace_back();
    definition.op = &op;
    definition.unit = &unit;
    std::tie(definition.name, definition.scope) = splitName(hpc::sourceNameOf(&op));
    Attribute outline = op.getAttr(outlineAttribute);
    if (outline)
      definition.outline = fromAttribute(outline);
    definition.isDefined = outline || op.hasAttr(hpc::definedAttribute);
    unit.own[symbolOf(definition)] = &definition;
    if (!definition.isDefined)
      continue;
    if (!op.hasAttr(hpc::internalAttribute))
      bySymbol[symbolOf(definition)].push_back(&definition);
    if (op.hasAttr(hpc::methodAttribute))
      methods[definition.name].push_back(&definition);
    if (isa<hpc::FuncOp>(op))
      functions.push_back(&definition);
    else if (isa<hpc::KernelOp>(op))
      kernels.push_back(&definition);
  }
  return llvm::Error::success();
}

Definition &Program::resolve(Unit &unit, StringAttr symbol) {
  Definition *&found = unit.resolved[symbol];
  if (found)
    return *found;
  found = unit.own.at(symbol);
  auto candidates = bySymbol.find(symbol);
  if (found->isDefined || found->op->hasAttr(hpc::internalAttribute) ||
      candidates == bySymbol.end())
    return *found;
  auto near = [&](Definition *each) { return nearness(unit.file, each->unit->file); };
  Definition *nearest = *std::ranges::max_element(candidates->second, {}, near);
  // One file may be compiled under several sets of flags, and one header in many files.
  if (llvm::all_of(candidates->second, [&](Definition *each) {
        return near(each) < near(nearest) || each->op->getLoc() == nearest->op->getLoc();
      }))
    found = nearest;
  return *found;
}

Definition *Program::overrider(Definition &method, Type type) {
  auto record = dyn_cast_or_null<hpc::NamedType>(type);
  Definition *only = nullptr;
  bool isOnly = true;
  for (Definition *each : methods.lookup(method.name)) {
    if (cast<hpc::FuncOp>(each->op).getArgumentTypes() !=
        cast<hpc::FuncOp>(method.op).getArgumentTypes())
      continue;
    if (record && hpc::sourceNameOf(each->op) == (record.getSpelling() + "::" + method.name).str())
      return each;
    isOnly &= !only || symbolOf(*only) == symbolOf(*each);
    only = each;
  }
  return isOnly && !method.op->hasAttr(hpc::systemAttribute) ? only : nullptr;
}

Region &Program::bodyOf(Definition &definition) {
  // The reader would also put off any inner region that uses no value from outside.
  if (BytecodeReader &reader = definition.unit->reader; reader.isMaterializable(definition.op))
    std::ignore = reader.materialize(definition.op, [](Operation *) { return true; });
  return definition.op->getRegion(0);
}

void Program::findCallees(Definition &definition) {
  const Outline &outline = definition.outline;
  definition.activities = outline.activities & anyActivity;
  for (StringAttr symbol : outline.callees) {
    Definition &callee = resolve(*definition.unit, symbol);
    if (callee.isDefined)
      definition.callees.push_back(&callee);
    else if (!callee.op->hasAttr(hpc::systemAttribute))
      definition.activities |= runsUnknownCode;
  }
  for (StringAttr name : outline.virtualCallees)
    llvm::append_range(definition.callees, methods.lookup(name));
  if (outline.activities & callsIndirectly)
    definition.callees.push_back(&indirect);
}

void Program::link() {
  for (Definition &definition : definitions) {
    findCallees(definition);
    for (Definition *callee : definition.callees)
      callee->isCalled |= callee != &definition;
    for (StringAttr symbol : definition.outline.addressesTaken)
      indirect.callees.push_back(&resolve(*definition.unit, symbol));
    if (hpc::sourceNameOf(definition.op).contains("operator()"))
      indirect.callees.push_back(&definition);
    if (isa<hpc::GlobalOp>(definition.op) && !definition.callees.empty() &&
        !definition.op->hasAttr(hpc::systemAttribute))
      start.callees.push_back(&definition);
  }
  spreadActivities();
  findHolders();
}

void Program::spreadActivities() {
  llvm::DenseMap<Definition *, SmallVector<Definition *>> callers;
  std::vector<Definition *> changed = {&start, &indirect};
  llvm::append_range(changed, llvm::make_pointer_range(definitions));
  for (Definition *caller : changed)
    for (Definition *callee : caller->callees)
      callers[callee].push_back(caller);
  while (!changed.empty()) {
    Definition *callee = changed.back();
    changed.pop_back();
    activities |= callee->activities;
    for (Definition *caller : callers.lookup(callee)) {
      if (callee->activities & ~caller->activities)
        changed.push_back(caller);
      caller->activities |= callee->activities;
    }
  }
}

bool Program::isEverWritten(StringAttr symbol) const {
  return written.contains(classOfGlobal(symbol)) || holdsRank(symbol) || holdsSize(symbol);
}

void Program::findHolders() {
  for (const Definition &definition : definitions) {
    written.insert_range(definition.outline.writes);
    rankHolders.insert_range(definition.outline.rankHolders);
    sizeHolders.insert_range(definition.outline.sizeHolders);
  }
  // Two units may each have a static variable of that name.
  llvm::DenseMap<StringAttr, unsigned> statics;
  for (const Definition &definition : definitions)
    if (definition.op->hasAttr(hpc::internalAttribute))
      ++statics[symbolOf(definition)];
  for (auto *holders : {&rankHolders, &sizeHolders})
    for (StringAttr symbol : llvm::to_vector(*holders))
      if (written.contains(classOfGlobal(symbol)) || statics.lookup(symbol) > 1) {
        holders->erase(symbol);
        written.insert(classOfGlobal(symbol));
      }
}

Behaviour Program::behaviourOf(Definition &function) {
  if (!function.allWrites) {
    llvm::SetVector<Definition *> reached;
    llvm::SetVector<Attribute> writes;
    reached.insert(&function);
    for (size_t index = 0; index < reached.size(); ++index) {
      const Definition &each = *reached[index];
      if (each.allWrites) {
        writes.insert_range(*each.allWrites);
        continue;
      }
      writes.insert_range(each.outline.writes);
      writes.insert_range(llvm::map_range(each.outline.rankHolders, classOfGlobal));
      writes.insert_range(llvm::map_range(each.outline.sizeHolders, classOfGlobal));
      reached.insert_range(each.callees);
    }
    function.allWrites.emplace(writes.begin(), writes.end());
  }
  return {function.activities, *function.allWrites, function.outline.variables.getArrayRef()};
}

Behaviour Program::behaviourOf(Operation *op, Unit &unit) {
  auto [entry, isNew] = parts.try_emplace(op);
  Definition &part = entry->second;
  if (isNew) {
    part.unit = &unit;
    part.outline = outlineOf(op, [&](StringAttr symbol) { return unit.own.at(symbol)->op; });
    findCallees(part);
    for (const Definition *callee : part.callees)
      part.activities |= callee->activities;
  }
  return behaviourOf(part);
}

} // namespace hpcm::simulation
