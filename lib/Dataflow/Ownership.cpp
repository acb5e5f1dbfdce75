#include "hpcm/Dataflow/Ownership.h"

#include "Allocators.h"
#include "hpcm/Dataflow/Footprints.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

using simulation::targetOf;

bool holdsPointer(Value object) {
  return isa<hpc::RefType>(object.getType()) && isa<hpc::PointerType>(targetOf(object.getType()));
}

/// Whether two lvalues are written alike, with no call or subscript.
bool areAlike(Value first, Value second) {
  Operation *one = first.getDefiningOp(), *other = second.getDefiningOp();
  if (first == second)
    return true;
  return one && other &&
         isa<hpc::MemberOp, hpc::LoadOp, hpc::SymbolOp, hpc::ThisOp, hpc::DerefOp, hpc::CastOp>(
             one) &&
         one->getName() == other->getName() &&
         one->getAttrDictionary() == other->getAttrDictionary() &&
         (one->getNumOperands() == 0 || areAlike(one->getOperand(0), other->getOperand(0)));
}

/// `to = from`, of two pointers.
struct Move {
  Operation *op;
  Value to, from;
};

std::optional<Move> moveOf(Operation *op) {
  Value to, value;
  if (auto variable = dyn_cast<hpc::VarOp>(op))
    std::tie(to, value) = std::pair(variable.getResult(), variable.getInitial());
  else if (auto assign = dyn_cast<hpc::AssignOp>(op);
           assign && assign.getSpelling() == "=" && assign->use_empty())
    std::tie(to, value) = std::pair(assign.getObject(), assign.getValue());
  auto load = value ? value.getDefiningOp<hpc::LoadOp>() : nullptr;
  return load && holdsPointer(to) ? std::optional(Move{op, to, load.getObject()}) : std::nullopt;
}

} // namespace

/// What an address leads into.
struct Ownership::Origin {
  enum { unknown, variable, owned, parameter } kind = unknown;
  /// The variable, or the lvalue of the owner.
  Value object = {};
  int index = 0;
};

Ownership::Ownership(const Linkage &linkage, const PointsTo &pointsTo)
    : linkage(linkage), pointsTo(pointsTo) {
  for (Operation *function : linkage.functions)
    function->walk([&](Block *block) { findRotations(*block); });
  for (Operation *function : linkage.functions)
    function->walk([&](Operation *op) { visit(op); });
  for (hpc::GlobalOp global : linkage.globals) {
    global->walk([&](Operation *op) { visit(op); });
    for (auto last : global.getInitializer().getOps<hpc::YieldOp>())
      if (!isFresh(last.getValue()))
        shared.insert(linkage.globalOf(global));
  }
  for (const auto &[cell, objects] : holders)
    if (pointsTo.mayBeForeign(objects) || objects.intersects(copied))
      shared.insert(cell);
  for (bool changed = true; std::exchange(changed, false);)
    for (auto [first, second] : exchanges)
      if (!first || !second || shared.contains(first) || shared.contains(second))
        for (Cell cell : {first, second})
          changed |= shared.insert(cell).second;
}

Ownership::Cell Ownership::cellOf(Value object) const {
  Operation *op = object.getDefiningOp();
  if (auto member = dyn_cast_or_null<hpc::MemberOp>(op))
    return member.getFieldAttr().getAsOpaquePointer();
  if (auto symbol = dyn_cast_or_null<hpc::SymbolOp>(op)) {
    Operation *named = linkage.declarationOf(op, symbol.getSymbolAttr());
    return isa<hpc::GlobalOp>(named) ? linkage.globalOf(named) : nullptr;
  }
  return isa_and_nonnull<hpc::VarOp>(op) ? op : nullptr;
}

bool Ownership::isOwner(Value object) const {
  return holdsPointer(object) && cellOf(object) && !shared.contains(cellOf(object));
}

/// `spare = a; a = b; b = spare;`, with any number of pointers.
void Ownership::findRotations(Block &block) {
  std::vector<Move> chain;
  for (Operation &op : block) {
    if (isa<hpc::StatementOp, hpc::LoadOp>(op) || !hpc::hasEffects(&op))
      continue;
    const std::optional<Move> move = moveOf(&op);
    if (!move || (!chain.empty() && !areAlike(move->to, chain.back().from)))
      chain.clear();
    if (!move)
      continue;
    chain.push_back(*move);
    if (chain.size() < 3 || move->from != chain.front().to)
      continue;
    // No pointer of the chain may say where another one lies.
    const bool isFlat = llvm::all_of(chain, [&](const Move &each) {
      auto member = each.to.getDefiningOp<hpc::MemberOp>();
      return !member || !isa<hpc::NamedType>(targetOf(targetOf(each.to.getType())));
    });
    for (const Move &each : isFlat ? ArrayRef(chain).drop_front() : ArrayRef<Move>()) {
      rotating.insert(each.op);
      exchanges.emplace_back(cellOf(each.to), cellOf(chain[1].to));
    }
    chain.clear();
  }
}

bool Ownership::isFresh(Value value) const {
  if (!leadsToMemory(value))
    return isa<hpc::PointerType>(value.getType());
  Operation *op = value.getDefiningOp();
  if (!op || !value.hasOneUse())
    return false;
  if (isa<hpc::CastOp>(op))
    return isFresh(op->getOperand(0));
  auto call = dyn_cast<hpc::CallOp>(op);
  if (!call)
    return isNew(op);
  const Callees callees = pointsTo.calleesOf(op);
  if (!callees.functions.empty())
    return llvm::all_of(callees.functions,
                        [&](Operation *each) { return pointsTo.isAllocator(each); });
  const LibraryKind kind = describeLibrary(linkage.declarationOf(op, call.getCalleeAttr())).kind;
  return kind == LibraryKind::allocates;
}

void Ownership::visit(Operation *op) {
  for (Operation *callee : pointsTo.calleesOf(op).functions)
    callers[callee].push_back(op);
  if (op->getNumResults() && holdsPointer(op->getResult(0)) && cellOf(op->getResult(0)))
    visitUse(op->getResult(0));
  if (auto fields = op->getAttrOfType<ArrayAttr>(hpc::fieldsAttribute))
    for (auto [field, value] : llvm::zip(fields, op->getOperands()))
      if (!isFresh(value) &&
          !(value.getDefiningOp<hpc::OpaqueOp>() &&
            value.getDefiningOp<hpc::OpaqueOp>().getConstruct() == "ImplicitValueInitExpr"))
        shared.insert(field.getAsOpaquePointer());
  if (auto load = dyn_cast<hpc::LoadOp>(op);
      load && isa<hpc::NamedType, hpc::ArrayType>(load.getType())) {
    // A variable that is returned is gone at once.
    auto variable = load.getObject().getDefiningOp<hpc::VarOp>();
    if (!variable || variable.getStorage() != hpc::Storage::automatic ||
        !llvm::all_of(op->getUsers(), llvm::IsaPred<hpc::ReturnOp>))
      copied |= pointsTo.targetsOf(load.getObject());
  }
  const api::Name *function = hpc::apiFunctionOf(op);
  auto call = dyn_cast<hpc::CallOp>(op);
  if (function && argumentWith(op, api::Role::Read))
    copied |= pointsTo.targetsOf(argumentWith(op, api::Role::Read));
  if (call && pointsTo.calleesOf(op).functions.empty()) {
    Operation *callee = linkage.declarationOf(op, call.getCalleeAttr());
    const LibraryKind kind = describeLibrary(callee).kind;
    if ((kind == LibraryKind::movesContents && plainNameOf(callee) != "swap") ||
        kind == LibraryKind::reallocates)
      for (Value argument : llvm::make_filter_range(call.getArguments(), leadsToMemory))
        copied |= pointsTo.targetsOf(argument);
  }
}

void Ownership::visitUse(Value object) {
  const Cell cell = cellOf(object);
  Operation *maker = object.getDefiningOp();
  if (!isa<hpc::VarOp>(maker))
    holders[cell] |= pointsTo.targetsOf(object);
  bool owns =
      !maker->hasAttr(hpc::overlaidAttribute) &&
      (!isa<hpc::VarOp>(maker) || maker->getNumOperands() == 0 || isFresh(maker->getOperand(0)));
  for (OpOperand &use : object.getUses()) {
    Operation *user = use.getOwner();
    auto assign = dyn_cast<hpc::AssignOp>(user);
    auto call = dyn_cast<hpc::CallOp>(user);
    if (assign && use.getOperandNumber() == 0)
      owns &=
          rotating.contains(user) || (assign.getSpelling() == "=" && isFresh(assign.getValue()) &&
                                      (!isa<hpc::RefType>(assign.getType()) ||
                                       llvm::all_of(user->getUsers(), llvm::IsaPred<hpc::LoadOp>)));
    else if (call && pointsTo.calleesOf(user).functions.empty() &&
             hpc::sourceNameOf(linkage.declarationOf(user, call.getCalleeAttr()))
                 .starts_with("std::swap<"))
      exchanges.emplace_back(cellOf(user->getOperand(0)), cellOf(user->getOperand(1)));
    else
      owns &= isa<hpc::LoadOp>(user) || isAllocatedInto(linkage, user);
  }
  if (!owns)
    shared.insert(cell);
}

Ownership::Origin Ownership::originOf(Value address) const {
  Operation *op = address.getDefiningOp();
  if (!op)
    return {Origin::parameter, address, int(cast<BlockArgument>(address).getArgNumber())};
  if (isa<hpc::ThisOp>(op))
    return {Origin::parameter, address, -1};
  if (isa<hpc::VarOp, hpc::SymbolOp>(op))
    return cellOf(address) ? Origin{Origin::variable, address} : Origin();
  if (auto load = dyn_cast<hpc::LoadOp>(op)) {
    if (isOwner(load.getObject()))
      return {Origin::owned, load.getObject()};
    auto variable = load.getObject().getDefiningOp<hpc::VarOp>();
    const bool isParameter =
        variable && variable.getInitial() && isa<BlockArgument>(variable.getInitial());
    return isParameter && llvm::all_of(variable->getUsers(), llvm::IsaPred<hpc::LoadOp>)
               ? originOf(variable.getInitial())
               : Origin();
  }
  if (auto call = dyn_cast<hpc::CallOp>(op))
    return pointsTo.calleesOf(op).functions.empty() &&
                   describeLibrary(linkage.declarationOf(op, call.getCalleeAttr())).kind ==
                       LibraryKind::vectorElements
               ? Origin{Origin::owned, call.getArguments().front()}
               : Origin();
  auto binary = dyn_cast<hpc::BinaryOp>(op);
  const bool passesOn = isa<hpc::CastOp, hpc::AddressOfOp, hpc::DerefOp, hpc::SubscriptOp,
                            hpc::MemberOp, hpc::BindOp>(op) ||
                        (binary && binary.getSpelling() != ",");
  return passesOn && op->getNumOperands() && simulation::isAddress(op->getOperand(0).getType())
             ? originOf(op->getOperand(0))
             : Origin();
}

bool Ownership::areDistinct(Value first, Value second) const {
  if (!pointsTo.mayOverlap(pointsTo.targetsOf(first), pointsTo.targetsOf(second)))
    return true;
  const Origin one = originOf(first), other = originOf(second);
  if (one.kind == Origin::unknown || other.kind == Origin::unknown)
    return false;
  if (one.kind == Origin::parameter || other.kind == Origin::parameter)
    return one.kind == other.kind &&
           areDistinct(first.getParentRegion()->getParentOfType<FunctionOpInterface>(), one.index,
                       other.index);
  if (one.kind != other.kind)
    return true;
  const Cell cell = cellOf(one.object), otherCell = cellOf(other.object);
  if (cell && otherCell && cell != otherCell)
    return true;
  return one.kind == Origin::owned && areDistinct(one.object, other.object);
}

bool Ownership::areDistinct(Operation *function, int first, int second) const {
  if (first == second || pointsTo.hasForeignCaller(function) || isConstructor(function))
    return false;
  const std::tuple key(function, std::min(first, second), std::max(first, second));
  if (auto [known, isFirst] = verdicts.try_emplace(key, false); !isFirst)
    return known->second;
  const int count = function->getRegion(0).getNumArguments();
  const bool holds = llvm::all_of(callers.lookup(function), [&](Operation *call) {
    const int start = int(call->getNumOperands()) - count;
    return isa<hpc::CallOp>(call) && start == int(takesObject(function)) &&
           areDistinct(call->getOperand(start + first), call->getOperand(start + second));
  });
  return verdicts[key] = holds;
}

} // namespace hpcm::dataflow
