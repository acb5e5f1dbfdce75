#ifndef HPCM_LIB_REWRITE_EXPRESSIONPRINTER_H
#define HPCM_LIB_REWRITE_EXPRESSIONPRINTER_H

#include "ChangeFinder.h"
#include "SourceFile.h"

namespace hpcm::rewrite {

/// Prints an expression as source text that will replace `target`. Untouched parts keep their text.
class ExpressionPrinter {
public:
  /// The text will be evaluated just before `user`.
  ExpressionPrinter(Sources &sources, ChangeFinder &changes, hpc::SpanAttr target,
                    mlir::Operation *user)
      : sources(sources), changes(changes), target(target), user(user) {}

  llvm::Expected<std::string> printOperand(mlir::OpOperand &operand);
  llvm::Expected<std::string> printWhole(mlir::Operation *op);

  /// The ops that the printed text stands for.
  llvm::DenseSet<mlir::Operation *> covered;

private:
  llvm::Expected<std::string> finish(std::string text);
  std::string fail(const llvm::Twine &reason);
  void cover(mlir::Operation *op);
  void checkName(mlir::Value variable);

  /// Fit to stand between commas.
  std::string argument(mlir::Value value);
  /// Fit to stand beside any operator.
  std::string primary(mlir::Value value);
  std::string arguments(mlir::ValueRange values);
  std::string print(mlir::Value value);
  std::string print(mlir::Operation *op);
  std::string printFromParts(mlir::Operation *op);
  std::string printConstant(hpc::ConstantOp constant);
  std::string printLaunch(hpc::LaunchOp launch);
  std::string nameOf(mlir::Operation *user, mlir::FlatSymbolRefAttr symbol);

  Sources &sources;
  ChangeFinder &changes;
  hpc::SpanAttr target;
  mlir::Operation *user;
  std::string failure;
};

} // namespace hpcm::rewrite

#endif
