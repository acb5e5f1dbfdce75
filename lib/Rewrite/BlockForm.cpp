// The control flow that a block goes through as a whole. A set of lanes holds the threads that are
// at a place; one that jumps is parked under the jump's code until the block reaches its target.
#include "BlockForm.h"

#include "ThreadLoops.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace hpcm::rewrite {
namespace {

using Kind = Statement::Kind;

constexpr StringLiteral allLanes = "hpcm_lanes";

class Printer {
public:
  Printer(BlockPlan &plan, const PrivateAtomics *atomics, StringRef unit)
      : plan(plan), atomics(atomics), unit(unit), text(plan, atomics, unit),
        loops(plan, text, form.text) {}

  BlockForm print() {
    if (isKernel())
      printKernel();
    else
      printTwin();
    form.hasVectorLoop = loops.hasVectorLoop;
    return form;
  }

private:
  bool isKernel() const { return atomics != nullptr; }

  /// The parameters that need a declaration of their own, with their names.
  SmallVector<std::pair<const Statement *, StringRef>> ownParameters() const {
    SmallVector<std::pair<const Statement *, StringRef>> parameters;
    for (const Statement *statement : plan.tree.root().body) {
      if (statement->anchor)
        break;
      const StringRef name = hpc::sourceNameOf(statement->variable.getDefiningOp());
      if (!name.empty() && (plan.values->roleOf(statement->variable) != Role::Uniform ||
                            !plan.effects.useOf(statement->variable).writers.empty()))
        parameters.emplace_back(statement, name);
    }
    return parameters;
  }

  void printKernel() {
    for (auto [statement, name] : ownParameters())
      out +=
          formatv(" typedef decltype({0}) hpcm_given_type_{0}; auto &hpcm_given_{0} = {0};", name);
    for (auto [index, call] : llvm::enumerate(atomics->single))
      out += formatv(" ::hpcm::cpu::Sum<decltype(+*({1}))> hpcm_sum{0}(hpcm_blocks, {1});", index,
                     text.of(call->getOperand(0)));
    out += " while (hpcm_blocks.next()) { ::hpcm::cpu::Lanes &hpcm_lanes = hpcm_blocks.lanes;";
    printBody();
    const std::string sums =
        atomics->targets.empty()
            ? "::hpcm::cpu::Sums::none"
            : formatv("::hpcm::cpu::chooseSums({{{0}}, {{{1}})", llvm::join(atomics->targets, ", "),
                      llvm::join(atomics->others, ", "))
                  .str();
    // A twin may have vector loops of its own.
    out = formatv(
        "{0}::hpcm::cpu::runBlocks<{1}, {4}>({2}, [=](::hpcm::cpu::Blocks &hpcm_blocks, const "
        "bool hpcm_fast) mutable __attribute__((always_inline)) -> void {{{3}} });",
        text.lineMarker(plan.function), loops.hasVectorLoop || !form.callees.empty(), sums, out,
        plan.joinsBlocks);
  }

  void printTwin() {
    const auto spelling = [&](unsigned mark) {
      const hpc::SpanAttr span = hpc::markOf(plan.function, mark);
      return span ? unit.slice(span.getBegin(), span.getEnd()) : "";
    };
    std::string members, values;
    out = formatv("{0}{1} static inline auto hpcm_block_{2} {{", text.lineMarker(plan.function),
                  spelling(3), spelling(2));
    for (auto [statement, name] : ownParameters()) {
      out += formatv(" typedef decltype({0}) hpcm_given_type_{0};", name);
      members += formatv(" hpcm_given_type_{0} hpcm_{0};", name);
      values += (name + ", ").str();
    }
    out +=
        formatv(" struct hpcm_Given {{{0} }; return ::hpcm::cpu::callOf(hpcm_Given{{{1}}, "
                "[](::hpcm::cpu::Blocks &hpcm_blocks, const bool hpcm_fast, ::hpcm::cpu::Lanes "
                "&hpcm_lanes, ::hpcm::cpu::PerThread<hpcm_Given> &hpcm_given, auto &hpcm_result) "
                "__attribute__((always_inline)) -> void {{",
                members, values);
    printBody();
    out += " }); }";
  }

  void printBody() {
    if (loops.hidesIndices)
      out += " const ::uint3 blockIdx = hpcm_blocks.index;"
             " const ::dim3 blockDim = hpcm_blocks.size, gridDim = hpcm_blocks.grid;";
    std::vector<Statement *> statements;
    for (auto [statement, name] : ownParameters())
      statements.push_back(const_cast<Statement *>(statement));
    llvm::copy_if(plan.tree.root().body, std::back_inserter(statements),
                  [](const Statement *statement) { return bool(statement->anchor); });
    printList(statements, allLanes);
  }

  void printList(ArrayRef<Statement *> statements, StringRef lanes) {
    const size_t visible = loops.visibleCount();
    const unsigned outerBraces = std::exchange(braces, 1);
    out += " {";
    for (const Statement *statement : statements)
      printStatement(*statement, lanes);
    loops.flush(lanes, /*endsScope=*/true);
    out.append(std::exchange(braces, outerBraces), '}');
    loops.forgetAfter(visible);
  }

  /// What a block does as a whole may be unsafe once all its threads have left.
  void skipRestIfEmpty(StringRef lanes) {
    out += formatv(" if (!{0}.empty()) {{", lanes);
    ++braces;
  }

  void flush(StringRef lanes) {
    if (loops.flush(lanes))
      skipRestIfEmpty(lanes);
  }

  void printStatement(const Statement &statement, StringRef lanes) {
    if (plan.isHoisted(statement))
      return printHoisted(statement, lanes);
    if (plan.onlyWaits(statement))
      return flush(lanes);
    if (statement.is(Kind::blockwide)) {
      out += text.of(statement);
      return;
    }
    if (Value updated = plan.values->updatedBy(statement)) {
      flush(lanes);
      return printUpdate(statement, updated);
    }
    const Role role = statement.variable ? plan.values->roleOf(statement.variable) : Role::Varying;
    if (role == Role::Uniform) {
      // It can come before the loop that is being gathered, unless it depends on that.
      Value initial = initialValueOf(statement.variable);
      if (initial && (loops.pendingMayLeave() || !plan.values->isDerived(initial, statement)))
        flush(lanes);
      out += text.declaration(statement);
      return;
    }
    if (role == Role::Induction)
      out += formatv(" long long hpcm_step_{0} = 0;",
                     hpc::sourceNameOf(statement.variable.getDefiningOp()));
    if (plan.isPhase(statement) && loops.pendingPhaseWrites())
      flush(lanes);
    printExchanges(statement, lanes);
    loops.add(statement);
  }

  void printUpdate(const Statement &statement, Value variable) {
    if (plan.values->roleOf(variable) == Role::Uniform) {
      out += text.of(statement);
      return;
    }
    auto update = cast<hpc::AssignOp>(statement.last());
    out +=
        formatv(" hpcm_step_{0} {1}= {2};", hpc::sourceNameOf(variable.getDefiningOp()),
                update.getSpelling().front(), update.getValue() ? text.of(update.getValue()) : "1");
  }

  void printExchanges(const Statement &statement, StringRef lanes) {
    for (Operation *call : plan.exchangesIn(statement)) {
      loops.addContribution(statement, call);
      flush(lanes);
      out += formatv(" {0}.run(hpcm_blocks, hpcm_fast, {1});", text.exchangeName(call), lanes);
      if (auto function = dyn_cast<hpc::CallOp>(call);
          function && libraryExchangeName(plan.effects.bodyOf(function)).empty())
        form.callees.push_back(plan.effects.bodyOf(function));
    }
  }

  void printHoisted(const Statement &statement, StringRef lanes) {
    flush(lanes);
    if (statement.is(Kind::scope))
      printList(statement.body, lanes);
    else if (statement.is(Kind::branch))
      printBranch(statement, lanes);
    else
      printLoop(statement, lanes);
    if (mayLeave(statement)) {
      out += formatv(" hpcm_blocks.dropParked({0});", lanes);
      skipRestIfEmpty(lanes);
    }
  }

  void printBranch(const Statement &branch, StringRef lanes) {
    if (plan.values->isUniform(branch.condition())) {
      out += formatv(" if ({0})", text.conditionOf(branch));
      printList(branch.body, lanes);
      out += " else";
      printList(branch.rest, lanes);
      return;
    }
    printExchanges(branch, lanes);
    if (isKernel() && lanes == allLanes && branch.rest.empty() && branch.body.size() == 1 &&
        branch.body[0]->ops.size() == 1 && isa<hpc::ReturnOp>(branch.body[0]->last())) {
      out += loops.keep(branch, lanes, /*negated=*/true);
      return;
    }
    const std::string taken = "hpcm_then" + std::to_string(branch.number);
    const std::string others = "hpcm_else" + std::to_string(branch.number);
    out += formatv(" ::hpcm::cpu::Lanes {0}({1});{2}", taken, lanes, loops.keep(branch, taken));
    if (!branch.rest.empty())
      out += formatv(" ::hpcm::cpu::Lanes {0}({1}, {2});", others, lanes, taken);
    out += formatv(" if (!{0}.empty())", taken);
    printList(branch.body, taken);
    if (!branch.rest.empty()) {
      out += formatv(" if (!{0}.empty())", others);
      printList(branch.rest, others);
    }
  }

  void printLoopTest(const Statement &loop, StringRef lanes) {
    if (!loop.condition())
      return;
    if (plan.values->isUniform(loop.condition())) {
      out += formatv(" if (!({0})) break;", text.conditionOf(loop));
      return;
    }
    printExchanges(loop, lanes);
    out += formatv("{0} if ({1}.empty()) break;", loops.keep(loop, lanes), lanes);
  }

  void printLoop(const Statement &loop, StringRef outer) {
    bool continues = false, breaks = false;
    loop.last()->walk([&](Operation *jump) {
      if (targetOfJump(jump) == loop.last())
        (isa<hpc::ContinueOp>(jump) ? continues : breaks) = true;
    });
    const bool jumps = continues || breaks || mayLeave(loop);
    std::string lanes = outer.str();
    if (jumps || (loop.condition() && !plan.values->isUniform(loop.condition()))) {
      lanes = "hpcm_loop" + std::to_string(loop.number);
      out += formatv(" ::hpcm::cpu::Lanes {0}({1});", lanes, outer);
    }
    const bool bodyFirst = cast<hpc::LoopOp>(loop.last()).getBodyFirst();
    out += " for (;;) {";
    if (!bodyFirst)
      printLoopTest(loop, lanes);
    const std::string round = continues ? "hpcm_round" + std::to_string(loop.number) : lanes;
    if (continues)
      out += formatv(" ::hpcm::cpu::Lanes {0}({1});", round, lanes);
    printList(loop.body, round);
    if (continues)
      out += formatv(" hpcm_blocks.resume({0}, {1}); hpcm_blocks.dropParked({0});", lanes,
                     continueCode(loop));
    if (jumps)
      out += formatv(" if ({0}.empty()) break;", lanes);
    printList(loop.rest, lanes);
    if (bodyFirst)
      printLoopTest(loop, lanes);
    out += " }";
    if (breaks)
      out += formatv(" hpcm_blocks.resume({0}, {1});", outer, breakCode(loop));
  }

  BlockPlan &plan;
  const PrivateAtomics *atomics;
  StringRef unit;
  BlockForm form;
  std::string &out = form.text;
  StatementText text;
  ThreadLoops loops;
  /// Those that are open in the list being printed.
  unsigned braces = 0;
};

} // namespace

BlockForm printBlockForm(BlockPlan &plan, const PrivateAtomics *atomics, StringRef unit) {
  return Printer(plan, atomics, unit).print();
}

} // namespace hpcm::rewrite
