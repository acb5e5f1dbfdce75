#ifndef HPCM_LIB_DATAFLOW_TRACER_H
#define HPCM_LIB_DATAFLOW_TRACER_H

#include "Memory.h"

namespace hpcm::dataflow {

/// Makes a trace, by going through a function's ops once.
class Tracer {
public:
  explicit Tracer(Trace &trace)
      : trace(trace), program(trace.program), pointsTo(program.pointsTo), memory(trace) {}

  void run(mlir::Operation *function);

private:
  /// The state of one call.
  struct Activation {
    Frame &frame;
    Activation *caller;
    Address self = {};
    llvm::DenseMap<mlir::Value, Known> values = llvm::DenseMap<mlir::Value, Known>();
    std::vector<Known> results = {};
    /// Its private variables matter to a pass, so their accesses are events.
    bool isWatched = false;
  };

  // TraceStatements.cpp
  void runBlock(mlir::Block &block);
  void runOp(mlir::Operation *op);
  /// Returns the value that the branch yields, if it surely runs.
  std::optional<Known> runChoice(mlir::Operation *op);
  void runLoop(hpc::LoopOp loop);
  void runRepeated(mlir::Operation *op, llvm::function_ref<void(Scope &)> body);
  void runSwitch(hpc::SwitchOp op);
  void runJump(mlir::Operation *op);
  void runOpaque(hpc::OpaqueOp op);
  Scope &enter();
  void addFacts(mlir::Value condition, bool holds, Scope &into);
  void noteChecked(mlir::Value condition);

  // TraceExpressions.cpp
  Known evaluate(mlir::Operation *op);
  Known evaluateBinary(llvm::StringRef spelling, mlir::Value left, const Known &first,
                       const Known &second, mlir::Value result);
  Known evaluateCast(hpc::CastOp op);
  Known declare(hpc::VarOp variable);
  Known assign(hpc::AssignOp op);
  Known load(mlir::Operation *op, const Address &address, mlir::Value result);
  void store(mlir::Operation *op, const Address &address, mlir::Type type, const Known &value);
  Known valueOf(mlir::Value value);
  Known unknownValue(mlir::Value value, Time since, llvm::StringRef name = "");
  Address addressOf(mlir::Value value);
  Sum numberOf(const Known &value);
  Sum bytesOf(mlir::Type type);
  const Root *staticRoot(mlir::Operation *definition, mlir::Value use);

  // TraceCalls.cpp
  Known call(mlir::Operation *op, mlir::ValueRange arguments);
  bool canFollow(mlir::Operation *function);
  Known follow(mlir::Operation *op, mlir::Operation *function, mlir::ValueRange arguments);
  Known callLibrary(hpc::CallOp call);
  Known elementsOf(hpc::CallOp call, llvm::StringRef name);
  Known callApi(mlir::Operation *op, const api::Name &function);
  Section withinField(Section section);
  std::optional<Sum> bytesOfBuffer(const Event &call, size_t index);
  void addTransfers(const Event &wait);

  // Trace.cpp
  Event &add(Event::Kind kind, mlir::Operation *op, unsigned traits = 0);
  Event &access(Event::Kind kind, mlir::Operation *op, Section section);
  /// All that `op` may do, as one event.
  void addBroad(mlir::Operation *op);

  Trace &trace;
  Program &program;
  const PointsTo &pointsTo;
  Memory memory;
  Activation *active = nullptr;
  const Scope *scope = nullptr;
  /// The ops that a `break`, `continue` or `return` has left since they began.
  llvm::SmallVector<mlir::Operation *> jumpTargets;
  unsigned choices = 0;
  /// How many more ops of callees the current statement may follow, and the whole trace.
  int statementBudget = 0, budget = 400000;
  llvm::DenseMap<mlir::Operation *, const Root *> statics;
  llvm::DenseMap<mlir::Type, Sum> sizes;
  std::map<std::tuple<llvm::StringRef, Sum, Sum>, Sum> operations;
  /// The calls whose results are these unknowns.
  std::map<Unknown, Event *> resultOwners;
};

} // namespace hpcm::dataflow

#endif
