#ifndef HPCM_LIB_ANALYSIS_WARPSTEPS_H
#define HPCM_LIB_ANALYSIS_WARPSTEPS_H

#include "LaneValues.h"

#include <deque>

/// A kernel as the steps that a warp takes: its statements, with calls followed, and the memory
/// that each reads and writes.
namespace hpcm::lanes {

struct Access {
  mlir::Operation *op;
  Frame *frame;
  Address address;
  bool isWrite, isVolatile;
};

struct Step;
using Steps = std::vector<Step>;

/// One part of an expression. It has one of the four.
struct Event {
  const Access *access = nullptr;
  /// A local variable that gets another value.
  mlir::Value assigned;
  /// A barrier, a warp function or a fence.
  const api::Name *intrinsic = nullptr;
  /// A function that is called, or the statements within an expression.
  Steps body;
};

struct Step {
  /// The statement; for an expression, its outermost op.
  mlir::Operation *op;
  Frame *frame;
  /// What is evaluated before any region.
  std::vector<Event> events;
  /// The branches of an `if`; the condition, body and step of a loop.
  std::vector<Steps> regions;
  /// No other statement starts at the same place, as those of a macro do.
  bool hasOwnPlace = true;
};

class KernelSteps {
public:
  KernelSteps(hpc::KernelOp kernel, mlir::SymbolTable &symbols);

  Steps steps;

private:
  Steps collect(mlir::Region &region, Frame &frame);
  void addEvents(mlir::Operation *op, Frame &frame, std::vector<Event> &events);

  mlir::SymbolTable &symbols;
  std::deque<Frame> frames;
  std::deque<Access> accesses;
  llvm::DenseSet<std::tuple<Frame *, unsigned, unsigned>> places;
};

/// Whether two accesses may touch one element from different lanes of a warp.
bool mayMeet(const Access &earlier, const Access &later, bool indexHasChanged);

} // namespace hpcm::lanes

#endif
