#ifndef HPCM_LIB_CHECKPOINT_STATE_H
#define HPCM_LIB_CHECKPOINT_STATE_H

#include "Pragmas.h"
#include "Provenance.h"
#include "TypeTable.h"

namespace hpcm::checkpoint {

/// A variable that the migrated code shows to the runtime.
struct Root {
  enum class Form { value, checkedValue, object, staticLocal, global };

  mlir::Operation *op;
  /// As the code that shows it must write it.
  std::string spelling;
  Form form;
  unsigned type;
  /// The letters of docs/checkpoint-memory.md.
  std::string traits;
  /// The loop, or the statement before which it is shown or after which it is declared. Null for a
  /// global.
  mlir::Operation *point = nullptr;

  bool has(char trait) const { return traits.find(trait) != std::string::npos; }
};

/// The state of a program at the top of its loop, and what keeps it from being saved.
class State {
public:
  State(mlir::ModuleOp module, dataflow::Program &program, const Pragmas &pragmas, hpc::LoopOp loop,
        Diagnostics &diagnostics);

  std::string traitsOfField(llvm::StringRef field, unsigned type) const;
  /// Whether the loop may change it, or what it leads to.
  bool mayChange(const Root &root) const;

  bool roundsAddresses() const { return provenance.roundsAddresses; }

  const Periods periods;
  TypeTable types;
  std::vector<Root> roots;
  /// The statement of each of the periods' sites.
  llvm::MapVector<mlir::Operation *, llvm::SmallVector<mlir::Operation *, 1>> sitesAt;
  bool isInTeam = false;
  bool canBeSaved = true;

private:
  // Roots.cpp
  void addFrame(mlir::Operation *point, mlir::Operation *site);
  void addAutomatic(mlir::Operation *variable, mlir::Operation *point, mlir::Operation *site);
  void addStatic(mlir::Operation *variable);
  std::string traitsOf(Name name, llvm::StringRef spelling, unsigned type) const;
  Root describe(mlir::Operation *variable, Root::Form form);
  bool leadsToDeadNumbers(hpc::VarOp variable, unsigned type) const;

  // Obstacles.cpp
  void checkShape();
  void checkCalls();
  void checkPointerCalls();
  void checkOffsetPointers();
  void checkTypes();
  /// `name` is what the user may declare to be ignored. If it is empty, nothing is.
  void refuse(mlir::Operation *op, const llvm::Twine &reason, llvm::StringRef name = "");
  /// For what the loop may never reach: the checkpoints stay.
  void doubt(mlir::Operation *op, const llvm::Twine &reason, llvm::StringRef name);

  dataflow::Program &program;
  const Pragmas &pragmas;
  Diagnostics &diagnostics;
  const Uses inSetUp, inLoop, later;
  const Provenance provenance;
  dataflow::Objects readLater;
};

/// The `hpc.statement` with a span that `op` is a part of, or null.
mlir::Operation *statementAround(mlir::Operation *op);
/// Without its scope.
std::string plainNameOfVariable(mlir::Operation *variable);

} // namespace hpcm::checkpoint

#endif
