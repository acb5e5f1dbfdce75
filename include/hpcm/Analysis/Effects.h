#ifndef HPCM_ANALYSIS_EFFECTS_H
#define HPCM_ANALYSIS_EFFECTS_H

#include "hpcm/Dialect/Ops.h"

namespace hpcm {

/// What some ops of a thread may do, with all that they call.
struct Effects {
  Effects &operator|=(const Effects &other);

  /// Waits for other threads; at a barrier of the whole block.
  bool synchronizes = false;
  bool barrier = false;
  /// Of memory that is not a variable of the function itself.
  bool reads = false;
  bool writes = false;
  /// Atomic, volatile or unknown code, or a local in memory: the lanes of a vector would interfere.
  bool ordered = false;
  /// Has what a lock or a flag is made of, so a thread may be waiting for another without a
  /// barrier.
  bool maySpin = false;
  /// Reads the index variables where no local can stand in for them.
  bool needsIndices = false;
  /// Calls a function that has a loop, or that no host compiler vectorizes.
  bool scalar = false;
};

/// What becomes of a variable or temporary.
struct ObjectUse {
  /// Of the function's own ops, those that may change it.
  llvm::SmallVector<mlir::Operation *> writers;
  /// Its address may outlive the expression that takes it, so anything may change it.
  bool escapes = false;
  /// It has to be in memory, where a register would otherwise do.
  bool indexed = false;
};

class EffectAnalysis {
public:
  explicit EffectAnalysis(mlir::SymbolTable &symbols) : symbols(symbols) {}

  /// With the ops in its regions.
  Effects of(mlir::Operation *op);
  Effects of(llvm::ArrayRef<mlir::Operation *> ops);
  const ObjectUse &useOf(mlir::Value object);
  /// Whether a constructor may leave a pointer to its object behind, so that it cannot be moved.
  bool pinsItsObject(hpc::FuncOp constructor);
  /// Null for a kernel or a function with no body.
  hpc::FuncOp bodyOf(hpc::CallOp call) const;

  mlir::SymbolTable &symbols;
  /// Atomic calls that will not be atomic, and so order nothing.
  llvm::DenseSet<mlir::Operation *> harmless;

private:
  Effects ofOne(mlir::Operation *op);
  Effects ofCall(hpc::CallOp call);
  void follow(mlir::Value address, llvm::SmallVectorImpl<hpc::CallOp> &calls, ObjectUse &use);
  void followInto(hpc::CallOp call, unsigned argument, llvm::SmallVectorImpl<hpc::CallOp> &calls,
                  ObjectUse &use);

  llvm::DenseMap<mlir::Operation *, Effects> functions;
  std::map<void *, ObjectUse> uses;
};

/// The variable, temporary or symbol of which `object` is a part; null if it is behind a pointer.
mlir::Value wholeObjectOf(mlir::Value object);
/// Whether `object` is part of an automatic variable or a temporary.
bool isLocalObject(mlir::Value object);
/// The variable or reference that a parameter is within its function.
mlir::Value variableOf(mlir::BlockArgument parameter);

} // namespace hpcm

#endif
