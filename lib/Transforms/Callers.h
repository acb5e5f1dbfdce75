#ifndef HPCM_LIB_TRANSFORMS_CALLERS_H
#define HPCM_LIB_TRANSFORMS_CALLERS_H

#include "Advice.h"

namespace hpcm::transforms {

/// The call graph, read backwards.
class Callers {
public:
  using Ops = llvm::ArrayRef<mlir::Operation *>;

  explicit Callers(const Program &program);

  Ops of(mlir::Operation *function) const;
  /// Whether, in one run of `block`, none of `early` can happen after one of `late`.
  bool areInOrder(Ops early, Ops late, mlir::Block &block) const;
  /// The same, in a run of the program.
  bool areInOrder(Ops early, Ops late) const;

private:
  /// Some ops, and all the ops and functions that may run one.
  struct Causes {
    llvm::DenseSet<mlir::Operation *> ops;
    /// A destructor or code that is out of sight is among them, which may run at any time.
    bool areUntimed = false;
    bool precedeMain = false;
  };
  class OrderCheck;

  Causes causesOf(Ops ops) const;

  const Program &program;
  llvm::DenseMap<mlir::Operation *, std::vector<mlir::Operation *>> calls;
};

} // namespace hpcm::transforms

#endif
