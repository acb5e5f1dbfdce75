#ifndef HPCM_LIB_REWRITE_STATEMENTTEXT_H
#define HPCM_LIB_REWRITE_STATEMENTTEXT_H

#include "hpcm/Analysis/BlockPlan.h"
#include "hpcm/Analysis/PrivateAtomics.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Tokens/Tokens.h"

#include <functional>

namespace hpcm::rewrite {

/// The number that a thread's code returns to leave its function, or a hoisted loop or a round of
/// it. With 0 it goes on.
inline constexpr unsigned returnCode = 1;
inline unsigned breakCode(const Statement &loop) { return 2 * loop.number; }
inline unsigned continueCode(const Statement &loop) { return 2 * loop.number + 1; }

/// The statements of a function as one thread of a block form runs them: the preprocessed text,
/// with jumps, waits, subscripts and atomics put in the terms of hpcm/cpu/blocks.h.
class StatementText {
public:
  StatementText(BlockPlan &plan, const PrivateAtomics *atomics, llvm::StringRef unit);

  /// With its semicolon, after a line marker.
  std::string of(const Statement &statement) const;
  std::string conditionOf(const Statement &statement) const;
  std::string of(mlir::Value expression) const;
  /// A variable's declaration on its own. With `name`, under that name.
  std::string declaration(const Statement &statement, llvm::StringRef name = "") const;
  /// Declares what a linear variable is in the first thread of the run; else nothing.
  std::string firstOf(mlir::Value variable) const;
  /// The call that gives a thread's part in an exchange, and the call as it was written.
  std::string contribution(mlir::Operation *call) const;
  std::string originalCall(mlir::Operation *call) const;
  std::string exchangeName(mlir::Operation *call) const;

  /// Where the statement's text ends, or for a variable, its declarator.
  unsigned endOf(const Statement &statement) const;
  /// Whether the variable's name occurs in its scope from `offset` on. A type or a `sizeof` may
  /// name it, and has no op.
  bool isNamedFrom(const Statement &declaration, unsigned offset) const;
  bool isTypeOfTaken(llvm::StringRef name) const;
  /// Says that the next line is that of `op`, and in a system header, so that it gets no warnings.
  std::string lineMarker(mlir::Operation *op) const;

private:
  struct Replacement {
    unsigned begin;
    unsigned end;
    std::function<std::string()> text;
  };

  void replace(unsigned begin, unsigned end, std::function<std::string()> text);
  void replaceJump(const Statement &statement);
  void replaceIndex(hpc::SubscriptOp element);
  void replaceAtomics(const PrivateAtomics &atomics);
  /// With `inner`, leaves out a replacement of exactly this stretch.
  std::string render(unsigned begin, unsigned end, bool inner = false) const;
  std::string inFirstThread(llvm::ArrayRef<mlir::Operation *> path) const;
  size_t tokenAt(unsigned offset) const;
  unsigned declaratorStart(unsigned name) const;
  unsigned argumentsStart(mlir::Operation *call) const;

  BlockPlan &plan;
  llvm::StringRef unit;
  /// Of the function's body, with offsets in the unit.
  std::vector<Token> tokens;
  /// The linear variables of each declaration statement that stays whole, by where that ends.
  std::map<unsigned, llvm::SmallVector<mlir::Value>> afterDeclarations;
  /// The outer of two comes first.
  std::vector<Replacement> replacements;
};

/// The line marker for the text at `offset` of a preprocessed unit.
std::string lineMarkerAt(llvm::StringRef unit, unsigned offset, bool asSystemHeader);

} // namespace hpcm::rewrite

#endif
