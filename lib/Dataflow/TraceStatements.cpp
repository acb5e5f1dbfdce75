#include "Tracer.h"

#include "Allocators.h"
#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

constexpr int opsForStatement = 12000;
/// A loop with fewer rounds hides no message.
constexpr int64_t fewestLongRounds = 32;

Value withoutCasts(Value value) {
  while (auto conversion = value ? value.getDefiningOp<hpc::CastOp>() : nullptr) {
    const Type from = conversion.getOperand().getType(), to = conversion.getType();
    if (!from.isInteger() || !to.isInteger() ||
        (to.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth() && !to.isInteger(1)))
      break;
    value = conversion.getOperand();
  }
  return value;
}

Value yieldedBy(Region &region) {
  auto last = region.empty() || region.front().empty()
                  ? nullptr
                  : dyn_cast<hpc::YieldOp>(region.front().back());
  return last ? last.getValue() : Value();
}

bool isEndOfLife(Operation *op) {
  auto opaque = dyn_cast<hpc::OpaqueOp>(op);
  return opaque && opaque.getConstruct() == "end of life";
}

/// `for (; i < limit; i += step)` and its kin, in which nothing else changes `i`.
struct Counter {
  hpc::VarOp variable;
  hpc::BinaryOp test;
  bool rises;
};

std::optional<Counter> counterOf(hpc::LoopOp loop) {
  const Value holds = withoutCasts(yieldedBy(loop.getCondition()));
  auto test = holds ? holds.getDefiningOp<hpc::BinaryOp>() : nullptr;
  auto load = test ? withoutCasts(test.getLeft()).getDefiningOp<hpc::LoadOp>() : nullptr;
  auto variable = load ? load.getObject().getDefiningOp<hpc::VarOp>() : nullptr;
  if (!variable || loop.getBodyFirst() || !isPrivate(variable) || !load.getType().isInteger() ||
      load.getType().getIntOrFloatBitWidth() < 32 || !test.getRight().getType().isInteger())
    return std::nullopt;
  auto changes = llvm::filter_to_vector(variable->getUsers(), [&](Operation *user) {
    return isa<hpc::AssignOp>(user) && loop->isAncestor(user);
  });
  if (changes.size() != 1 || changes.front()->getParentRegion() != &loop.getStep())
    return std::nullopt;
  auto step = cast<hpc::AssignOp>(changes.front());
  if (step.getValue()) {
    auto stride = withoutCasts(step.getValue()).getDefiningOp<hpc::ConstantOp>();
    auto amount = stride ? dyn_cast<IntegerAttr>(stride.getValue()) : nullptr;
    if (!amount || !amount.getValue().isStrictlyPositive())
      return std::nullopt;
  }
  if (step.getSpelling().starts_with('+') && llvm::is_contained({"<", "<="}, test.getSpelling()))
    return Counter{variable, test, true};
  if (step.getSpelling().starts_with('-') && llvm::is_contained({">", ">="}, test.getSpelling()) &&
      load.getType().isSignedInteger())
    return Counter{variable, test, false};
  return std::nullopt;
}

} // namespace

Scope &Tracer::enter() {
  Scope &entered = trace.scopes.emplace_back();
  entered.parent = scope;
  entered.since = memory.tick();
  entered.isFatal = scope->isFatal;
  scope = &entered;
  return entered;
}

void Tracer::runBlock(Block &block) {
  Statement *open = nullptr;
  SmallVector<Operation *> destructors;
  for (Operation &op : block) {
    if (auto anchor = dyn_cast<hpc::StatementOp>(op)) {
      if (!active->caller)
        statementBudget = opsForStatement;
      if (!active->isWatched)
        continue;
      const size_t here = trace.events.size();
      open = &trace.statements.emplace_back(
          Statement{{here, here, memory.tick()}, anchor, &active->frame, scope});
      continue;
    }
    if (isEndOfLife(&op))
      destructors.push_back(&op);
    // A temporary dies with its statement, and a variable with its block.
    if (!isEndOfLife(&op) || op.getRegion(0).front().front().getNumOperands() == 0)
      runOp(&op);
    if (open)
      open->end = trace.events.size();
  }
  for (Operation *destructor : destructors)
    addBroad(destructor);
}

void Tracer::runOp(Operation *op) {
  if (active->caller) {
    --statementBudget;
    --budget;
  }
  const size_t knownJumps = jumpTargets.size();
  const Scope *outer = scope;
  if (isa<hpc::ScopeOp>(op))
    return runBlock(op->getRegion(0).front());
  if (isa<hpc::ReturnOp, hpc::BreakOp, hpc::ContinueOp, hpc::GotoOp, hpc::LabelOp, hpc::CaseOp>(op))
    return runJump(op);
  if (isa<hpc::IfOp, hpc::SelectOp>(op)) {
    if (std::optional<Known> value = runChoice(op); value && op->getNumResults())
      active->values[op->getResult(0)] = *value;
  } else if (auto loop = dyn_cast<hpc::LoopOp>(op)) {
    runLoop(loop);
  } else if (auto choice = dyn_cast<hpc::SwitchOp>(op)) {
    runSwitch(choice);
  } else if (auto opaque = dyn_cast<hpc::OpaqueOp>(op)) {
    runOpaque(opaque);
  } else {
    Known value = evaluate(op);
    if (op->getNumResults())
      active->values[op->getResult(0)] = std::move(value);
    return;
  }
  // What follows a jump that may have been taken does not always run.
  scope = outer;
  jumpTargets.erase(std::remove(jumpTargets.begin() + knownJumps, jumpTargets.end(), op),
                    jumpTargets.end());
  if (jumpTargets.size() > knownJumps)
    enter();
}

std::optional<Known> Tracer::runChoice(Operation *op) {
  const Value condition = op->getOperand(0);
  auto resultOf = [&](Region &region) -> std::optional<Known> {
    const Value value = yieldedBy(region);
    return value ? std::optional(valueOf(value)) : std::nullopt;
  };
  const Known test = valueOf(condition);
  if (std::optional<int64_t> decided = test.number ? test.number->constant() : std::nullopt) {
    Region &taken = op->getRegion(*decided ? 0 : 1);
    if (!taken.empty())
      runBlock(taken.front());
    // The condition itself decides `&&` and `||`.
    return yieldedBy(taken) ? resultOf(taken) : Known{Sum(*decided != 0)};
  }
  const Scope *outer = scope;
  const unsigned choice = ++choices;
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    scope = outer;
    Scope &branch = enter();
    branch.choice = choice;
    branch.isPlainTest = isa_and_nonnull<hpc::BinaryOp>(withoutCasts(condition).getDefiningOp());
    addFacts(condition, region.getRegionNumber() == 0, branch);
    if (program.endsProgram(region.front())) {
      branch.isFatal = true;
      noteChecked(condition);
      // Its stores are never seen, but its reads must find what they would have.
      const Footprint &footprint = program.footprintOf(op);
      for (Operation &child : region.front())
        if (const Footprint &part = program.footprintOf(&child); !part.reads.empty())
          add(Event::broad, &child).footprint = &part;
      add(Event::broad, op, mayEndProgram | (footprint.traits & needsQuiet));
      continue;
    }
    runBlock(region.front());
  }
  return std::nullopt;
}

void Tracer::addFacts(Value condition, bool holds, Scope &into) {
  Operation *op = withoutCasts(condition).getDefiningOp();
  if (auto negation = dyn_cast_or_null<hpc::UnaryOp>(op); negation && negation.getSpelling() == "!")
    return addFacts(negation.getOperand(), !holds, into);
  if (auto both = dyn_cast_or_null<hpc::SelectOp>(op)) {
    // `a && b` holds, or `a || b` does not.
    const Value second = yieldedBy(op->getRegion(holds ? 0 : 1));
    if (second && !yieldedBy(op->getRegion(holds ? 1 : 0))) {
      addFacts(both.getCondition(), holds, into);
      addFacts(second, holds, into);
    }
    return;
  }
  auto test = dyn_cast_or_null<hpc::BinaryOp>(op);
  if (!test || !test.getLeft().getType().isSignedInteger())
    return;
  const Sum difference = numberOf(valueOf(test.getLeft())) - numberOf(valueOf(test.getRight()));
  const StringRef spelling = test.getSpelling();
  if (spelling == (holds ? "!=" : "=="))
    into.nonZero.push_back(difference);
  else if (spelling == (holds ? ">=" : "<"))
    into.facts.sums.push_back(difference);
  else if (spelling == (holds ? ">" : "<="))
    into.facts.sums.push_back(difference - 1);
  else if (spelling == (holds ? "<=" : ">"))
    into.facts.sums.push_back(0 - difference);
  else if (spelling == (holds ? "<" : ">="))
    into.facts.sums.push_back(-1 - difference);
}

void Tracer::noteChecked(Value condition) {
  condition = withoutCasts(condition);
  auto test = condition.getDefiningOp<hpc::BinaryOp>();
  for (Value side : test ? ValueRange(test->getOperands()) : ValueRange(condition))
    for (Unknown unknown : valueOf(side).number.value_or(0).unknowns())
      if (auto owner = resultOwners.find(unknown); owner != resultOwners.end())
        owner->second->isChecked = true;
}

void Tracer::runRepeated(Operation *op, llvm::function_ref<void(Scope &)> body) {
  const Footprint &footprint = program.footprintOf(op);
  Scope &rounds = enter();
  rounds.repeats = true;
  memory.forget(&footprint);
  body(rounds);
  memory.forget(&footprint);
}

void Tracer::runLoop(hpc::LoopOp loop) {
  if (runsOnce(loop))
    return runBlock(loop.getBodyRegion().front());
  const std::optional<Counter> counter = counterOf(loop);
  const Address place = counter ? addressOf(counter->variable->getResult(0)) : Address();
  const Type type =
      counter ? cast<hpc::RefType>(counter->variable->getResult(0).getType()).getObject() : Type();
  const Sum first =
      counter ? numberOf(memory.load({place, bytesOf(type)}, scope, type,
                                     [&](Time since) { return Known{memory.newNumber(since)}; }))
              : 0;
  bool isLong = !(program.footprintOf(loop).traits & communicates);
  runRepeated(loop, [&](Scope &) {
    if (!loop.getBodyFirst())
      runBlock(loop.getCondition().front());
    Scope &body = enter();
    if (counter) {
      hpc::BinaryOp test = counter->test;
      const Sum limit = numberOf(valueOf(test.getRight())), value = memory.newNumber();
      const int64_t margin = test.getSpelling().ends_with('=') ? 0 : 1;
      const Range range = counter->rises ? Range{value.unknowns().front(), first, limit - margin}
                                         : Range{value.unknowns().front(), limit + margin, first};
      body.facts = {{range.highest - range.lowest}, {range}};
      memory.store({place, bytesOf(type)}, scope, type, Known{value});
      isLong &=
          (range.highest - range.lowest).constant().value_or(fewestLongRounds) >= fewestLongRounds;
    }
    runBlock(loop.getBodyRegion().front());
    scope = &body;
    enter();
    if (loop.getBodyFirst())
      runBlock(loop.getCondition().front());
    if (!loop.getStep().empty())
      runBlock(loop.getStep().front());
    if (isLong)
      add(Event::broad, loop, takesLong);
  });
}

void Tracer::runSwitch(hpc::SwitchOp op) {
  enter();
  runBlock(op.getBodyRegion().front());
}

void Tracer::runJump(Operation *op) {
  Operation *target = op->getParentOp();
  while (!isa<FunctionOpInterface>(target) &&
         !(isa<hpc::BreakOp, hpc::ContinueOp>(op) && isa<hpc::LoopOp>(target)) &&
         !(isa<hpc::BreakOp, hpc::CaseOp>(op) && isa<hpc::SwitchOp>(target)))
    target = target->getParentOp();
  add(Event::broad, op, jumps).within = target;
  if (isa<hpc::LabelOp, hpc::CaseOp>(op)) {
    // Anything may have happened on the way here.
    for (Operation &each : target->getRegion(0).front())
      memory.forget(&program.footprintOf(&each));
    return;
  }
  if (auto exit = dyn_cast<hpc::ReturnOp>(op); exit && exit.getValue())
    active->results.push_back(valueOf(exit.getValue()));
  jumpTargets.push_back(target);
}

void Tracer::runOpaque(hpc::OpaqueOp op) {
  const StringRef construct = op.getConstruct();
  const Value result = op.getResult();
  if (construct == "CallExpr" || construct == hpc::virtualCallConstruct) {
    active->values[result] = call(op, op.getInputs().drop_front());
  } else if (construct == "reference") {
    active->values[result] = load(op, addressOf(op.getInputs().front()), result);
  } else if (isNew(op)) {
    add(Event::broad, op, keepsState);
    active->values[result].address = {
        &memory.newRoot(Root::allocation, pointsTo.targetsOf(result), "", memory.tick())};
  } else if (construct == "CXXDeleteExpr" && pointsTo.calleesOf(op).functions.empty()) {
    access(Event::write, op, {addressOf(op.getInputs().front())}).traits = keepsState;
  } else if (isOpenMp(op)) {
    const Footprint &footprint = program.footprintOf(op);
    const unsigned traits = program.directFootprintOf(op).traits;
    // Which thread makes a call is the directive's affair.
    add(Event::broad, op, traits | (footprint.traits & communicates ? unsigned(needsQuiet) : 0));
    const Footprint *outer =
        std::exchange(memory.concurrent, memory.concurrent ? memory.concurrent : &footprint);
    memory.forget(outer);
    runRepeated(op, [&](Scope &) { runBlock(op.getBody().front()); });
    memory.forget(outer);
    memory.concurrent = outer;
  } else if (construct == "CXXTryStmt" && !active->caller) {
    add(Event::broad, op, jumps);
    enter();
    runBlock(op.getBody().front());
    memory.forget(&program.footprintOf(op));
  } else if (op.getEffect() != hpc::OpaqueEffects::none && construct != "member initializer") {
    addBroad(op);
    op.getBody().walk([&](Operation *inner) {
      if (isa<hpc::ReturnOp, hpc::BreakOp, hpc::ContinueOp, hpc::GotoOp>(inner)) {
        add(Event::broad, op, jumps).within = active->frame.function;
        jumpTargets.push_back(active->frame.function);
      }
    });
  }
}

} // namespace hpcm::dataflow
