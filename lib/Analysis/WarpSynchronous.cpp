// Old kernels let the threads of a warp read each other's writes to shared memory with no barrier,
// because a warp ran in lockstep. Neither a CPU nor a GPU since Volta promises that.
//
// Finding such a kernel needs evidence, so that correct ones are left alone. Once an array is known
// to be used so, every pair of its accesses that may meet is separated.

#include "hpcm/Analysis/WarpSynchronous.h"

#include "WarpSteps.h"
#include "hpcm/Analysis/Checks.h"
#include "hpcm/Analysis/KernelFacts.h"
#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm {
namespace {

using namespace lanes;
using Arrays = llvm::DenseSet<const void *>;

bool isHalvedOrDoubled(const Term &term) {
  auto load = term.value.getDefiningOp<hpc::LoadOp>();
  return load && llvm::any_of(load.getObject().getUsers(), [](Operation *user) {
           auto assign = dyn_cast<hpc::AssignOp>(user);
           auto value = assign && assign.getValue()
                            ? withoutCasts(assign.getValue()).getDefiningOp<hpc::BinaryOp>()
                            : hpc::BinaryOp();
           return assign && llvm::is_contained({">>", "<<", "/", "*"},
                                               value && assign.getSpelling() == "="
                                                   ? value.getSpelling()
                                                   : assign.getSpelling().drop_back());
         });
}

/// Follows a kernel in order, and remembers its accesses since anything that may synchronize.
class EvidenceFinder {
public:
  void run(const Steps &steps) {
    for (const Step &step : steps) {
      for (const Event &event : step.events) {
        // A wider fence shows that the author has thought about order, between blocks as a rule.
        if (event.intrinsic && event.intrinsic->legacy != "__threadfence_block")
          recent.clear();
        if (event.access)
          see(*event.access, step);
        run(event.body);
      }
      // A loop's second round sees the writes of its first.
      bool repeats = isa<hpc::LoopOp>(step.op) && looped.insert(&step).second;
      for (int round = repeats ? 2 : 1; round > 0; --round)
        for (const Steps &region : step.regions)
          run(region);
    }
  }

  Arrays arrays;
  Operation *first = nullptr;

private:
  void see(const Access &access, const Step &step) {
    for (auto [earlier, itsStep] : recent)
      if (!arrays.contains(access.address.array) && showsLockstep(*earlier, *itsStep, access) &&
          mayMeet(*earlier, access, false)) {
        arrays.insert(access.address.array);
        first = first ? first : access.op;
      }
    recent.emplace_back(&access, &step);
  }

  static bool showsLockstep(const Access &earlier, const Step &itsStep, const Access &later) {
    if (earlier.address.array != later.address.array || earlier.isWrite == later.isWrite)
      return false;
    const Sum &read = (earlier.isWrite ? later : earlier).address.index;
    const Sum &written = (earlier.isWrite ? earlier : later).address.index;
    int64_t distance = read.constant - written.constant;
    if (earlier.isVolatile && later.isVolatile) {
      if (!earlier.isWrite)
        return distance != 0 && read.hasTermsOf(written) && read.spreadOfTerms() == Spread::Lane;
      // Two pointers into one buffer are two arrays, as a rule.
      return earlier.address.through == later.address.through || earlier.frame != later.frame ||
             read.hasTermsOf(written);
    }

    // Without `volatile`, only the steps of a tree reduction or a scan give the intent away.
    std::optional<SmallVector<Term>> beyond = read.termsBeyond(written);
    if (!earlier.isWrite || !beyond)
      return false;
    return llvm::any_of(itsStep.events, [&](const Event &event) {
      if (!event.access || event.access->isWrite ||
          event.access->address.array != later.address.array)
        return false;
      if (!beyond->empty())
        return event.access == &later && beyond->size() == 1 &&
               isHalvedOrDoubled(beyond->front()) && written.spreadOfTerms() == Spread::Lane;
      const Sum &source = event.access->address.index;
      int64_t previous = source.constant - written.constant;
      return source.hasTermsOf(written) && std::abs(distance) < warpSize &&
             (distance > 1 ? previous == 2 * distance : distance < 0 && distance == 2 * previous);
    });
  }

  SmallVector<std::pair<const Access *, const Step *>> recent;
  llvm::DenseSet<const Step *> looped;
};

bool ordersMemory(const Event &event) {
  return event.intrinsic && (event.intrinsic->intrinsicClass == api::IntrinsicClass::Barrier ||
                             event.intrinsic->legacy == "__syncwarp");
}

/// Puts a site wherever an access may meet one that nothing yet separates it from.
class Planner {
public:
  Planner(const Arrays &arrays, LockstepKernel &plan) : arrays(arrays), plan(plan) {}

  void run(const Steps &steps) {
    for (const Step &step : steps)
      visit(step);
  }

private:
  /// Each access, and whether a variable of its index has changed since.
  using Pending = llvm::MapVector<const Access *, bool>;

  static void merge(Pending &into, const Pending &more) {
    for (auto [access, changed] : more)
      into[access] |= changed;
  }

  bool meetsPending(const Access &access) const {
    return llvm::any_of(pending, [&](const auto &earlier) {
      // A loop that only fills an array gives each lane elements of its own.
      return mayMeet(*earlier.first, access, earlier.second && earlier.first != &access);
    });
  }

  /// Adds a step's accesses. With `untilOrdered`, stops at a barrier that all lanes reach, and says
  /// so.
  bool collect(const Step &step, Pending &found, bool untilOrdered) const {
    auto collectAll = [&](const Steps &steps) {
      return llvm::any_of(steps, [&](const Step &s) { return collect(s, found, untilOrdered); });
    };
    for (const Event &event : step.events) {
      if (event.access && arrays.contains(event.access->address.array))
        found[event.access] |= false;
      if ((untilOrdered && ordersMemory(event)) || collectAll(event.body))
        return true;
    }
    for (const Steps &region : step.regions)
      if (collectAll(region) && isa<hpc::ScopeOp>(step.op))
        return true;
    return false;
  }

  WarpSyncSite &siteAt(const Step &step) {
    if (!step.hasOwnPlace)
      plan.obstacle = "the accesses are within one macro or loop header";
    pending.clear();
    WarpSyncSite &site = plan.sites[hpc::placeOf(step.op->getLoc())];
    site.statement = step.op;
    return site;
  }

  void visit(const Step &step) {
    Pending exposed;
    collect(step, exposed, true);
    if (llvm::any_of(exposed, [&](const auto &entry) { return meetsPending(*entry.first); }))
      siteAt(step).before = true;
    for (const Event &event : step.events)
      visit(event, step);
    if (isa<hpc::BreakOp, hpc::ContinueOp, hpc::ReturnOp, hpc::GotoOp>(step.op))
      merge(jumped, pending);
    if (isa<hpc::ScopeOp>(step.op))
      return run(step.regions.front());
    if (step.regions.empty())
      return;

    // Any region may be skipped, and what orders only some lanes leaves the others unordered.
    const Pending before = pending;
    Pending after = before;
    if (step.frame->diverges(step.op))
      collect(step, after, false);
    bool isLoop = isa<hpc::LoopOp>(step.op);
    for (int round = isLoop ? 2 : 1; round > 0; --round)
      for (const Steps &region : step.regions) {
        if (!isLoop)
          pending = before;
        run(region);
        if (!isa<hpc::IfOp>(step.op))
          merge(pending, jumped);
        merge(after, pending);
      }
    pending = after;
  }

  void visit(const Event &event, const Step &step) {
    if (ordersMemory(event))
      pending.clear();
    if (event.assigned)
      for (auto &[access, changed] : pending)
        changed |= access->address.index.reads(event.assigned);
    if (!event.body.empty()) {
      Pending outer = std::exchange(jumped, {});
      run(event.body);
      merge(pending, std::exchange(jumped, outer));
    }
    if (!event.access || !arrays.contains(event.access->address.array))
      return;
    if (meetsPending(*event.access)) {
      if (event.access->op == step.op && event.access->isWrite)
        siteAt(step).within = true;
      else
        plan.obstacle = "one expression holds several steps";
    }
    pending[event.access] = false;
  }

  const Arrays &arrays;
  LockstepKernel &plan;
  Pending pending, jumped;
};

/// Makes sure that the lanes which a site waits for will all come.
class ConvergenceChecker {
public:
  explicit ConvergenceChecker(LockstepKernel &plan) : plan(plan) {}

  /// Returns whether there is a site among the steps. `isParted` if only some lanes reach them.
  bool run(const Steps &steps, bool isParted) {
    bool hasSite = false;
    for (const Step &step : steps) {
      int calls = 0, partialCalls = 0;
      for (const Event &event : step.events) {
        if (event.body.empty())
          continue;
        Frame &inner = *event.body.front().frame;
        bool isPartial = isParted || !entersTogether(event.body.front(), step) ||
                         (&inner != step.frame &&
                          plan.partialFunctions.contains(hpc::placeOf(inner.function->getLoc())));
        if (!run(event.body, isPartial))
          continue;
        hasSite = true;
        ++calls;
        partialCalls += isPartial;
        if (isPartial)
          gatherForCall(inner, step);
      }
      if (calls > 1 && partialCalls > 0)
        plan.obstacle = "one expression holds several steps";
      if (step.hasOwnPlace && plan.sites.contains(hpc::placeOf(step.op->getLoc()))) {
        checkSite(step);
        hasSite = true;
      }
      for (const Steps &region : step.regions)
        hasSite |= run(region, isParted);
    }
    return hasSite;
  }

private:
  void gatherForCall(Frame &callee, const Step &step) {
    Frame &frame = *step.frame;
    bool isPlain = &callee != &frame && step.hasOwnPlace &&
                   callee.callOp()->getParentRegion() == step.op->getParentRegion();
    // The lanes of two branches could meet at the function's start.
    for (Operation *op = step.op; op != frame.function; op = op->getParentOp())
      if (auto branch = dyn_cast<hpc::IfOp>(op->getParentOp()))
        isPlain &= op->getParentRegion() == &branch.getWhenTrue() || !frame.diverges(branch);
    if (!isPlain) {
      plan.obstacle = "only some lanes of a warp may call the function";
      return;
    }
    plan.partialFunctions[hpc::placeOf(callee.function->getLoc())] = callee.function;
    WarpSyncSite &site = plan.sites[hpc::placeOf(step.op->getLoc())];
    site.statement = step.op;
    site.before = true;
  }

  /// Whether some lanes may have jumped past `op`, out of a function or by `goto`.
  static bool followsJump(Operation *op, Frame &frame) {
    bool reached = false, found = false;
    frame.function->walk<WalkOrder::PreOrder>([&](Operation *other) {
      reached |= other == op;
      found |= isa<hpc::GotoOp>(other) || (!reached && frame.caller && isa<hpc::ReturnOp>(other) &&
                                           frame.isGuarded(other, frame.function));
    });
    return found;
  }

  static bool entersTogether(const Step &inner, const Step &step) {
    Operation *call = inner.frame == step.frame ? inner.op : inner.frame->callOp();
    return !step.frame->isGuarded(call, step.frame->function) && !followsJump(call, *step.frame);
  }

  void checkSite(const Step &step) {
    Frame &frame = *step.frame;
    if (followsJump(step.op, frame))
      plan.obstacle = "some lanes may have jumped past";
    for (Operation *op = step.op->getParentOp(); op != frame.function; op = op->getParentOp()) {
      if (isa<hpc::ScopeOp>(op))
        continue;
      if (!isa<hpc::IfOp, hpc::LoopOp>(op))
        plan.obstacle = "the accesses are within a switch or an expression";
      else if (auto branch = dyn_cast<hpc::IfOp>(op); branch && frame.diverges(op))
        plan.partialBranches[hpc::placeOf(op->getLoc())] = branch;
      else if (frame.diverges(op))
        plan.obstacle = "the lanes of a warp may leave the loop at different times";
    }
  }

  LockstepKernel &plan;
};

} // namespace

std::vector<LockstepKernel> findLockstepKernels(ArrayRef<hpc::UnitOp> units) {
  std::vector<LockstepKernel> plans;
  std::deque<SymbolTable> tables;
  std::vector<std::pair<hpc::KernelOp, SymbolTable *>> kernels;
  for (hpc::UnitOp unit : units) {
    // The device's side has the text that kernels run.
    if (unit.getSide() == hpc::Side::host)
      continue;
    SymbolTable &symbols = tables.emplace_back(unit);
    for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>()) {
      kernels.emplace_back(kernel, &symbols);
      if (!KernelFacts(kernel, symbols).usesSharedMemory)
        continue;
      KernelSteps program(kernel, symbols);
      EvidenceFinder evidence;
      evidence.run(program.steps);
      if (!evidence.first)
        continue;
      LockstepKernel &plan = plans.emplace_back();
      plan.evidence = hpc::placeOf(evidence.first->getLoc());
      Planner(evidence.arrays, plan).run(program.steps);
      if (plan.sites.empty() && plan.obstacle.empty())
        plan.obstacle = "the accesses are in different branches";
    }
  }
  // The sites that a partial function needs must be checked in their turn.
  for (bool grew = !plans.empty(); std::exchange(grew, false);)
    for (auto [kernel, symbols] : kernels) {
      KernelSteps program(kernel, *symbols);
      for (LockstepKernel &plan : plans) {
        size_t before = plan.sites.size() + plan.partialFunctions.size();
        ConvergenceChecker(plan).run(program.steps, false);
        grew |= plan.sites.size() + plan.partialFunctions.size() != before;
      }
    }
  return plans;
}

Diagnostic describeLockstep(const LockstepKernel &kernel, Severity severity) {
  std::string reason =
      kernel.obstacle.empty() ? "" : ", and is left as it is because " + kernel.obstacle;
  return {kernel.evidence, severity, "warp-synchronous",
          "this relies on the threads of a warp running in lockstep, which gives a wrong answer on "
          "cpu" +
              reason + "; put __syncwarp() between each step's reads and writes"};
}

void checkWarpSynchronous(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics) {
  for (const LockstepKernel &kernel : findLockstepKernels(unit))
    diagnostics.add(describeLockstep(kernel, severity));
}

} // namespace hpcm
