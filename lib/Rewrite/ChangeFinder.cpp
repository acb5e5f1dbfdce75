#include "ChangeFinder.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

Attribute recordedOperand(hpc::TextLoc user, unsigned index) {
  ArrayAttr operands = user ? user.getOperands() : ArrayAttr();
  return operands && index < operands.size() ? operands[index] : Attribute();
}

Attribute recordedOperand(OpOperand &operand) {
  return recordedOperand(hpc::textOf(operand.getOwner()), operand.getOperandNumber());
}

} // namespace

bool isDeclaration(Value value) {
  return isa<BlockArgument>(value) || isa<hpc::VarOp, hpc::BindOp>(value.getDefiningOp());
}

bool ChangeFinder::isInPlace(OpOperand &operand) {
  return Attribute(operand.get().getLoc()) == recordedOperand(operand);
}

hpc::SpanAttr ChangeFinder::recordedSpanOf(OpOperand &operand) {
  auto recorded = dyn_cast_or_null<hpc::TextLoc>(recordedOperand(operand));
  return recorded ? recorded.getSpan() : hpc::SpanAttr();
}

hpc::SpanAttr ChangeFinder::slotOf(OpOperand &operand) {
  hpc::SpanAttr span = recordedSpanOf(operand);
  // An implicit conversion has the same text as its operand, so they can only change together.
  return span != hpc::spanOf(operand.getOwner()) ? span : hpc::SpanAttr();
}

bool ChangeFinder::isReshaped(Operation *op) {
  hpc::TextLoc text = hpc::textOf(op);
  return !text || text.getDigest() != digester.digest(op);
}

/// A pass such as CSE may swap a value for one that is computed in the same way.
bool ChangeFinder::isEquivalent(Value value, Attribute recorded) {
  if (isDeclaration(value))
    return Attribute(value.getLoc()) == recorded;
  Operation *op = value.getDefiningOp();
  auto text = dyn_cast_or_null<hpc::TextLoc>(recorded);
  if (!text || text.getDigest() != digester.digest(op))
    return false;
  if (op->getLoc() == text)
    return isUntouched(op);
  if (!isMemoryEffectFree(op) || op->getNumRegions() > 0)
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    return isEquivalent(operand.get(), recordedOperand(text, operand.getOperandNumber()));
  });
}

bool ChangeFinder::needsReplacement(OpOperand &operand) {
  if (!isInPlace(operand))
    return !isEquivalent(operand.get(), recordedOperand(operand));
  return !isDeclaration(operand.get()) && needsReprint(operand.get().getDefiningOp());
}

bool ChangeFinder::needsReprint(Operation *op) {
  if (auto known = reprints.find(op); known != reprints.end())
    return known->second;
  bool needed = isReshaped(op) || llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
                  return !slotOf(operand) && needsReplacement(operand);
                });
  return reprints[op] = needed;
}

bool ChangeFinder::isUntouched(Operation *op) {
  WalkResult walk = op->walk([&](Operation *nested) {
    bool untouched =
        !isReshaped(nested) && llvm::all_of(nested->getOpOperands(), [&](OpOperand &operand) {
          return isEquivalent(operand.get(), recordedOperand(operand));
        });
    return untouched ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !walk.wasInterrupted();
}

} // namespace hpcm::rewrite
