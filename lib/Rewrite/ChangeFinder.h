#ifndef HPCM_LIB_REWRITE_CHANGEFINDER_H
#define HPCM_LIB_REWRITE_CHANGEFINDER_H

#include "hpcm/Dialect/Anchors.h"

namespace hpcm::rewrite {

/// Whether `value` is a variable or parameter, whose location is that of its declaration.
bool isDeclaration(mlir::Value value);

/// Compares ops with what their locations record of them.
class ChangeFinder {
public:
  /// Whether the op's own text must be replaced as a whole.
  bool needsReprint(mlir::Operation *op);
  /// Whether the text in an operand's place must be replaced as a whole.
  bool needsReplacement(mlir::OpOperand &operand);
  /// Whether the op and all that it is computed from are as they were.
  bool isUntouched(mlir::Operation *op);

  /// Where an operand was written.
  static hpc::SpanAttr recordedSpanOf(mlir::OpOperand &operand);
  /// The same, if the operand can be edited apart from the op that uses it.
  static hpc::SpanAttr slotOf(mlir::OpOperand &operand);
  /// Whether the operand is still the value that was written in its place.
  static bool isInPlace(mlir::OpOperand &operand);

private:
  bool isReshaped(mlir::Operation *op);
  bool isEquivalent(mlir::Value value, mlir::Attribute recorded);

  hpc::Digester digester;
  llvm::DenseMap<mlir::Operation *, bool> reprints;
};

} // namespace hpcm::rewrite

#endif
