#ifndef HPCM_LIB_ANALYSIS_LANEVALUES_H
#define HPCM_LIB_ANALYSIS_LANEVALUES_H

#include "hpcm/Dialect/Ops.h"

/// How values and addresses differ among the lanes of one warp. Code that is written in terms of
/// warps is taken to have whole ones: `blockDim.x` is a multiple of 32.
namespace hpcm::lanes {

constexpr int64_t warpSize = 32;

enum class Spread {
  /// Not yet known, while a variable's assignments are being joined.
  Unknown,
  /// The same multiple of 32 in all lanes.
  Aligned,
  Uniform,
  /// An aligned value plus the lane's number.
  Lane,
  Varying,
};

inline bool isUniform(Spread spread) { return spread <= Spread::Uniform; }

/// One call of a function, on a path of calls from a kernel.
class Frame {
public:
  Frame(mlir::Operation *function, Frame *caller, hpc::CallOp call)
      : function(function), caller(caller), call(call) {}

  /// Of a value; or of an object, that is, of what it holds.
  Spread spreadOf(mlir::Value value);
  /// Whether the lanes that start an `if`, loop or other op with regions may part within it.
  bool diverges(mlir::Operation *op);
  /// Whether only some of the lanes that entered `within` may reach `op`.
  bool isGuarded(mlir::Operation *op, mlir::Operation *within);
  /// What the caller passed; null for a kernel's parameter.
  mlir::Value argumentFor(mlir::BlockArgument parameter);

  mlir::Operation *callOp() { return call; }

  mlir::Operation *const function;
  Frame *const caller;

private:
  void solveVariables();
  Spread spreadOfBinary(hpc::BinaryOp op);
  bool hasUniformCondition(mlir::Operation *op);

  hpc::CallOp call;
  llvm::DenseMap<mlir::Value, Spread> variables;
  bool isSolved = false;
};

struct Term {
  mlir::Value value;
  Frame *frame;
  bool isNegated = false;
  /// It selects a row, or counts in other units than the element's.
  bool isOuter = false;
};

/// A sum of terms and a constant.
struct Sum {
  void add(mlir::Value value, Frame *frame, bool negate = false);
  /// The terms of this sum that `other` lacks, if it has all of `other`'s.
  std::optional<llvm::SmallVector<Term>> termsBeyond(const Sum &other) const;
  bool hasTermsOf(const Sum &other) const;
  Spread spreadOfTerms() const;
  bool reads(mlir::Value variable) const;

  llvm::SmallVector<Term> terms;
  int64_t constant = 0;
};

/// Where an object lies.
struct Address {
  Address(mlir::Value object, Frame *frame);

  /// Stands for the array, whatever pointers lead to it.
  const void *array = nullptr;
  /// The variable that the source names.
  mlir::Value through;
  std::string fields;
  Sum index;
  /// It is the thread's own variable.
  bool isPrivate = false;

private:
  void followObject(mlir::Value object, Frame *frame, bool isOuter);
  void followPointer(mlir::Value pointer, Frame *frame, bool isOuter);
  void addIndex(mlir::Value value, Frame *frame, bool negate, bool isOuter);
};

mlir::Value withoutCasts(mlir::Value value);

} // namespace hpcm::lanes

#endif
