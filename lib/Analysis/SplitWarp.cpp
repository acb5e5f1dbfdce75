// Since Volta, lanes in different branches can meet at a shuffle or a vote. The lanes of an AMD
// wavefront run one branch after the other, and each group would read lanes that are not there.

#include "WarpSteps.h"
#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm {
namespace {

using namespace lanes;

/// Whether a value is made of the lane's number and constants alone.
bool followsLane(Value value, Frame &frame) {
  auto binary = withoutCasts(value).getDefiningOp<hpc::BinaryOp>();
  if (!binary)
    return frame.spreadOf(value) == Spread::Lane;
  Sum right;
  right.add(binary.getRight(), &frame);
  return right.terms.empty() && followsLane(binary.getLeft(), frame);
}

/// The first call in `region` that takes values from all 32 lanes.
Operation *wholeWarpCall(Region &region, Frame &frame) {
  Operation *found = nullptr;
  region.walk([&](Operation *op) {
    const api::Name *function = hpc::apiFunctionOf(op);
    if (found || !function || function->intrinsicClass != api::IntrinsicClass::Warp ||
        !function->legacy.ends_with("_sync"))
      return;
    Sum mask;
    mask.add(op->getOperand(0), &frame);
    if (mask.terms.empty() && uint32_t(mask.constant) == ~0U)
      found = op;
  });
  return found;
}

void check(const Steps &steps, Severity severity, Diagnostics &diagnostics) {
  for (const Step &step : steps) {
    for (const Event &event : step.events)
      check(event.body, severity, diagnostics);
    for (const Steps &region : step.regions)
      check(region, severity, diagnostics);
    auto branch = dyn_cast<hpc::IfOp>(step.op);
    Operation *call = branch ? wholeWarpCall(branch.getWhenFalse(), *step.frame) : nullptr;
    if (call && wholeWarpCall(branch.getWhenTrue(), *step.frame) && step.frame->diverges(branch) &&
        followsLane(branch.getCondition(), *step.frame))
      diagnostics.add({hpc::placeOf(call->getLoc()), severity, "split-warp",
                       "this waits for lanes that are in the other branch, which gives a wrong "
                       "answer on hip; make one call, outside the 'if'"});
  }
}

} // namespace

void checkSplitWarp(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics) {
  SymbolTable symbols(unit);
  for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>())
    check(KernelSteps(kernel, symbols).steps, severity, diagnostics);
}

} // namespace hpcm
