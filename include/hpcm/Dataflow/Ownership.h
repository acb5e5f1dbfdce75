#ifndef HPCM_DATAFLOW_OWNERSHIP_H
#define HPCM_DATAFLOW_OWNERSHIP_H

#include "hpcm/Dataflow/PointsTo.h"

#include <map>

namespace hpcm::dataflow {

/// What points-to sets cannot tell: that two pointers which trade places, or two objects of one
/// class, never lead to the same memory at the same time.
class Ownership {
public:
  Ownership(const Linkage &linkage, const PointsTo &pointsTo);

  /// Whether an lvalue is a variable or field that is only ever given a new allocation, or has its
  /// value exchanged with other such. At any one time, no two of them point into one allocation.
  bool isOwner(mlir::Value object) const;
  /// Whether all calls of `function` give these parameters different objects. -1 is `this`.
  bool areDistinct(mlir::Operation *function, int first, int second) const;

private:
  /// A variable, or all the fields of one name.
  using Cell = const void *;
  struct Origin;

  Cell cellOf(mlir::Value object) const;
  void visit(mlir::Operation *op);
  void visitUse(mlir::Value object);
  void findRotations(mlir::Block &block);
  bool isFresh(mlir::Value value) const;
  Origin originOf(mlir::Value address) const;
  bool areDistinct(mlir::Value first, mlir::Value second) const;

  const Linkage &linkage;
  const PointsTo &pointsTo;
  llvm::DenseSet<Cell> shared;
  std::vector<std::pair<Cell, Cell>> exchanges;
  llvm::DenseSet<mlir::Operation *> rotating;
  /// The objects that have each field, and those whose bytes are copied as a whole.
  llvm::DenseMap<Cell, Objects> holders;
  Objects copied;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *>> callers;
  mutable std::map<std::tuple<mlir::Operation *, int, int>, bool> verdicts;
};

} // namespace hpcm::dataflow

#endif
