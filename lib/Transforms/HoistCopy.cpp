// A copy between host and device that would move the same bytes in every round of a loop is made in
// the first round alone. It keeps its place in the text, which may be in a wrapper or under a
// condition, so a loop with no rounds still makes none.
#include "Flight.h"

#include "hpcm/Transforms/Passes.h"

using namespace mlir;

namespace hpcm {
namespace transforms {
namespace {

bool isHostDeviceCopy(const Event &event) {
  const StringRef op = event.kind == Event::call ? hpc::apiFunctionOf(event.op)->op : "";
  if (op == "device.memcpy_to_symbol")
    return true;
  const api::Name *kind = op == "device.memcpy" || op == "device.memcpy_async"
                              ? apiConstantOf(event.op->getOperand(3))
                              : nullptr;
  return kind &&
         llvm::is_contained({"cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost"}, kind->legacy);
}

struct Copy {
  /// The call in the loop's function that leads to it.
  Place place;
  Operation *op;
  Refusal refusal;
  /// Its data is new in each round, so nobody would expect it to go.
  bool isNeeded = false;
};

struct Loop {
  Operation *function, *anchor;
  Edits edits;
  std::vector<Copy> copies = {};
  /// The names of the other copies that it may make.
  llvm::DenseSet<hpc::SpanAttr> reached = {};
  llvm::SetVector<Operation *> callees = {};
};

Copy judge(const Trace &trace, const Statement &loop, const Event &call) {
  Copy copy{hpc::placeOf(causeIn(*loop.frame, call)->getLoc()), call.op, {}};
  const Events events = eventsOf(trace, loop);
  const auto own =
      llvm::filter_to_vector(events, [&](const Event *each) { return each->owner == &call; });
  const Scope *rounds = trace.sharedLoop(call.scope, call.scope, loop.since);
  auto varies = [&](const Known &argument) {
    return argument.number
               ? trace.ageOf(*argument.number) >= rounds->since
               : argument.address.root && trace.ageOf(argument.address) >= rounds->since;
  };
  if (own.size() != 2 ||
      llvm::any_of(own, [&](const Event *each) { return varies({{}, each->section.address}); }) ||
      llvm::any_of(call.arguments,
                   [&](const Known &each) { return each.number && varies(each); })) {
    const auto unknown =
        llvm::find_if(events, [](const Event *each) { return each->traits & isUnknown; });
    copy.isNeeded = unknown == events.end();
    copy.refusal = copy.isNeeded ? "its addresses or its length may change"
                                 : describeTraits(**unknown, isUnknown);
    return copy;
  }
  for (const Event *event : events) {
    if (event->owner == &call)
      continue;
    if (event->traits & (isUnknown | joinsThreads))
      copy.refusal = describeTraits(*event, isUnknown | joinsThreads);
    if (isa<hpc::LabelOp, hpc::CaseOp>(event->op) && leaves(*event, loop))
      copy.refusal = describeTraits(*event, jumps);
    // Another rank may write to memory that a library has been given.
    if ((event->traits & communicates) && llvm::any_of(own, [&](const Event *each) {
          return trace.program.pointsTo.mayBeForeign(each->section.address.root->objects);
        }))
      copy.refusal = "code that is out of sight may change its data";
    if (event->kind == Event::call && hpc::apiFunctionOf(event->op)->op == "device.set_device")
      copy.refusal = lineOf(event->op) + " changes the device";
    for (const Event *access : own) {
      // Readers of the destination find there what the copy would have put.
      const Overlap overlap = trace.conflict(
          Event{Event::read, access->op, access->frame, access->scope, 0, access->section}, *event,
          loop.since);
      if (overlap == Overlap::none)
        continue;
      copy.refusal = describeConflict(*access, *event, overlap);
      copy.isNeeded = overlap != Overlap::aliased;
      if (copy.isNeeded)
        return copy;
    }
  }
  if (!copy.refusal && !hpc::markOf(call.op, 0))
    copy.refusal = "a macro makes its name";
  return copy;
}

void addNamesReached(Program &program, Operation *op, llvm::DenseSet<hpc::SpanAttr> &names) {
  llvm::SetVector<Operation *> reached;
  program.addReachable(op, reached);
  reached.insert(op);
  for (Operation *each : reached)
    each->walk([&](Operation *call) {
      if (hpc::apiFunctionOf(call))
        names.insert(hpc::markOf(call, 0));
    });
}

void findLoops(Program &program, Operation *function, std::vector<Loop> &loops) {
  const Trace trace(program, function);
  for (const Statement &statement : trace.statements) {
    if (statement.frame->caller || !hpc::spanOf(statement.anchor) || statement.ops().empty())
      continue;
    Operation *last = &*std::prev(statement.ops().end());
    if (isa<hpc::ScopeOp>(last) && !last->getRegion(0).front().empty() &&
        last->getRegion(0).getOps<hpc::StatementOp>().empty())
      last = &last->getRegion(0).front().back();
    if (!isa<hpc::LoopOp>(last) || runsOnce(cast<hpc::LoopOp>(last)) ||
        !(program.footprintOf(last).traits & copiesForDevice))
      continue;
    const Events events = eventsOf(trace, statement);
    const bool isLeft =
        llvm::any_of(events, [&](const Event *each) { return leaves(*each, statement); });
    const std::string comment = "/* hoist-copy: a _hoisted copy is made only once, as its data "
                                "stays the same in this loop. */\n";
    Loop loop{
        function,
        statement.anchor,
        {before(statement, comment + (isLeft ? "{ HPCM_HOIST_IN_BLOCK;" : "HPCM_Hoist_begin();")),
         after(statement, isLeft ? "}" : "HPCM_Hoist_end();")}};
    for (const Event *event : events)
      if (isHostDeviceCopy(*event) && trace.sharedLoop(event->scope, event->scope, statement.since))
        loop.copies.push_back(judge(trace, statement, *event));
      else if (event->kind == Event::call && (event->traits & copiesForDevice))
        loop.reached.insert(hpc::markOf(event->op, 0));
      else if (event->footprint && (event->traits & copiesForDevice))
        addNamesReached(program, event->op, loop.reached);
    program.addReachable(last, loop.callees);
    loops.push_back(std::move(loop));
  }
}

void hoistCopies(ModuleOp module, Program &program) {
  std::vector<Loop> loops;
  for (const auto &group : functionsWith(program, copiesForDevice))
    for (Operation *function : group)
      findLoops(program, function, loops);
  auto isFree = [](const Copy &copy) { return !copy.refusal; };
  auto nameOf = [](const Copy &copy) { return hpc::markOf(copy.op, 0); };
  llvm::DenseSet<hpc::SpanAttr> unstaged;
  for (hpc::AdviceOp advice : module.getOps<hpc::AdviceOp>())
    if (advice.getKind() == hpc::AdviceKind::suffix)
      unstaged.insert(hpc::spanOf(advice));

  // A renamed copy is skipped in every loop that hoists anything, so it must be free in them all.
  for (bool changed = true; std::exchange(changed, false);) {
    std::set<Place> chosen;
    for (const Loop &loop : loops)
      if (llvm::any_of(loop.copies, isFree))
        chosen.insert(hpc::placeOf(loop.anchor->getLoc()));
    llvm::DenseMap<hpc::SpanAttr, Operation *> needed;
    for (const Loop &loop : loops) {
      if (!chosen.contains(hpc::placeOf(loop.anchor->getLoc())))
        continue;
      // Within an inner loop that hoists, only that loop counts.
      auto isShielded = [&](const Copy &copy) {
        return llvm::any_of(loops, [&](const Loop &inner) {
          return &inner != &loop && inner.function == loop.function &&
                 inner.anchor != loop.anchor &&
                 encloses(hpc::spanOf(loop.anchor), hpc::spanOf(inner.anchor)) &&
                 encloses(hpc::spanOf(inner.anchor), nameOf(copy)) &&
                 chosen.contains(hpc::placeOf(inner.anchor->getLoc())) &&
                 !nameOf(copy).getInMacroBody() && definitionAround(copy.op) == loop.function;
        });
      };
      for (hpc::SpanAttr name : loop.reached)
        needed[name] = loop.anchor;
      for (const Copy &copy : loop.copies)
        if (copy.refusal && !isShielded(copy))
          needed[nameOf(copy)] = loop.anchor;
    }
    for (Loop &loop : loops) {
      for (Copy &copy : llvm::make_filter_range(loop.copies, isFree)) {
        if (Operation *other = needed.lookup(nameOf(copy)))
          copy.refusal = "the same text also makes a copy that the loop at " + lineOf(other) +
                         " needs; give this one a call of its own";
        else if (unstaged.contains(nameOf(copy)))
          copy.refusal = "it is unstaged";
        changed |= copy.refusal.has_value();
      }
    }
  }

  // An outer loop comes first, and takes the copies of those within it.
  std::set<Place> hoisted, written;
  for (const Loop &loop : loops) {
    for (const Copy &copy : llvm::make_filter_range(loop.copies, isFree)) {
      give(module, {suffix(copy.op, "_hoisted")});
      if (hoisted.insert(copy.place).second)
        give(module, {report(true, "hoist-copy", copy.place,
                             "this copy is made once for the loop at " + lineOf(loop.anchor) +
                                 ", in which its data does not change")});
    }
    if (llvm::none_of(loop.copies, isFree))
      continue;
    if (written.insert(hpc::placeOf(loop.anchor->getLoc())).second)
      give(module, loop.edits);
    rely(module, loop.function, loop.callees.getArrayRef());
  }
  for (const Loop &loop : llvm::reverse(loops))
    for (const Copy &copy : loop.copies)
      if (copy.refusal && !copy.isNeeded && hoisted.insert(copy.place).second)
        give(module, {report(false, "hoist-copy", copy.place,
                             "the copy stays in the loop at " + lineOf(loop.anchor) + ": " +
                                 *copy.refusal)});
}

struct HoistCopy : Optimization<HoistCopy> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HoistCopy)

  StringRef getArgument() const override { return "hpc-hoist-copy"; }
  StringRef getDescription() const override {
    return "Make a loop's unchanging copies between host and device once";
  }

  static void optimize(ModuleOp module, Program &program) { hoistCopies(module, program); }
};

} // namespace
} // namespace transforms

std::unique_ptr<Pass> createHoistCopyPass() { return std::make_unique<transforms::HoistCopy>(); }

} // namespace hpcm
