#ifndef HPCM_DATAFLOW_MESSAGEORDER_H
#define HPCM_DATAFLOW_MESSAGEORDER_H

#include "hpcm/Dataflow/Footprints.h"

namespace hpcm::dataflow {

/// A send that no longer waits for the receive before it may arrive earlier than it ever could.
/// Only a call that takes whichever message comes first can tell, such as a receive from any
/// source.
class MessageOrder {
public:
  explicit MessageOrder(Program &program);

  /// A call whose outcome may depend on when `call` starts, or null.
  mlir::Operation *observerOf(mlir::Operation *call) const;
  /// The calls whose messages `receive` may get, going by their tags.
  llvm::SmallVector<mlir::Operation *> sendersTo(mlir::Operation *receive) const;
  /// Whether both have a tag that is a number, and the same one.
  static bool haveOneTag(mlir::Operation *send, mlir::Operation *receive);

  /// A rank may learn of another's progress through a file.
  bool usesFiles = false;
  bool hasNullRanks;

private:
  /// The stages of `main` in which a call may be made. A loop is one stage.
  struct Stages {
    unsigned first = std::numeric_limits<unsigned>::max(), last = 0;
  };

  void number(mlir::Operation *op);
  void addToStage(mlir::Operation *op);
  Stages stagesOf(mlir::Operation *call) const;
  unsigned earliestAfter(unsigned stage) const;
  bool observes(mlir::Operation *call) const;

  Program &program;
  llvm::DenseMap<mlir::Operation *, Stages> stages;
  unsigned count = 0;
  std::vector<mlir::Operation *> sends, receives, observers;
  mutable std::map<unsigned, unsigned> earliest;
};

} // namespace hpcm::dataflow

#endif
