#ifndef HPCM_LIB_REWRITE_THREADLOOPS_H
#define HPCM_LIB_REWRITE_THREADLOOPS_H

#include "StatementText.h"

namespace hpcm::rewrite {

/// Gathers the statements between two hoisted ones into a loop over threads, and gives that loop
/// the variables of earlier ones. All that is printed goes to `out`.
class ThreadLoops {
public:
  ThreadLoops(BlockPlan &plan, StatementText &text, std::string &out);

  void add(const Statement &statement);
  /// Adds the thread's part in an exchange, and declares that exchange.
  void addContribution(const Statement &statement, mlir::Operation *call);
  /// Prints the loop, if it has anything to do. Returns whether threads may have left in it.
  bool flush(llvm::StringRef lanes, bool endsScope = false);
  bool pendingMayLeave() const;
  bool pendingPhaseWrites() const;
  /// Leaves in `lanes` the threads in which the statement's condition holds, or does not.
  std::string keep(const Statement &statement, llvm::StringRef lanes, bool negated = false);

  /// For the variables of a scope to be forgotten at its end.
  size_t visibleCount() const { return visible.size(); }
  void forgetAfter(size_t count) { visible.resize(count); }

  /// Whether the indices can be locals. A lambda of the program's may be unable to capture them.
  const bool hidesIndices;
  bool hasVectorLoop = false;

private:
  enum class Keeping { Recomputed, Copied, InPlace };
  struct Variable {
    const Statement *declaration;
    Keeping keeping;
  };
  struct Piece {
    const Statement *statement;
    /// Empty for a declaration.
    std::string text;
    unsigned end;
    bool isContribution = false;
  };

  std::optional<Keeping> chooseKeeping(const Statement &declaration, bool isVector, bool endsScope);
  std::string declare(const Statement &declaration, std::optional<Keeping> keeping);
  /// Brings back the visible variables that `body` names. `users` may change them.
  std::string prologue(llvm::StringRef body, llvm::ArrayRef<const Statement *> users) const;
  /// Declares a lambda that is never called, whose result has the types that are asked about.
  std::string probe(const llvm::Twine &types, size_t pieces);
  std::string lambda(const llvm::Twine &body, llvm::StringRef result) const;
  llvm::StringRef paceOf(llvm::ArrayRef<const Statement *> statements);

  BlockPlan &plan;
  StatementText &text;
  std::string &out;
  std::vector<Variable> visible;
  std::vector<Piece> pending;
  unsigned probes = 0;
};

/// Whether a thread may jump out of the statement.
bool mayLeave(const Statement &statement);

} // namespace hpcm::rewrite

#endif
