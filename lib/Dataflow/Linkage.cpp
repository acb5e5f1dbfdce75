#include "hpcm/Dataflow/Linkage.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

bool isDefinition(Operation *op) {
  return isa<hpc::GlobalOp>(op) ? op->hasAttr(hpc::definedAttribute) : !op->getRegion(0).empty();
}

bool isCopy(Operation *first, Operation *second) {
  hpc::TextLoc one = hpc::textOf(first), other = hpc::textOf(second);
  return one && other && one.getDigest() == other.getDigest() &&
         hpc::placeOf(one) == hpc::placeOf(other);
}

/// A static function or variable is its unit's own, so copies that name one differ.
bool namesInternal(Operation *function, const Linkage &linkage) {
  return function
      ->walk([&](Operation *op) {
        FlatSymbolRefAttr name;
        if (auto call = dyn_cast<hpc::CallOp>(op))
          name = call.getCalleeAttr();
        else if (auto symbol = dyn_cast<hpc::SymbolOp>(op))
          name = symbol.getSymbolAttr();
        return name && linkage.declarationOf(op, name)->hasAttr(hpc::internalAttribute)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

} // namespace

std::string plainNameOf(Operation *function) {
  return simulation::splitName(hpc::sourceNameOf(function)).first;
}

bool isConstructor(Operation *function) {
  auto symbol = SymbolTable::getSymbolName(function).getValue();
  auto [name, scope] = simulation::splitName(hpc::sourceNameOf(function));
  // That of a class with no name has parentheses for one.
  return function->hasAttr(hpc::methodAttribute) &&
         (scope == name || StringRef(scope).ends_with("::" + name) ||
          ((name.empty() || name.front() == '(') && symbol.contains("C1E")));
}

bool takesObject(Operation *function) {
  return function->hasAttr(hpc::methodAttribute) && !isConstructor(function);
}

Operation *definitionAround(Operation *op) {
  while (!isa<hpc::UnitOp>(op->getParentOp()))
    op = op->getParentOp();
  return op;
}

bool hasLabel(Operation *function) {
  return function->walk([](hpc::LabelOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

Value beforeCasts(Value value) {
  while (auto conversion = value ? value.getDefiningOp<hpc::CastOp>() : nullptr)
    value = conversion.getOperand();
  return value;
}

bool isPrivate(hpc::VarOp variable) {
  auto isDropped = [](Operation *op) {
    return op->use_empty() && isa<hpc::BinaryOp, hpc::CastOp>(op);
  };
  return variable.getStorage() == hpc::Storage::automatic &&
         llvm::all_of(variable->getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           return isa<hpc::LoadOp>(user) || isDropped(user) ||
                  (isa<hpc::AssignOp>(user) && use.getOperandNumber() == 0 &&
                   (!isa<hpc::RefType>(user->getResult(0).getType()) ||
                    llvm::all_of(user->getUsers(), [&](Operation *next) {
                      return isa<hpc::LoadOp>(next) || isDropped(next);
                    })));
         });
}

Linkage::Linkage(ModuleOp module) {
  std::vector<Operation *> all;
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>()) {
    if (unit.getSide() == hpc::Side::device) {
      for (Operation &op : unit.getOps())
        if (isa<FunctionOpInterface>(op))
          if (Operation *twin =
                  declarations.lookup({unit->getPrevNode(), SymbolTable::getSymbolName(&op)});
              twin && !isCopy(twin, &op))
            twoSided.insert(twin);
      continue;
    }
    for (Operation &op : unit.getOps()) {
      if (!isa<SymbolOpInterface>(op))
        continue;
      declarations[{unit, SymbolTable::getSymbolName(&op)}] = &op;
      all.push_back(&op);
    }
  }
  for (Operation *op : all)
    if (isDefinition(op))
      add(op);
  for (Operation *op : all) {
    if (auto global = dyn_cast<hpc::GlobalOp>(op)) {
      globals.push_back(global);
      if (!op->hasAttr(hpc::internalAttribute) && bySymbol[global.getSymNameAttr()].empty())
        bySymbol[global.getSymNameAttr()].push_back(op);
    }
    if (copies.contains(op))
      continue;
    op->walk([&](Operation *each) {
      if (const api::Name *function = hpc::apiFunctionOf(each)) {
        used.insert(function->legacy);
        apiCalls.push_back(each);
      } else if (auto constant = dyn_cast<hpc::ApiConstantOp>(each)) {
        used.insert(constant.getLegacyName());
      } else if (auto name = each->getAttrOfType<StringAttr>(hpc::standsForAttribute)) {
        used.insert(name);
      } else if (auto opaque = dyn_cast<hpc::OpaqueOp>(each)) {
        catchesExceptions |= opaque.getConstruct() == "CXXTryStmt";
      }
    });
    // A function of the API whose address is taken, or that has no op.
    StringRef name = hpc::sourceNameOf(op);
    if (const api::Name *known =
            api::findReplacement(name) ? api::findReplacement(name) : api::findLegacy(name))
      used.insert(known->legacy);
  }
  isOpen = mains.empty() || module->hasAttr(hpc::foreignCallersAttribute);
}

void Linkage::add(Operation *definition) {
  if (!definition->hasAttr(hpc::internalAttribute)) {
    auto &known = bySymbol[SymbolTable::getSymbolName(definition)];
    auto *same = llvm::find_if(known, [&](Operation *other) { return isCopy(definition, other); });
    if (same != known.end() && !isa<hpc::GlobalOp>(definition) &&
        !namesInternal(definition, *this) && !differsOnDevice(definition)) {
      copies[definition] = *same;
      return;
    }
    known.push_back(definition);
  }
  if (isa<hpc::GlobalOp>(definition))
    return;
  functions.push_back(definition);
  if (hpc::sourceNameOf(definition) == "main")
    mains.push_back(definition);
  if (definition->hasAttr(hpc::methodAttribute)) {
    const std::string name = plainNameOf(definition);
    methods[name.starts_with('~') ? "~" : name].push_back(definition);
  }
}

Operation *Linkage::declarationOf(Operation *user, FlatSymbolRefAttr symbol) const {
  return declarations.at({definitionAround(user)->getParentOp(), symbol.getAttr()});
}

SmallVector<Operation *, 1> Linkage::definitionsOf(Operation *declaration) const {
  if (isDefinition(declaration))
    return {copies.lookup_or(declaration, declaration)};
  if (declaration->hasAttr(hpc::internalAttribute))
    return {};
  return bySymbol.lookup(SymbolTable::getSymbolName(declaration));
}

Operation *Linkage::globalOf(Operation *declaration) const {
  return declaration->hasAttr(hpc::internalAttribute)
             ? declaration
             : bySymbol.at(SymbolTable::getSymbolName(declaration)).front();
}

ArrayRef<Operation *> Linkage::methodsNamed(StringRef name) const {
  auto found = methods.find(name);
  return found == methods.end() ? ArrayRef<Operation *>() : found->second;
}

bool Linkage::usesAnyStartingWith(StringRef prefix) const {
  return llvm::any_of(used.keys(), [&](StringRef name) { return name.starts_with(prefix); });
}

} // namespace hpcm::dataflow
