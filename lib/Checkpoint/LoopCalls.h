#ifndef HPCM_LIB_CHECKPOINT_LOOPCALLS_H
#define HPCM_LIB_CHECKPOINT_LOOPCALLS_H

#include "Periods.h"

namespace hpcm::checkpoint {

/// What the loop may run, if pointers that the analysis has lost sight of are counted too. Such a
/// pointer may lead to any function whose address has gone out of sight.
class LoopCalls {
public:
  LoopCalls(const dataflow::Program &program, const Periods &periods);

  /// Those of `Periods::inLoop`, and of the program's functions that such pointers lead to.
  Ops ops;
  /// The functions without a body that a pointer may lead to, each with the first such call.
  llvm::MapVector<mlir::Operation *, mlir::Operation *> libraryTargets;
  /// The first call through a pointer that code out of sight may have made, or null.
  mlir::Operation *blindCall = nullptr;
  /// Calls through such a pointer that no function of the program's is known to fit.
  llvm::SmallVector<hpc::OpaqueOp> unexplained;

private:
  void visit(mlir::Operation *op);
  void visitPointerCall(hpc::OpaqueOp call);
  void visitVirtualCall(hpc::OpaqueOp call);
  void visitArgument(mlir::Operation *call, mlir::Value argument);
  /// Returns whether the pointer may also lead out of sight.
  bool follow(mlir::Operation *call, mlir::Value pointer);
  void callBlindly(mlir::Operation *call, std::optional<size_t> arguments = std::nullopt);
  void callObjects(mlir::Operation *call, llvm::StringRef spelling);
  void reach(mlir::Operation *call, mlir::Operation *function);

  const dataflow::Linkage &linkage;
  const dataflow::PointsTo &pointsTo;
  llvm::SmallVector<mlir::Operation *> callbacks;
};

/// Whether it is a function, or leads to one through pointers and references.
bool leadsToFunction(mlir::Type type);

} // namespace hpcm::checkpoint

#endif
