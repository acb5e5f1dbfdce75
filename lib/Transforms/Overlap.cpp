// `fuse-reductions` and `overlap` are one rewrite: blocking calls start, and are waited for
// together. Each call keeps its own place among the messages, so it matches a rank that is not
// optimized, and it is the runtime that merges the reductions.
#include "Windows.h"

#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Transforms/Passes.h"

using namespace mlir;

namespace hpcm {
namespace transforms {
namespace {

Place spellingOf(Operation *function) { return hpc::placeOf(function->getLoc()); }

/// The windows of one function.
struct Plan {
  OwnWindows own;
  /// These must be the same for all functions of one spelling.
  Edits edits;
  Edits shared, reports;
};

class Planner {
public:
  Planner(ModuleOp module, Program &program) : module(module), rules(program) {
    for (auto &group : functionsWith(program, communicates))
      groups.emplace(spellingOf(group.front()), std::move(group));
    rules.unstaged = findUnstaged(module, program);
  }

  void run() {
    for (const auto &[place, group] : groups)
      settle(group.front());
  }

private:
  /// Callees come first, since a caller must know what they need.
  const OwnWindows &settle(Operation *function) {
    static const OwnWindows none, unsettled = [] {
      OwnWindows windows;
      windows.needsItsWaits = true;
      return windows;
    }();
    auto group = groups.find(spellingOf(function));
    if (group == groups.end())
      return none;
    if (!started.insert(group->first).second) {
      auto known = settled.find(function);
      return known == settled.end() ? unsettled : known->second;
    }
    llvm::SetVector<Operation *> callees;
    for (Operation *each : group->second)
      rules.program.addReachable(each, callees);
    for (Operation *callee : llvm::reverse(callees))
      settle(callee);

    std::vector<Plan> plans;
    for (Operation *each : group->second)
      plans.push_back(plan(each));
    const bool agree =
        llvm::all_of(plans, [&](const Plan &each) { return each.edits == plans.front().edits; });
    for (auto [each, found] : llvm::zip(group->second, plans)) {
      for (Advice &advice : found.reports) {
        if (!agree && advice.kind == hpc::AdviceKind::applied) {
          advice.kind = hpc::AdviceKind::refused;
          advice.text = "this text is compiled several times, as a template or under other flags, "
                        "and what is safe differs between them";
        }
      }
      give(module, found.reports);
      settled[each] = agree ? std::move(found.own) : OwnWindows();
      if (agree)
        give(module, found.shared);
      if (agree && !found.edits.empty())
        rules.served.insert(each);
    }
    if (agree)
      give(module, plans.front().edits);
    return settled[function];
  }

  Plan plan(Operation *function) {
    const Trace trace(rules.program, function);
    llvm::MapVector<Block *, std::vector<const Statement *>> blocks;
    for (const Statement &statement : trace.statements)
      if (!statement.frame->caller)
        blocks[statement.anchor->getBlock()].push_back(&statement);
    Plan found;
    std::vector<Extent> deferred;
    auto windowsOf = [this](Operation *callee) -> const OwnWindows & { return settle(callee); };
    auto vetoing = [this](const Member &member) { return veto(member); };
    // An outer block comes before those within it.
    llvm::DenseSet<const Statement *> waits;
    for (auto &[block, statements] : blocks) {
      if (llvm::any_of(deferred, [&](const Extent &outer) {
            return statements.front()->since > outer.since && statements.back()->end <= outer.end;
          }))
        continue;
      // Nothing may move across the wait of an outer window.
      const auto wait =
          llvm::find_if(statements, [&](const Statement *each) { return waits.contains(each); });
      for (const std::vector<const Statement *> &part :
           {std::vector(statements.begin(), wait), std::vector(wait, statements.end())}) {
        WindowFinder finder(rules, trace, part, windowsOf, vetoing);
        while (std::optional<Window> window = finder.next()) {
          accept(*window, part, trace, found);
          waits.insert(window->innerWait);
          for (const Member &member : window->members)
            deferred.push_back(*part[member.index]);
        }
        llvm::append_range(found.reports, finder.nearMisses);
      }
    }
    return found;
  }

  /// The functions that a member runs whole while its calls are deferred.
  static llvm::SetVector<Operation *> wholeCallsOf(const Member &member) {
    llvm::SetVector<Operation *> functions;
    for (const Event *event : member.first)
      for (const Frame *frame = event->frame;
           event->kind == Event::call && (event->traits & communicates) && frame->caller;
           frame = frame->caller)
        if (!llvm::is_contained(member.halves.frames, frame))
          functions.insert(frame->function);
    return functions;
  }

  Refusal veto(const Member &member) {
    // A pause would take a first half around it for its own.
    for (Operation *function : wholeCallsOf(member))
      if (settle(function).needsItsWaits ||
          (member.halves.call && pauses.contains(spellingOf(function))))
        return "'" + plainNameOf(function) + "' is rewritten in a way that needs its own waits";
    for (auto [frame, edits] : llvm::zip(member.halves.frames, member.halves.edits)) {
      const Place place = spellingOf(frame->function);
      auto known = pauses.find(place);
      const bool differs = llvm::any_of(groups.at(place), [&](Operation *each) {
        return !takesSameEdits(each, frame->function) || settle(each).needsItsWaits;
      });
      if (differs || withinHalves.contains(place) ||
          (known != pauses.end() && known->second != edits))
        return "'" + plainNameOf(frame->function) +
               "' has other uses, for which it would have to pause in another way";
    }
    return std::nullopt;
  }

  /// Whether what makes `function` pause would also compile in `other`, which has the same text.
  static bool takesSameEdits(Operation *other, Operation *function) {
    auto factsOf = [](Operation *each) {
      SmallVector<std::pair<bool, bool>> facts = {
          {each->hasAttr(hpc::takesZeroAttribute),
           cast<hpc::FuncOp>(each).getResultTypes().empty()}};
      for (hpc::VarOp variable : each->getRegion(0).getOps<hpc::VarOp>())
        facts.emplace_back(variable->hasAttr(hpc::takesZeroAttribute),
                           variable->hasAttr(hpc::fixedAttribute));
      return facts;
    };
    return factsOf(other) == factsOf(function);
  }

  void accept(const Window &window, ArrayRef<const Statement *> block, const Trace &trace,
              Plan &plan) {
    WindowText text = writeWindow(window, block);
    llvm::append_range(plan.edits, text.edits);
    llvm::append_range(plan.shared, text.shared);
    const size_t first = window.members.front().start,
                 last = std::max(window.end, window.members.back().index + 1);
    for (size_t index = first; index < window.end; ++index)
      plan.own.inside.insert(block[index]->anchor);
    if (window.end > first)
      plan.own.ends.insert(block[window.end - 1]->anchor);
    for (const Member &member : window.members) {
      plan.own.needsItsWaits |= member.halves.call != nullptr;
      plan.own.movesStatements |= member.form == Member::moves;
      for (auto [frame, edits] : llvm::zip(member.halves.frames, member.halves.edits))
        pauses.emplace(spellingOf(frame->function), edits);
      if (member.halves.call)
        for (Operation *function : wholeCallsOf(member))
          withinHalves.insert(spellingOf(function));
    }
    llvm::SetVector<Operation *> callees;
    for (const Statement *statement : block.slice(first, last - first))
      for (Operation &op : statement->ops())
        rules.program.addReachable(&op, callees);
    rely(module, trace.frames.front().function, callees.getArrayRef());

    auto placeOf = [&](const Event *call) {
      return hpc::placeOf(causeIn(trace.frames.front(), *call)->getLoc());
    };
    const Events &calls = window.flight.calls;
    auto reduces = [](const Event *call) { return isReduction(*call); };
    const bool isFused = fuses(window, trace, block.front()->since);
    if (isFused) {
      const size_t count = llvm::count_if(calls, reduces);
      plan.reports.push_back(report(true, "fuse-reductions",
                                    placeOf(*llvm::find_if(calls, reduces)),
                                    count > 1 ? "this reduction shares one message with the next " +
                                                    (count > 2 ? std::to_string(count - 1) : "one")
                                              : "the reductions of this loop share one message"));
    }
    if (isFused && !window.flight.hidesWork && llvm::all_of(calls, reduces) &&
        window.blocking.empty())
      return;
    std::string message =
        window.members.front().start < window.members.front().index
            ? "this message starts before " + lineOf(block[first]->anchor) + ", and flies"
            : "this message flies";
    const Statement *next = window.innerWait            ? window.innerWait
                            : window.end < block.size() ? block[window.end]
                                                        : nullptr;
    if (!window.flight.overlapping.empty())
      message += " together with those after it";
    if (window.flight.hidesWork)
      message += window.flight.overlapping.empty() ? " while the program computes"
                                                   : ", while the program computes";
    plan.reports.push_back(
        report(true, "overlap", placeOf(calls.front()),
               message + (next ? "; it is waited for before " + lineOf(next->anchor)
                               : "; it is waited for at the end of the block")));
  }

  ModuleOp module;
  Rules rules;
  std::map<Place, SmallVector<Operation *, 1>> groups;
  std::set<Place> started, withinHalves;
  std::map<Operation *, OwnWindows> settled;
  std::map<Place, Edits> pauses;
};

struct OverlapPass : Optimization<OverlapPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OverlapPass)

  StringRef getArgument() const override { return "hpc-overlap"; }
  StringRef getDescription() const override {
    return "Start blocking calls early, wait for them late, and fuse reductions";
  }

  static void optimize(ModuleOp module, Program &program) { Planner(module, program).run(); }
};

} // namespace
} // namespace transforms

std::unique_ptr<Pass> createOverlapPass() { return std::make_unique<transforms::OverlapPass>(); }

} // namespace hpcm
