#ifndef HPCM_DATAFLOW_POINTSTO_H
#define HPCM_DATAFLOW_POINTSTO_H

#include "hpcm/Dataflow/Linkage.h"

#include "llvm/ADT/SparseBitVector.h"

#include <memory>

namespace hpcm::dataflow {

/// Variables, and places that allocate. Each stands for all that it ever makes.
using Objects = llvm::SparseBitVector<>;
/// Stands for any object that code out of sight has made or been shown.
inline constexpr unsigned foreignObject = 0;

/// The functions that a call, a launch or a `delete` may run.
struct Callees {
  llvm::SmallVector<mlir::Operation *, 1> functions;
  /// It may also run one that has no body here.
  bool areOpen = false;
};

/// Where the pointers of a whole program may point, in any order of its statements and any call of
/// its functions. It is Andersen's analysis, with one cell for all the fields of one name.
class PointsTo {
public:
  explicit PointsTo(const Linkage &linkage);
  ~PointsTo();

  /// What a pointer, an lvalue or an iterator may lead into.
  Objects targetsOf(mlir::Value value) const;
  /// What the pointers stored there may lead into; of a vector, its elements.
  Objects contentsOf(mlir::Value value) const;
  bool mayOverlap(const Objects &first, const Objects &second) const;
  /// Whether code out of sight may reach any of them.
  bool mayBeForeign(const Objects &objects) const;

  Callees calleesOf(mlir::Operation *op) const;
  /// Those of the objects that are functions, with or without a body.
  llvm::SmallVector<mlir::Operation *> functionsAmong(const Objects &objects) const;
  /// Each function, with or without a body, of which `isCallback` holds.
  llvm::SmallVector<mlir::Operation *> callbacks() const;
  /// Whether each call of it gives memory of its own.
  bool isAllocator(mlir::Operation *function) const;
  /// Whether code out of sight has been given its address.
  bool isCallback(mlir::Operation *function) const;
  /// The same, or nothing in sight calls it, or the program is not whole.
  bool hasForeignCaller(mlir::Operation *function) const;

private:
  class Solver;
  std::unique_ptr<Solver> solver;
};

} // namespace hpcm::dataflow

#endif
