#ifndef HPCM_LIB_TRANSFORMS_MARKS_H
#define HPCM_LIB_TRANSFORMS_MARKS_H

#include "Callers.h"

namespace hpcm::transforms {

/// Chooses the expressions that HPCM_UNSTAGED goes around. A wrapper that also serves other memory
/// is given the marked address by its callers.
class MarkFinder {
public:
  MarkFinder(const Program &program, const Callers &callers);

  /// Adds the uses that must be marked for `use` to get only marked addresses of `wanted`, and only
  /// plain ones of what is not in `allowed`.
  Refusal find(mlir::OpOperand &use, const Objects &wanted, const Objects &allowed,
               llvm::SetVector<mlir::OpOperand *> &marks) const;

private:
  using Seen = llvm::DenseSet<mlir::Value>;

  /// Whether the text of `use` can be marked, wherever it is compiled.
  bool canMark(mlir::OpOperand &use, const Objects &allowed) const;
  /// Whether nothing gets the address but calls that know of marks.
  bool endsInRuntime(mlir::OpOperand &use, Seen &seen) const;
  bool allEndInRuntime(mlir::Value value, Seen &seen) const;
  /// The uses that `value` has its address from. Absent if they cannot all be named.
  std::optional<llvm::SmallVector<mlir::OpOperand *>> sourcesOf(mlir::Value value) const;

  const Program &program;
  const Callers &callers;
  /// The uses of the whole expressions that each text spells.
  llvm::DenseMap<hpc::SpanAttr, llvm::SmallVector<mlir::OpOperand *, 1>> spelled;
};

} // namespace hpcm::transforms

#endif
