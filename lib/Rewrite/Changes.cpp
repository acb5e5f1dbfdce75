// Many ops may share one spelling: one for each template instantiation, macro expansion and set of
// flags. Each op claims what the text in each of its operands' places must be, and an edit is made
// only if all the claims on that text agree.

#include "ExpressionPrinter.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

struct Claim {
  hpc::SpanAttr span;
  Operation *op;
  /// Absent where the text stays.
  std::optional<std::string> text;
  bool isWholeLaunch = false;
};

class ChangePrinter {
public:
  explicit ChangePrinter(Sources &sources) : sources(sources) {}

  llvm::Error run(ModuleOp module) {
    for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
      if (llvm::Error error =
              unit->hasAttr(hpc::summaryAttribute) ? llvm::Error::success() : visitStatement(unit))
        return error;
    for (const Claim &change : changed)
      if (llvm::Error error = checkAgreement(change))
        return error;
    for (const Claim &change : changed)
      sources.fileOf(change.span)
          .overwrite(change.span.getBegin(), change.span.getEnd(), *change.text,
                     change.isWholeLaunch);
    return llvm::Error::success();
  }

private:
  /// An op that is not an operand of another.
  llvm::Error visitStatement(Operation *op) {
    hpc::SpanAttr span = hpc::spanOf(op);
    if (!changes.needsReprint(op)) {
      if (span)
        unchanged.push_back({span, op, std::nullopt});
      return visitInPlace(op);
    }
    if (!span) {
      // A change within a region is the more exact thing to report.
      if (llvm::Error error = visitRegions(op))
        return error;
      return errorAt(op->getLoc(), "cannot print the change to '" + op->getName().getStringRef() +
                                       "': expressions can change in place, but statements cannot "
                                       "be added, removed or moved");
    }
    ExpressionPrinter printer(sources, changes, span, op);
    return claim({span, op, std::nullopt, isa<hpc::LaunchOp>(op)}, printer.printWhole(op), printer);
  }

  llvm::Error visitInPlace(Operation *op) {
    if (!visited.insert(op).second)
      return llvm::Error::success();
    for (OpOperand &operand : op->getOpOperands())
      if (llvm::Error error = visitOperand(operand))
        return error;
    return visitRegions(op);
  }

  llvm::Error visitRegions(Operation *op) {
    // Backwards, so that a user is seen before the ops that are part of its text.
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Operation &child : llvm::reverse(block))
          if (!visited.contains(&child) && (hpc::hasEffects(&child) || isa<hpc::YieldOp>(child)))
            if (llvm::Error error = visitStatement(&child))
              return error;
    return llvm::Error::success();
  }

  llvm::Error visitOperand(OpOperand &operand) {
    Operation *user = operand.getOwner();
    hpc::SpanAttr slot = ChangeFinder::slotOf(operand);
    if (changes.needsReplacement(operand)) {
      ExpressionPrinter printer(sources, changes, slot, user);
      return claim({slot, user, std::nullopt}, printer.printOperand(operand), printer);
    }
    if (slot)
      unchanged.push_back({slot, user, std::nullopt});
    if (isDeclaration(operand.get()) || !ChangeFinder::isInPlace(operand))
      return llvm::Error::success();
    return visitInPlace(operand.get().getDefiningOp());
  }

  llvm::Error claim(Claim change, llvm::Expected<std::string> text, ExpressionPrinter &printer) {
    if (!text)
      return text.takeError();
    // An op without effects may also be in its own place, and must be visited there.
    for (Operation *op : printer.covered)
      if (hpc::hasEffects(op))
        visited.insert(op);
    change.text = std::move(*text);
    changed.push_back(std::move(change));
    return llvm::Error::success();
  }

  llvm::Error checkAgreement(const Claim &change) {
    SourceFile &file = sources.fileOf(change.span);
    std::string original = file.render(change.span.getBegin(), change.span.getEnd());
    for (const Claim &other : llvm::concat<const Claim>(changed, unchanged)) {
      if (other.span.getFile() != change.span.getFile() ||
          other.span.getBegin() < change.span.getBegin() ||
          other.span.getEnd() > change.span.getEnd())
        continue;
      std::string otherText = other.text.value_or(original);
      if (other.span == change.span ? otherText == *change.text
                                    : !other.text && original == *change.text)
        continue;
      return errorAt(change.op->getLoc(),
                     "the ops that are spelled '" + original + "' disagree: one needs '" +
                         *change.text + "', and another " +
                         (other.text ? "'" + *other.text + "'" : "needs it to stay") +
                         "; change every instantiation and expansion alike");
    }
    return llvm::Error::success();
  }

  Sources &sources;
  ChangeFinder changes;
  llvm::DenseSet<Operation *> visited;
  std::vector<Claim> changed, unchanged;
};

} // namespace

llvm::Error printChanges(ModuleOp module, Sources &sources) {
  return ChangePrinter(sources).run(module);
}

} // namespace hpcm::rewrite
