// The statements that a window adds. With the optimizations off at run time, they do nothing.
#include "Windows.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

bool isReducing(const Event *call) { return isReduction(*call); }

class WindowWriter {
public:
  WindowWriter(const Window &window, ArrayRef<const Statement *> block)
      : window(window), block(block) {}

  WindowText write(StringRef comment) {
    const std::vector<Member> &members = window.members;
    for (auto [number, member] : llvm::enumerate(members)) {
      if (number == 0)
        addBefore(member, comment);
      if (number == 0 || !sharesBracket(members[number - 1], member))
        addBefore(member, "HPCM_Defer_begin();");
      writeStart(member);
      if (number + 1 == members.size() || !sharesBracket(member, members[number + 1]))
        isCopied(member) ? addBefore(member, "HPCM_Defer_end();")
                         : text.edits.push_back(after(*block[member.index], "HPCM_Defer_end();"));
      for (const Event *call : member.calls)
        text.shared.push_back(suffix(call->op, "_deferred"));
      for (const Edits &edits : member.halves.edits)
        llvm::append_range(text.shared, edits);
    }
    llvm::append_range(text.shared, window.flight.edits);
    if (window.innerWait)
      text.edits.push_back(before(*window.innerWait, "HPCM_Complete();"));
    addAtEnd("HPCM_Complete();");
    for (const Member &member : members) {
      hpc::SpanAttr target, call = plainSpanOf(member.halves.call);
      if (member.form != Member::finishesLate)
        continue;
      const std::string assignment =
          *assignmentOf(*block[member.index], member.halves.call, target);
      addAtEnd("if (HPCM_Overlapping()) " + (assignment.empty() ? "(void)" : assignment) +
                   "HPCM_FINISH($2);",
               {call, target ? target : call});
    }
    return std::move(text);
  }

private:
  static bool isCopied(const Member &member) {
    return member.form == Member::moves || member.form == Member::startsEarly;
  }

  /// Reductions are held within one bracket, and calls that block must be outside it.
  bool sharesBracket(const Member &first, const Member &second) const {
    const size_t from = first.start + !isCopied(first);
    return llvm::none_of(window.blocking,
                         [&](size_t index) { return index >= from && index < second.start; }) &&
           (llvm::any_of(second.calls, isReducing) ||
            llvm::none_of(block.slice(from, second.start - from), [&](const Statement *each) {
              return each->anchor->hasAttr(hpc::afterDirectiveAttribute);
            }));
  }

  bool endsBeforeStatement() const { return window.members.back().start == window.end; }

  void addBefore(const Member &member, const Twine &statement,
                 ArrayRef<hpc::SpanAttr> quoted = {}) {
    text.edits.push_back(before(*block[member.start], statement, quoted));
  }

  void addAtEnd(const Twine &statement, ArrayRef<hpc::SpanAttr> quoted = {}) {
    text.edits.push_back(endsBeforeStatement() ? before(*block[window.end], statement, quoted)
                                               : after(*block[window.end - 1], statement, quoted));
  }

  void writeStart(const Member &member) {
    const hpc::SpanAttr whole = hpc::spanOf(block[member.index]->anchor),
                        call = plainSpanOf(member.halves.call);
    if (member.form == Member::finishesLate) {
      text.edits.push_back(wrap(call, "HPCM_START($0)"));
    } else if (member.form == Member::startsEarly) {
      addBefore(member, "if (HPCM_Overlapping()) (void)HPCM_START($2);", call);
      text.edits.push_back(wrap(call, "HPCM_FINISH($0)"));
    } else if (member.form == Member::moves) {
      addBefore(member, "if (HPCM_Overlapping()) { $2 }", whole);
      text.edits.push_back(wrap(whole, "if (!HPCM_Overlapping()) { $0 }"));
    }
  }

  const Window &window;
  ArrayRef<const Statement *> block;
  WindowText text;
};

} // namespace

std::optional<std::string> assignmentOf(const Statement &statement, Operation *call,
                                        hpc::SpanAttr &target) {
  Operation *last = &*std::prev(statement.ops().end());
  llvm::DenseSet<Operation *> ops = {last};
  for (Value operand : last->getOperands())
    addOpsOf(operand, ops);
  if (llvm::any_of(statement.ops(), [&](Operation &op) { return !ops.contains(&op); }))
    return std::nullopt;
  auto isCall = [&](Value value) {
    auto conversion = value ? value.getDefiningOp<hpc::CastOp>() : nullptr;
    return value && (conversion && !conversion.getWritten() ? conversion.getOperand() : value)
                            .getDefiningOp() == call;
  };
  if (last == call || (isa<hpc::CastOp>(last) && last->getOperand(0).getDefiningOp() == call))
    return "";
  if (auto variable = dyn_cast<hpc::VarOp>(last)) {
    const bool isPlain = isCall(variable.getInitial()) &&
                         variable.getStorage() == hpc::Storage::automatic &&
                         !variable->hasAttr(hpc::fixedAttribute);
    return isPlain ? std::optional(variable.getSourceName().str() + " = ") : std::nullopt;
  }
  auto assign = dyn_cast<hpc::AssignOp>(last);
  if (!assign || assign.getSpelling() != "=" || !isCall(assign.getValue()) ||
      assign.getIsVolatile())
    return std::nullopt;
  llvm::DenseSet<Operation *> place;
  addOpsOf(assign.getObject(), place);
  if (llvm::any_of(place, [](Operation *op) {
        return isa<hpc::AssignOp, hpc::OpaqueOp>(op) ||
               (isa<hpc::CallOp>(op) && !cast<hpc::CallOp>(op).getCallee().starts_with("_ZNSt"));
      }))
    return std::nullopt;
  const hpc::SpanAttr whole = plainSpanOf(assign), value = plainSpanOf(call);
  if (!encloses(hpc::spanOf(statement.anchor), whole) || !encloses(whole, value) ||
      whole.getEnd() != value.getEnd())
    return std::nullopt;
  target = hpc::SpanAttr::get(whole.getContext(), whole.getFile(), whole.getBegin(),
                              value.getBegin(), false);
  return "$3";
}

bool fuses(const Window &window, const Trace &trace, Time since) {
  const auto reductions = llvm::filter_to_vector(window.flight.calls, isReducing);
  return llvm::any_of(reductions, [&](const Event *second) {
    return llvm::any_of(reductions, [&](const Event *first) {
      return first->arguments.back().number == second->arguments.back().number &&
             window.flight.isGain(*first, *second) &&
             (trace.sharedLoop(first->scope, second->scope, since) ||
              (first->index < second->index &&
               !trace.excludeEachOther(first->scope, second->scope, since)));
    });
  });
}

WindowText writeWindow(const Window &window, ArrayRef<const Statement *> block) {
  const bool onlyReduces = llvm::all_of(window.flight.calls, isReducing) &&
                           !window.flight.overlapping.empty() && window.blocking.empty();
  return WindowWriter(window, block)
      .write(onlyReduces ? "/* fuse-reductions: these share one message. Their results are there "
                           "after HPCM_Complete. */"
                         : "/* overlap: these messages fly until HPCM_Complete. Leave their "
                           "buffers alone until then. */");
}

} // namespace hpcm::transforms
