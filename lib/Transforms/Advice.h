#ifndef HPCM_LIB_TRANSFORMS_ADVICE_H
#define HPCM_LIB_TRANSFORMS_ADVICE_H

#include "hpcm/Dataflow/Trace.h"
#include "hpcm/Dialect/Anchors.h"

#include "mlir/Pass/Pass.h"

/// What the optimizations share. Each decides on ops, and leaves `hpc.advice` for Rewrite.
namespace hpcm::transforms {

using namespace dataflow;

/// An `hpc.advice` that is not in the module yet.
struct Advice {
  bool operator==(const Advice &) const = default;

  hpc::AdviceKind kind;
  Place place;
  hpc::SpanAttr span;
  std::string text;
  std::string subject = {};
  std::vector<hpc::SpanAttr> marks = {};
};
using Edits = std::vector<Advice>;

/// In `text`, `$2` and so on are the `quoted` spans.
Advice before(const Statement &statement, const llvm::Twine &text,
              llvm::ArrayRef<hpc::SpanAttr> quoted = {});
Advice after(const Statement &statement, const llvm::Twine &text,
             llvm::ArrayRef<hpc::SpanAttr> quoted = {});
Advice wrap(hpc::SpanAttr span, const llvm::Twine &text);
/// `$1` is `quoted`. Copies of the statement get this edit too.
Advice wrapArgument(hpc::SpanAttr span, const llvm::Twine &text, hpc::SpanAttr quoted = {});
/// Absent if `op` is in no statement that one can be added to.
std::optional<Advice> commentAbove(mlir::Operation *op, llvm::StringRef text);
Advice suffix(mlir::Operation *call, llvm::StringRef text);
Advice report(bool isApplied, llvm::StringRef id, const Place &place, const llvm::Twine &message);

/// Adds them to the module, each once.
void give(mlir::ModuleOp module, const Edits &edits);
/// Says that what was given depends on the code of `function`, and of `callees`.
void rely(mlir::ModuleOp module, mlir::Operation *function,
          llvm::ArrayRef<mlir::Operation *> callees);

/// The host functions with one of `traits`. Those that one text spells are together.
std::vector<llvm::SmallVector<mlir::Operation *, 1>> functionsWith(Program &program,
                                                                   unsigned traits);
/// Whether the module can be optimized. If not, it says why, or fails the pass.
mlir::FailureOr<bool> canOptimize(mlir::ModuleOp module);

/// A pass whose `Derived::optimize` adds advice, if the module allows any.
template <class Derived>
struct Optimization : mlir::PassWrapper<Derived, mlir::OperationPass<mlir::ModuleOp>> {
private:
  friend Derived;
  Optimization() = default;

  void runOnOperation() final {
    this->markAllAnalysesPreserved();
    const mlir::FailureOr<bool> can = canOptimize(this->getOperation());
    if (failed(can))
      return this->signalPassFailure();
    if (*can)
      Derived::optimize(this->getOperation(), this->template getAnalysis<Program>());
  }
};

/// Text that is written outside every macro's body, or null.
hpc::SpanAttr plainSpanOf(mlir::Operation *op);
bool encloses(hpc::SpanAttr outer, hpc::SpanAttr inner);
/// The op in the function of `frame` by which an event comes about.
mlir::Operation *causeIn(const Frame &frame, const Event &event);
/// Whether an event may take control out of a statement, or into it.
bool leaves(const Event &event, const Statement &statement);
/// The ops that compute `value`.
void addOpsOf(mlir::Value value, llvm::DenseSet<mlir::Operation *> &ops);

/// "halo.c:12"
std::string lineOf(mlir::Operation *op);
/// "'u'", or "the buffer".
std::string nameOf(const Event &access);
/// Why `later` must stay apart from `earlier`, and what would allow it.
std::string describeConflict(const Event &earlier, const Event &later, Overlap overlap);
/// What an event with one of these traits does.
std::string describeTraits(const Event &event, unsigned traits);

/// Why something is not done.
using Refusal = std::optional<std::string>;

} // namespace hpcm::transforms

#endif
