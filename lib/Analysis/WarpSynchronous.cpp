// Old kernels let the threads of a warp read each other's writes to shared memory with no barrier,
// because a warp ran in lockstep. On a CPU the threads run one after another, and the answer would
// be silently wrong.

#include "hpcm/Analysis/Checks.h"
#include "hpcm/Analysis/KernelFacts.h"
#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm {
namespace {

bool areWrittenAlike(Value left, Value right) {
  if (left == right)
    return true;
  Operation *leftOp = left.getDefiningOp(), *rightOp = right.getDefiningOp();
  return leftOp && rightOp && !hpc::hasEffects(leftOp) &&
         OperationEquivalence::isEquivalentTo(
             leftOp, rightOp, [](Value a, Value b) { return success(areWrittenAlike(a, b)); },
             nullptr, OperationEquivalence::IgnoreLocations);
}

Value withoutCasts(Value value) {
  while (auto conversion = value.getDefiningOp<hpc::CastOp>())
    value = conversion.getOperand();
  return value;
}

/// The variable through which an element is reached.
Value arrayOf(Value element) {
  Operation *op = element.getDefiningOp();
  if (isa_and_nonnull<hpc::SubscriptOp, hpc::MemberOp, hpc::DerefOp, hpc::CastOp, hpc::LoadOp,
                      hpc::BinaryOp, hpc::AssignOp>(op))
    return arrayOf(op->getOperand(0));
  return element;
}

/// The `k` of `read` if it is `a[i + k]` and `written` is `a[i]`; else 0.
int64_t constantOffset(Value read, Value written) {
  auto from = read.getDefiningOp<hpc::SubscriptOp>(),
       to = written.getDefiningOp<hpc::SubscriptOp>();
  if (!from || !to || !areWrittenAlike(from.getBase(), to.getBase()))
    return 0;
  auto sum = withoutCasts(from.getIndex()).getDefiningOp<hpc::BinaryOp>();
  if (!sum || sum.getSpelling() != "+" ||
      !areWrittenAlike(withoutCasts(sum.getLeft()), withoutCasts(to.getIndex())))
    return 0;
  auto constant = withoutCasts(sum.getRight()).getDefiningOp<hpc::ConstantOp>();
  auto offset = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : IntegerAttr();
  return offset ? int64_t(offset.getValue().getLimitedValue(INT32_MAX)) : 0;
}

/// Follows a function in order, remembering the writes since the last synchronization.
class Walker {
public:
  /// The first read that relies on lockstep, or null.
  Operation *find(Operation *op) {
    if (synchronizes(op) || isFence(op)) {
      writes.clear();
    } else if (auto assign = dyn_cast<hpc::AssignOp>(op)) {
      writes.push_back({assign, std::exchange(offsetRead, 0)});
    } else if (auto load = dyn_cast<hpc::LoadOp>(op); load && readsOtherLane(load)) {
      return op;
    }
    // A loop's second round sees the writes of its first.
    for (int round = isa<hpc::LoopOp>(op) ? 2 : 1; round > 0; --round)
      for (Region &region : op->getRegions())
        for (Operation &child : region.getOps())
          if (Operation *found = find(&child))
            return found;
    return nullptr;
  }

private:
  struct Write {
    hpc::AssignOp assign;
    /// The `k` of the `a[i + k]` that its value was made from.
    int64_t offset;
  };

  /// A fence shows that the author has thought about order, between blocks as a rule.
  static bool isFence(Operation *op) {
    const api::Name *function = hpc::apiFunctionOf(op);
    return function && function->intrinsicClass == api::IntrinsicClass::Fence &&
           !function->legacy.ends_with("_block");
  }

  static hpc::AssignOp consumerOf(Operation *op) {
    while (op->getNumResults() == 1 && op->hasOneUse() && !isa<hpc::AssignOp>(op))
      op = *op->user_begin();
    return dyn_cast<hpc::AssignOp>(op);
  }

  bool readsOtherLane(hpc::LoadOp load) {
    Value element = load.getObject();
    if (!element.getDefiningOp<hpc::SubscriptOp>())
      return false;
    if (hpc::AssignOp consumer = consumerOf(load))
      if (int64_t offset = constantOffset(element, consumer.getObject()))
        offsetRead = offset;
    return llvm::any_of(writes, [&](Write write) {
      Value written = write.assign.getObject();
      if (!written.getDefiningOp<hpc::SubscriptOp>() || areWrittenAlike(written, element) ||
          !areWrittenAlike(arrayOf(written), arrayOf(element)))
        return false;
      // Without `volatile`, only the halving steps of a tree reduction give the intent away.
      constexpr int64_t warpSize = 32;
      int64_t offset = constantOffset(element, written);
      return (load.getIsVolatile() && write.assign.getIsVolatile()) ||
             (offset > 1 && offset < warpSize && write.offset == 2 * offset);
    });
  }

  SmallVector<Write> writes;
  int64_t offsetRead = 0;
};

} // namespace

void checkWarpSynchronous(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics) {
  SymbolTable symbols(unit);
  for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>()) {
    KernelFacts facts(kernel, symbols);
    if (!facts.usesSharedMemory)
      continue;
    for (Operation *function : facts.functions)
      if (Operation *read = Walker().find(function))
        diagnostics.add({hpc::placeOf(read->getLoc()), severity, "warp-synchronous",
                         "this reads what another thread of the warp wrote, with no barrier "
                         "between, which gives a wrong answer on cpu; put __syncwarp() between "
                         "each step's reads and writes"});
  }
}

} // namespace hpcm
