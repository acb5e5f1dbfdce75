#ifndef HPCM_LIB_SIMULATION_INTERPRETER_H
#define HPCM_LIB_SIMULATION_INTERPRETER_H

#include "ApiModel.h"

namespace hpcm::simulation {

/// Runs the ops of one rank. Where a condition is not known it runs both ways, each under a guard.
/// What would take too long is replaced by its `Behaviour`, so every run ends.
class Interpreter {
public:
  Interpreter(Rank &rank, const WatcherList &watchers, Splits &splits,
              llvm::DenseSet<Definition *> &followed);

  void run();

private:
  /// Whether the run comes to the next op.
  enum class Flow { Next, Jumped };

  struct Frame {
    Definition *function = nullptr;
    Frame *caller = nullptr;
    const Site *site = nullptr;
    unsigned depth = 0;
    Value self;
    llvm::DenseMap<mlir::Value, Value> values = llvm::DenseMap<mlir::Value, Value>();
    llvm::SmallVector<std::pair<const Guard *, Value>, 1> results = {};
  };
  /// A `break`, `continue`, `return` or `goto` whose target is still to come.
  struct Jump {
    /// Null for the end of the process.
    const void *target;
    Guard *guard;
    /// It ends the process, and nothing under its guard communicated: it handles an error.
    bool isSilent = false;
  };
  struct Mark {
    Guard *guard;
    size_t jumps;
  };
  struct Shape {
    /// No jump enters a block from outside.
    bool isRegular = true;
    /// The labels that a later `goto` goes back to.
    llvm::StringSet<> loopLabels;
    llvm::StringMap<mlir::Operation *> labels;
  };
  struct Cost {
    uint64_t calls = 0, steps = 0;
  };

  // ControlFlow.cpp
  Flow runRegion(mlir::Region &region);
  Flow runFrom(mlir::Operation *first);
  Flow runStatement(mlir::Operation *op);
  Flow branch(mlir::Operation *op, const Value &condition, llvm::function_ref<Flow(bool)> runArm);
  Flow runSelect(hpc::SelectOp op);
  Flow runLoop(hpc::LoopOp loop);
  Flow runRound(hpc::LoopOp loop);
  Flow runSwitch(hpc::SwitchOp op);
  Flow runDirective(hpc::OpaqueOp directive);
  Flow jump(const void *target);
  Flow exitProcess(bool succeeds);
  Mark mark() const { return {guards.current(), jumps.size()}; }
  /// Settles the jumps since `start` after a guarded stretch has been left.
  void leave(const Mark &start);
  /// Ends the jumps since `start` that go to `target`.
  Flow land(const Mark &start, const void *target, Flow flow, mlir::Operation *op);
  /// Goes on where none of the jumps since `start` was taken.
  void guardRest(const Mark &start, mlir::Operation *op);
  const Shape &shapeOf(Definition &function);
  std::optional<bool> decide(const Value &condition) const;

  // Expressions.cpp
  void evaluate(mlir::Operation *op);
  Flow evaluateOpaque(hpc::OpaqueOp op);
  Value declare(hpc::VarOp variable);
  Value bind(hpc::BindOp reference);
  Value valueOfSymbol(hpc::SymbolOp symbol);
  Object &globalObject(Definition &global);
  Value convert(hpc::CastOp conversion);
  Value combine(const Value &left, mlir::Type leftType, llvm::StringRef spelling,
                const Value &right, mlir::Type rightType);
  Value assign(hpc::AssignOp op);
  Value buildList(hpc::OpaqueOp list);
  Value buildClosure(hpc::OpaqueOp lambda);
  Value allocate(hpc::OpaqueOp op);
  /// These take any type, and tell the watchers.
  Value read(const Value &pointer, mlir::Type type, mlir::Operation *op);
  void write(const Value &pointer, mlir::Type type, const Value &value, mlir::Operation *op);
  void initialize(const Value &address, mlir::Type type, const Value &value);
  void noteAccess(const Value &address, int64_t bytes, bool isWrite, mlir::Operation *op);
  void noteNamedSize(const Value &left, llvm::StringRef spelling, const Value &right);
  Value hiddenField(const Value &record, llvm::StringRef name, mlir::Type type);

  // Calls.cpp
  Flow runCall(hpc::CallOp call);
  Flow runIndirectCall(hpc::OpaqueOp call);
  Flow invoke(mlir::Operation *op, Definition &callee, mlir::ValueRange operands);
  Flow follow(mlir::Operation *op, Definition &callee, const Value &self,
              llvm::ArrayRef<Value> arguments, Value &result);
  bool isWorthFollowing(Definition &callee);
  /// Where a constructor's result is to be.
  Value placeToConstruct(mlir::Operation *call);
  void skip(mlir::Operation *op, const Behaviour &behaviour);
  void forget(const Behaviour &behaviour);
  Flow runApiCall(mlir::Operation *op, const api::Name &function);
  void runLaunch(hpc::LaunchOp launch);

  // Library.cpp
  Flow callLibrary(mlir::Operation *op, Definition &callee, mlir::ValueRange operands);
  std::optional<Value> callKnownFunction(mlir::Operation *op, llvm::StringRef name,
                                         llvm::ArrayRef<Value> arguments);
  std::optional<Value> callContainer(mlir::Operation *op, Definition &callee,
                                     llvm::ArrayRef<Value> arguments);
  Value allocateBytes(mlir::Operation *op, const Value &bytes, Overwrite::With contents);

  Value valueOf(mlir::Value value) const;
  void setResult(mlir::Operation *op, const Value &value);
  Site siteOf(mlir::Operation *op) const {
    return {op, frame->site, mix(frame->site ? frame->site->key : 0, op)};
  }
  Value fresh() { return Value::unknown(memory.fresh()); }
  Value integer(int64_t number) const { return Value::integer(number, guards.now()); }
  /// Past this, loops are not unrolled and calls are seldom followed.
  bool isHurried() const { return steps > deadline; }

  Rank &rank;
  Program &program;
  Guards &guards;
  Memory &memory;
  const WatcherList &watchers;
  ApiModel model;
  llvm::DenseSet<Definition *> &followed;

  Frame *frame = nullptr;
  std::vector<Jump> jumps;
  /// The guard of the last exit, and whether that was a success.
  std::pair<const Guard *, bool> lastExit = {};
  /// It has come to a successful exit that is not just a way out for odd input.
  bool hasSucceeded = false;
  uint64_t steps = 0, deadline;
  llvm::DenseMap<const void *, Object *> statics;
  llvm::DenseMap<Definition *, Cost> costs;
  std::map<Definition *, Shape> shapes;
};

bool isRecord(mlir::Type type);

} // namespace hpcm::simulation

#endif
