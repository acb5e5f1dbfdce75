#ifndef HPCM_DATAFLOW_FOOTPRINTS_H
#define HPCM_DATAFLOW_FOOTPRINTS_H

#include "hpcm/Dataflow/Library.h"
#include "hpcm/Dataflow/Ownership.h"

#include <map>

namespace hpcm::dataflow {

/// All that some code may do, whole objects at a time.
struct Footprint {
  /// Returns whether anything was new.
  bool add(const Footprint &other);

  Objects reads, writes;
  /// Those of `writes` that are written otherwise than by assigning to one of `fields`.
  Objects looseWrites;
  llvm::SmallDenseSet<mlir::Attribute> fields;
  unsigned traits = 0;
};

/// The analyses of one module. The passes add only advice, so they stay valid.
class Program {
public:
  explicit Program(mlir::Operation *module);

  /// Of `op` itself, with neither its regions nor its callees.
  Footprint directFootprintOf(mlir::Operation *op) const;
  /// Of an op or a function, with all that it calls.
  const Footprint &footprintOf(mlir::Operation *op);
  /// The calls that may have started the requests which `call` is given.
  llvm::SmallVector<mlir::Operation *> startersOf(mlir::Operation *call) const;
  bool mayCopyRequest(mlir::Operation *starter) const;
  /// What the transfers of an API call may reach through `buffer`.
  Objects reachOf(mlir::Operation *call, mlir::Value buffer) const;
  /// Whether all paths through `block` end the process.
  bool endsProgram(mlir::Block &block);
  /// Whether `op` may run more than once.
  bool mayRepeat(mlir::Operation *op) const;
  /// Adds `function` and all that it may call.
  void addReachable(mlir::Operation *op, llvm::SetVector<mlir::Operation *> &functions) const;

  const Linkage linkage;
  const PointsTo pointsTo;
  const Ownership ownership;
  /// An error of MPI's may come back to the program.
  const bool handlesErrors;

private:
  void addApiCall(mlir::Operation *op, const api::Name &function, Footprint &footprint) const;
  void addLibraryCall(hpc::CallOp call, Footprint &footprint) const;
  void addOpaque(hpc::OpaqueOp op, Footprint &footprint) const;
  void summarizeFunctions();

  std::map<mlir::Operation *, Footprint> footprints;
  std::vector<mlir::Operation *> starters;
  /// What anything but the API reads, so that a request there may have been copied.
  Objects readByProgram;
  llvm::DenseMap<mlir::Operation *, bool> fatal;
  llvm::DenseSet<mlir::Operation *> repeated;
};

/// Whether it is `do { } while (0)`.
bool runsOnce(hpc::LoopOp loop);
/// Whether it is a pointer, an lvalue or an iterator, and neither null nor a string literal.
bool leadsToMemory(mlir::Value value);
bool isOpenMp(mlir::Operation *op);

} // namespace hpcm::dataflow

#endif
