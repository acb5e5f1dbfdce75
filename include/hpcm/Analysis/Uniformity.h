#ifndef HPCM_ANALYSIS_UNIFORMITY_H
#define HPCM_ANALYSIS_UNIFORMITY_H

#include "hpcm/Analysis/Effects.h"
#include "hpcm/Analysis/Statements.h"

namespace hpcm {

/// How a variable is kept when a block's threads go through a function in step.
enum class Role {
  /// It has one value in all the threads that can read it, so it is kept once.
  Uniform,
  /// It follows from the thread's indices and uniform values, so it is computed where it is needed.
  Derived,
  /// It starts as a derived one, and a loop adds uniform steps to it, whose sum is kept once.
  Induction,
  /// Each thread needs a copy.
  Varying,
};

class Uniformity {
public:
  /// `inStep` tells whether the threads go through a compound statement together. The parameters
  /// of a kernel start out uniform, and those of any other function varying. Without
  /// `splitsFreely`, a variable is uniform only if that needs no statement of its own between loops
  /// over threads.
  Uniformity(StatementTree &tree, EffectAnalysis &effects, bool isKernel,
             llvm::function_ref<bool(const Statement &)> inStep, bool splitsFreely = true);

  Role roleOf(mlir::Value variable) const { return roles.lookup_or(variable, Role::Varying); }
  /// Whether an expression has no side effect, and one value in all the threads.
  bool isUniform(mlir::Value value) const { return holds(value, Claim::Uniform, nullptr); }
  /// Whether it reads no memory, and no varying variable.
  bool isDerived(mlir::Value value, const Statement &at) const {
    return holds(value, Claim::Derived, &at);
  }
  bool hasNoSideEffect(mlir::Value value) const { return holds(value, Claim::Pure, nullptr); }
  /// The uniform or induction variable that this statement just updates; else null.
  mlir::Value updatedBy(const Statement &statement) const;
  /// Whether the value may differ between neighbours in x.
  bool variesAlongX(mlir::Value value) const;
  /// For an integer that is one more in each next thread in x, the ops from it down to the one
  /// `threadIdx.x` or variable that makes it so. Empty for any other value.
  llvm::SmallVector<mlir::Operation *> linearPath(mlir::Value value) const;
  bool isLinear(mlir::Value variable) const;
  /// Whether, of any neighbours in x, those in which a derived `condition` is `outcome` are
  /// neighbours too.
  bool isConvex(mlir::Value condition, bool outcome) const;

private:
  enum class Claim { Pure, Uniform, Derived };

  bool holds(mlir::Value value, Claim claim, const Statement *at) const;
  bool holdsOfVariable(mlir::Value variable, Claim claim, const Statement *at) const;
  bool holdsOfOp(mlir::Operation *op, Claim claim) const;
  bool isConsecutive(mlir::Value value) const;
  bool deserves(const Statement &declaration, Role role) const;
  bool isUpdatedInStep(mlir::Operation *writer, const Statement &declaration, Role role) const;
  bool isDivergent(const Statement &loop, bool continuesOnly) const;
  bool isReached(const Statement &statement) const;

  StatementTree &tree;
  EffectAnalysis &effects;
  bool isKernel;
  bool splitsFreely;
  llvm::DenseSet<const Statement *> together;
  llvm::DenseMap<mlir::Value, Role> roles;
};

/// Null if the variable has no initializer, or is a parameter.
mlir::Value initialValueOf(mlir::Value variable);

} // namespace hpcm

#endif
