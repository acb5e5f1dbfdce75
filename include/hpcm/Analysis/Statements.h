#ifndef HPCM_ANALYSIS_STATEMENTS_H
#define HPCM_ANALYSIS_STATEMENTS_H

#include "hpcm/Dialect/Ops.h"

#include <deque>

namespace hpcm {

struct Statement {
  using Kind = hpc::StatementKind;

  bool is(Kind other) const { return kind == other; }
  bool isWithin(const Statement *other) const;
  /// The loop that holds it, or null.
  Statement *loop() const;
  /// Its last op, which for a jump, a branch or a loop is that op. Null if it has none.
  mlir::Operation *last() const { return ops.empty() ? nullptr : ops.back(); }
  /// Of a branch or loop; null where a loop has none.
  mlir::Value condition() const;
  /// The ops that are its own, and not those of a statement within it.
  llvm::SmallVector<mlir::Operation *> ownOps() const;

  Kind kind = Kind::scope;
  /// Null for a function's body and for its parameters.
  hpc::StatementOp anchor;
  Statement *parent = nullptr;
  /// Its place in the order of the source, where a loop's step follows its body.
  unsigned number = 0;
  std::vector<mlir::Operation *> ops;
  std::vector<Statement *> body;
  /// A branch's `else`, or a loop's step.
  std::vector<Statement *> rest;
  /// What a `variable` declares.
  mlir::Value variable;
};

/// The statements of a function whose unit is lowered for a CPU. Its parameters come first, as
/// variables. A rigid statement's parts are listed too, though they cannot be printed on their own.
class StatementTree {
public:
  explicit StatementTree(mlir::FunctionOpInterface function);
  StatementTree(const StatementTree &) = delete;

  Statement &root() { return all.front(); }
  /// The innermost that holds `op`.
  Statement *holding(mlir::Operation *op) const;
  /// Null for anything but a thread's own variable.
  Statement *declaring(mlir::Value variable) const { return declarations.lookup(variable); }

  /// In the order of their numbers.
  std::deque<Statement> all;

private:
  Statement &add(Statement &parent, std::vector<Statement *> &list);
  void fill(Statement &parent, std::vector<Statement *> &list, mlir::Region &region);
  void descend(Statement &statement);

  llvm::DenseMap<mlir::Operation *, Statement *> owners;
  llvm::DenseMap<mlir::Value, Statement *> declarations;
};

/// The loop or switch that a `break` or `continue` belongs to; null for any other op.
mlir::Operation *targetOfJump(mlir::Operation *op);

} // namespace hpcm

#endif
