#ifndef HPCM_ANALYSIS_BLOCKPLAN_H
#define HPCM_ANALYSIS_BLOCKPLAN_H

#include "hpcm/Analysis/Uniformity.h"

namespace hpcm {

/// How a whole block runs one kernel or device function. A hoisted statement is one that the block
/// goes through as a whole; what lies between such statements becomes a loop over its threads.
class BlockPlan {
public:
  /// `longLoops` has the offsets of the `for` statements that must not be unrolled. Without
  /// `optimizes`, only what synchronizes is hoisted, and no type matters.
  BlockPlan(mlir::FunctionOpInterface function, EffectAnalysis &effects, bool optimizes,
            const llvm::DenseSet<unsigned> &longLoops);

  bool isHoisted(const Statement &statement) const { return hoisted.contains(&statement); }
  /// A `for` to unroll, so that the loop over threads around it is the innermost.
  bool isShortLoop(const Statement &statement) const;
  /// Whether the statement is a long loop in a function with barriers. The warps of a GPU go
  /// through two such loops at much the same time, so a barrier between them is easily forgotten.
  bool isPhase(const Statement &statement);
  /// Whether a loop over threads that holds the statement can be vectorized.
  bool suitsVectors(const Statement &statement);
  /// Whether the statement is nothing but a barrier, or a `__syncwarp`.
  bool onlyWaits(const Statement &statement);
  /// The calls in the statement's own ops that wait for other threads, in their order.
  llvm::SmallVector<mlir::Operation *> exchangesIn(const Statement &statement);
  /// Why an object cannot be moved to storage that outlasts a loop over threads; empty if it can.
  llvm::StringRef whyUnmovable(mlir::Value variable);

  void refuse(mlir::Operation *op, const llvm::Twine &reason);

  mlir::FunctionOpInterface function;
  EffectAnalysis &effects;
  StatementTree tree;
  const bool optimizes;
  /// For a kernel: see hasJoinableBlocks.
  bool joinsBlocks = false;
  /// Set unless there is a refusal.
  std::optional<Uniformity> values;
  /// Why the function cannot be run so, and where; empty if it can.
  std::string refusal;
  mlir::Operation *refusedAt = nullptr;

private:
  void checkWholeFunction();
  void hoistWaits(Statement &statement);
  void checkExchange(mlir::Operation *call);
  void checkNames(const Statement &scope, llvm::SmallVector<llvm::StringRef> visible);
  void checkDivergence(const Statement &branch);
  void hoistForVectors(Statement &statement);
  bool isCoalescing(const Statement &loop);
  bool isGuard(const Statement &branch);

  const llvm::DenseSet<unsigned> &longLoops;
  llvm::DenseSet<const Statement *> hoisted;
};

/// The name of a member function that waits and has a twin in the runtime's headers; else empty.
llvm::StringRef libraryExchangeName(hpc::FuncOp function);

/// The offsets of the `for` statements that, in some instantiation, have no small constant count.
llvm::DenseSet<unsigned> findLongLoops(hpc::UnitOp unit);

} // namespace hpcm

#endif
