#include "Marks.h"

#include "Unstage.h"
#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

bool isPointer(Value value) { return isa<hpc::PointerType>(value.getType()); }

/// The local variable that `object` is, if nothing can point to it.
hpc::VarOp privateVariable(Value object) {
  auto variable = object.getDefiningOp<hpc::VarOp>();
  return variable && isPrivate(variable) ? variable : nullptr;
}

/// Whether the result is the address in an operand, at some offset.
bool passesAddressOn(Operation *op) {
  if (isa<hpc::CastOp, hpc::BinaryOp>(op))
    return isPointer(op->getResult(0)) && llvm::any_of(op->getOperands(), isPointer);
  if (isa<hpc::AddressOfOp>(op))
    return isa_and_nonnull<hpc::SubscriptOp, hpc::DerefOp>(op->getOperand(0).getDefiningOp());
  return isa<hpc::SubscriptOp, hpc::DerefOp>(op);
}

bool onlyTestsForNull(Operation *op) {
  if (auto comparison = dyn_cast<hpc::BinaryOp>(op))
    return llvm::is_contained({"==", "!="}, comparison.getSpelling()) &&
           !llvm::all_of(op->getOperands(), leadsToMemory);
  if (auto unary = dyn_cast<hpc::UnaryOp>(op))
    return unary.getSpelling() == "!";
  return isa<hpc::IfOp, hpc::SelectOp>(op) ||
         (isa<hpc::CastOp>(op) && op->getResult(0).getType().isInteger(1));
}

} // namespace

hpc::SpanAttr replaceableSpanOf(OpOperand &use) {
  Operation *user = use.getOwner(), *text = use.get().getDefiningOp();
  const hpc::SpanAttr span = plainSpanOf(text);
  if (!span || !isPointer(use.get()))
    return {};
  while (isa<hpc::CastOp>(text) && !cast<hpc::CastOp>(text).getWritten() &&
         text->getOperand(0).getDefiningOp() && isPointer(text->getOperand(0)))
    text = text->getOperand(0).getDefiningOp();
  // An object that converts itself to a pointer is none.
  if (auto call = dyn_cast<hpc::CallOp>(text);
      call && call.getImplicit() &&
      hpc::sourceNameOf(SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr()))
          .contains("operator "))
    return {};
  if (isa<hpc::YieldOp>(user))
    user = user->getParentOp();
  // A macro may take the size or the address of a name, or paste it, and no op would show that.
  const bool isName =
      isa<hpc::LoadOp>(text) || (isa<hpc::CastOp>(text) && !isPointer(text->getOperand(0)));
  auto isInMacro = [](Value operand) {
    const hpc::SpanAttr own =
        operand.getDefiningOp() ? hpc::spanOf(operand.getDefiningOp()) : nullptr;
    return own && own.getInMacroBody();
  };
  const bool isWrittenOut = plainSpanOf(user) && llvm::none_of(user->getOperands(), isInMacro);
  return !isName || isWrittenOut ? span : nullptr;
}

MarkFinder::MarkFinder(const Program &program, const Callers &callers)
    : program(program), callers(callers) {
  for (Operation *function : program.linkage.functions)
    function->walk([&](Operation *op) {
      if (const hpc::SpanAttr span = plainSpanOf(op))
        for (OpOperand &use : op->getUses())
          if (hpc::spanOf(use.getOwner()) != span)
            spelled[span].push_back(&use);
    });
}

Refusal MarkFinder::find(OpOperand &use, const Objects &wanted, const Objects &allowed,
                         llvm::SetVector<OpOperand *> &marks) const {
  llvm::SetVector<OpOperand *> open;
  open.insert(&use);
  for (size_t index = 0; index < open.size(); ++index) {
    OpOperand &next = *open[index];
    const Objects targets = program.pointsTo.targetsOf(next.get());
    if (!targets.intersects(wanted))
      continue;
    if (canMark(next, allowed))
      marks.insert(&next);
    else if (const auto sources = sourcesOf(next.get()))
      open.insert_range(*sources);
    else if (allowed.contains(targets))
      return "its address at " + lineOf(use.getOwner()) +
             " passes through a macro, or through code that has other uses for it; name the buffer "
             "in a call that only copies, sends or receives";
    else
      return "the address at " + lineOf(next.getOwner()) +
             " may also be that of memory which the host uses; give the buffer a pointer of its "
             "own";
  }
  return std::nullopt;
}

bool MarkFinder::canMark(OpOperand &use, const Objects &allowed) const {
  const hpc::SpanAttr span = replaceableSpanOf(use);
  const auto all = spelled.lookup(span);
  return span && llvm::is_contained(all, &use) && llvm::all_of(all, [&](OpOperand *each) {
           Seen seen;
           return replaceableSpanOf(*each) &&
                  allowed.contains(program.pointsTo.targetsOf(each->get())) &&
                  endsInRuntime(*each, seen);
         });
}

bool MarkFinder::allEndInRuntime(Value value, Seen &seen) const {
  return !seen.insert(value).second ||
         llvm::all_of(value.getUses(), [&](OpOperand &use) { return endsInRuntime(use, seen); });
}

bool MarkFinder::endsInRuntime(OpOperand &use, Seen &seen) const {
  Operation *user = use.getOwner();
  if (isCopyBuffer(use) || isMessageBuffer(use))
    return true;
  // Of an element, only the address may be taken.
  if (!isPointer(use.get()))
    return isa<hpc::AddressOfOp>(user) && allEndInRuntime(user->getResult(0), seen);
  if (onlyTestsForNull(user))
    return true;
  if (passesAddressOn(user))
    return allEndInRuntime(user->getResult(0), seen);
  if (isa<hpc::YieldOp>(user) && isa<hpc::SelectOp>(user->getParentOp()))
    return allEndInRuntime(user->getParentOp()->getResult(0), seen);
  if (isa<hpc::VarOp, hpc::AssignOp>(user)) {
    hpc::VarOp variable =
        privateVariable(isa<hpc::VarOp>(user) ? user->getResult(0) : user->getOperand(0));
    return variable && llvm::all_of(variable->getUsers(), [&](Operation *each) {
             return each->use_empty() || allEndInRuntime(each->getResult(0), seen);
           });
  }
  const Callees callees = program.pointsTo.calleesOf(user);
  return isa<hpc::CallOp>(user) && !callees.areOpen && !callees.functions.empty() &&
         llvm::all_of(callees.functions, [&](Operation *function) {
           Region &body = function->getRegion(0);
           const unsigned index = use.getOperandNumber() - unsigned(takesObject(function));
           return index < body.getNumArguments() && allEndInRuntime(body.getArgument(index), seen);
         });
}

std::optional<SmallVector<OpOperand *>> MarkFinder::sourcesOf(Value value) const {
  SmallVector<OpOperand *> sources;
  Operation *op = value.getDefiningOp();
  if (auto parameter = dyn_cast<BlockArgument>(value)) {
    Operation *function = parameter.getOwner()->getParentOp();
    const unsigned index = parameter.getArgNumber() + unsigned(takesObject(function));
    for (Operation *call : callers.of(function)) {
      if (!isa<hpc::CallOp>(call) || index >= call->getNumOperands())
        return std::nullopt;
      sources.push_back(&call->getOpOperand(index));
    }
  } else if (passesAddressOn(op)) {
    for (OpOperand &operand : op->getOpOperands())
      sources.push_back(&operand);
  } else if (isa<hpc::SelectOp>(op)) {
    for (Region &region : op->getRegions())
      for (OpOperand &operand : region.front().back().getOpOperands())
        sources.push_back(&operand);
  } else if (hpc::VarOp variable =
                 isa<hpc::LoadOp>(op) ? privateVariable(op->getOperand(0)) : nullptr) {
    for (OpOperand &initial : variable->getOpOperands())
      sources.push_back(&initial);
    for (Operation *user : variable->getUsers())
      if (isa<hpc::AssignOp>(user) && user->getNumOperands() == 2)
        sources.push_back(&user->getOpOperand(1));
  } else {
    return std::nullopt;
  }
  return sources;
}

} // namespace hpcm::transforms
