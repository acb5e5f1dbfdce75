#include "WarpSteps.h"

#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm::lanes {
namespace {

/// Following every path of calls can take exponential time.
constexpr size_t mostFrames = 2000;

bool isRecursive(Operation *callee, const Frame *frame) {
  return frame && (frame->function == callee || isRecursive(callee, frame->caller));
}

/// For `if (i < k) a[i] = a[i + k]`, where the lanes write below all that they read.
bool guardSeparates(const Access &read, const Access &write) {
  if (read.frame != write.frame || read.op->getBlock() != write.op->getBlock() ||
      !read.op->isBeforeInBlock(write.op))
    return false;
  auto guard = dyn_cast<hpc::IfOp>(write.op->getParentOp());
  auto test = guard ? withoutCasts(guard.getCondition()).getDefiningOp<hpc::BinaryOp>() : nullptr;
  std::optional<SmallVector<Term>> beyond = read.address.index.termsBeyond(write.address.index);
  if (!test || test.getSpelling() != "<" || write.op->getParentRegion() != &guard.getWhenTrue() ||
      !beyond)
    return false;
  Sum tested, bound, distance{*beyond, read.address.index.constant - write.address.index.constant};
  tested.add(test.getLeft(), write.frame);
  bound.add(test.getRight(), write.frame);
  // Consecutive lanes pass the test, and have consecutive elements.
  return tested.spreadOfTerms() == Spread::Lane && tested.constant == 0 &&
         write.address.index.spreadOfTerms() == Spread::Lane &&
         isUniform(distance.spreadOfTerms()) && distance.hasTermsOf(bound) &&
         distance.constant >= bound.constant;
}

/// The outcome of a test of constants, such as one of a template's parameter.
std::optional<bool> outcomeOf(Value condition, Frame &frame) {
  auto test = withoutCasts(condition).getDefiningOp<hpc::BinaryOp>();
  StringRef spelling = test ? test.getSpelling() : "!=";
  Sum left, right;
  left.add(test ? test.getLeft() : condition, &frame);
  if (test)
    right.add(test.getRight(), &frame);
  // A negative number may be compared as unsigned.
  if (!left.terms.empty() || !right.terms.empty() || left.constant < 0 || right.constant < 0 ||
      !llvm::is_contained({"<", "<=", ">", ">=", "==", "!="}, spelling))
    return std::nullopt;
  if (left.constant == right.constant)
    return spelling != "!=" && spelling.ends_with("=");
  return spelling == "!=" || spelling.starts_with(left.constant < right.constant ? "<" : ">");
}

bool isNeverEntered(Region &region, Frame &frame) {
  auto branch = dyn_cast<hpc::IfOp>(region.getParentOp());
  return branch && outcomeOf(branch.getCondition(), frame) == (&region != &branch.getWhenTrue());
}

void forgetBarriers(Steps &steps) {
  for (Step &step : steps) {
    for (Event &event : step.events) {
      if (event.intrinsic && event.intrinsic->intrinsicClass == api::IntrinsicClass::Barrier)
        event.intrinsic = nullptr;
      forgetBarriers(event.body);
    }
    llvm::for_each(step.regions, forgetBarriers);
  }
}

} // namespace

bool mayMeet(const Access &earlier, const Access &later, bool indexHasChanged) {
  const Address &first = earlier.address, &second = later.address;
  if (first.array != second.array || (!earlier.isWrite && !later.isWrite) ||
      !(first.fields.starts_with(second.fields) || second.fields.starts_with(first.fields)))
    return false;
  if (indexHasChanged)
    return true;
  if (!first.index.hasTermsOf(second.index))
    return earlier.isWrite || !guardSeparates(earlier, later);
  int64_t distance = std::abs(first.index.constant - second.index.constant);
  Spread spread = first.index.spreadOfTerms();
  if (isUniform(spread))
    return distance == 0 && earlier.op != later.op;
  if (distance == 0 || (spread == Spread::Lane && distance >= warpSize))
    return false;
  return earlier.isWrite || !guardSeparates(earlier, later);
}

KernelSteps::KernelSteps(hpc::KernelOp kernel, SymbolTable &symbols) : symbols(symbols) {
  steps = collect(kernel.getBody(), frames.emplace_back(kernel, nullptr, hpc::CallOp()));
}

Steps KernelSteps::collect(Region &region, Frame &frame) {
  Steps found;
  std::vector<Event> events;
  for (Operation &op : region.getOps()) {
    if (isa<hpc::StatementOp>(op))
      continue;
    bool isControl = isa<hpc::IfOp, hpc::LoopOp, hpc::ScopeOp, hpc::SwitchOp>(op);
    if (!isControl)
      addEvents(&op, frame, events);
    if (!op.use_empty() && !isa<hpc::VarOp, hpc::BindOp>(op))
      continue;
    Place place = hpc::placeOf(op.getLoc());
    Step step{&op, &frame, std::exchange(events, {}), {}, true};
    step.hasOwnPlace =
        !isa<hpc::YieldOp>(op) && places.insert({&frame, place.line, place.column}).second;
    if (isControl)
      for (Region &inner : op.getRegions()) {
        Steps &steps = step.regions.emplace_back(collect(inner, frame));
        // A barrier that this instantiation leaves out orders nothing.
        if (isNeverEntered(inner, frame))
          forgetBarriers(steps);
      }
    found.push_back(std::move(step));
  }
  return found;
}

void KernelSteps::addEvents(Operation *op, Frame &frame, std::vector<Event> &events) {
  auto addAccess = [&](Value object, bool isWrite, bool isVolatile) {
    Address address(object, &frame);
    if (!address.isPrivate)
      events.emplace_back().access =
          &accesses.emplace_back(op, &frame, std::move(address), isWrite, isVolatile);
    else if (isWrite)
      events.emplace_back().assigned = object;
  };
  const api::Name *function = hpc::apiFunctionOf(op);
  if (auto load = dyn_cast<hpc::LoadOp>(op)) {
    addAccess(load.getObject(), false, load.getIsVolatile());
  } else if (auto assign = dyn_cast<hpc::AssignOp>(op)) {
    addAccess(assign.getObject(), true, assign.getIsVolatile());
  } else if (isa<hpc::VarOp>(op)) {
    events.emplace_back().assigned = op->getResult(0);
  } else if (function) {
    using enum api::IntrinsicClass;
    if (llvm::is_contained({Barrier, Warp, Fence}, function->intrinsicClass))
      events.emplace_back().intrinsic = function;
  } else if (auto call = dyn_cast<hpc::CallOp>(op)) {
    auto callee = symbols.lookup<hpc::FuncOp>(call.getCallee());
    if (callee && !callee.isExternal() && !isRecursive(callee, &frame) &&
        frames.size() < mostFrames) {
      Steps body = collect(callee.getBody(), frames.emplace_back(callee, &frame, call));
      events.emplace_back().body = std::move(body);
    }
  } else {
    for (Region &region : op->getRegions())
      for (Step &step : collect(region, frame)) {
        if (step.regions.empty())
          std::ranges::move(step.events, std::back_inserter(events));
        else
          events.emplace_back().body.push_back(std::move(step));
      }
  }
}

} // namespace hpcm::lanes
