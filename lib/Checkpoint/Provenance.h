#ifndef HPCM_LIB_CHECKPOINT_PROVENANCE_H
#define HPCM_LIB_CHECKPOINT_PROVENANCE_H

#include "Uses.h"

namespace hpcm::checkpoint {

/// Finds the numbers that differ from one run of the set-up to the next, and those that hold
/// addresses. It goes by names, and a pointer stands for what it points to. What it misses of the
/// former refuses a restart, and what it takes for them wrongly is only saved without need.
class Provenance {
public:
  enum Source : unsigned { instant = 1, duration = 2, machine = 4, address = 8 };

  Provenance(const dataflow::Program &program, const Periods &periods);

  unsigned of(Name name) const { return stored.lookup(name) | passed.lookup(name); }
  /// Whether the program may align a pointer by itself.
  bool roundsAddresses = false;

private:
  void visit(mlir::Operation *op);
  unsigned sourcesOf(mlir::Operation *op);
  unsigned visitBinary(hpc::BinaryOp op) const;
  unsigned visitCall(mlir::Operation *op, mlir::ValueRange arguments);
  unsigned visitLibraryCall(hpc::CallOp call);
  unsigned visitApiCall(mlir::Operation *op, const api::Name &function);
  void store(mlir::Value place, unsigned sources);
  void add(llvm::DenseMap<Name, unsigned> &map, Name name, unsigned sources);

  const dataflow::Program &program;
  llvm::DenseMap<mlir::Value, unsigned> values;
  /// What a function writes through a parameter goes back to its callers. What they pass does not.
  llvm::DenseMap<Name, unsigned> stored, passed;
  unsigned mask = 0;
  bool hasGrown = true;
};

} // namespace hpcm::checkpoint

#endif
