#include "Interpreter.h"

#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

using mlir::Operation;

/// A loop is unrolled while it is within these, and the rest of it is run once for all its rounds.
constexpr uint64_t mostRounds = 128, stepsOfApiLoop = 30'000, stepsOfQuietLoop = 2'500;

Operation *enclosingTarget(Operation *jump) {
  Operation *target = jump->getParentOp();
  while (target && !mlir::isa<hpc::LoopOp>(target) &&
         !(mlir::isa<hpc::SwitchOp>(target) && mlir::isa<hpc::BreakOp>(jump)))
    target = target->getParentOp();
  return target;
}

mlir::Value yieldedBy(mlir::Region &region) {
  auto yield = mlir::dyn_cast<hpc::YieldOp>(region.front().back());
  return yield ? yield.getValue() : mlir::Value();
}

} // namespace

std::optional<bool> Interpreter::decide(const Value &condition) const {
  const Value isZero = compute(condition, "==", integer(0), mlir::NoneType::get(&program.context));
  return isZero.isInteger() ? !isZero.number : guards.decide(conditionOf(condition));
}

const Interpreter::Shape &Interpreter::shapeOf(Definition &function) {
  auto [entry, isNew] = shapes.try_emplace(&function);
  Shape &shape = entry->second;
  if (!isNew)
    return shape;
  llvm::SmallVector<hpc::GotoOp> forward;
  program.bodyOf(function).walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
    if (auto label = mlir::dyn_cast<hpc::LabelOp>(op))
      shape.labels[label.getLabel()] = op;
    else if (auto jump = mlir::dyn_cast<hpc::GotoOp>(op);
             jump && shape.labels.contains(jump.getLabel()))
      shape.loopLabels.insert(jump.getLabel());
    else if (jump)
      forward.push_back(jump);
    else if (mlir::isa<hpc::CaseOp>(op))
      shape.isRegular &= mlir::isa<hpc::SwitchOp>(op->getParentOp());
    else if (auto opaque = mlir::dyn_cast<hpc::OpaqueOp>(op))
      shape.isRegular &= opaque.getConstruct() != "IndirectGotoStmt";
  });
  for (hpc::GotoOp jump : forward) {
    Operation *label = shape.labels.lookup(jump.getLabel());
    shape.isRegular &= label && label->getBlock()->findAncestorOpInBlock(*jump);
  }
  return shape;
}

Interpreter::Flow Interpreter::jump(const void *target) {
  jumps.push_back({target, guards.current()});
  return Flow::Jumped;
}

Interpreter::Flow Interpreter::exitProcess(bool succeeds) {
  Guard *guard = guards.current();
  jumps.push_back({nullptr, guard, guard->parent && model.lastCommunication < guard->opened});
  lastExit = {guard, succeeds};
  hasSucceeded |= succeeds && !jumps.back().isSilent;
  if (!succeeds)
    rank.trace.failures.insert(guard->route);
  return Flow::Jumped;
}

void Interpreter::leave(const Mark &start) {
  auto own = jumps.begin() + ptrdiff_t(start.jumps);
  for (Jump &each : llvm::make_range(own, jumps.end())) {
    each.guard->hasLeft = each.guard != start.guard;
    each.guard->endsProcess |= each.isSilent && each.guard != start.guard;
  }
  jumps.erase(std::remove_if(own, jumps.end(), std::mem_fn(&Jump::isSilent)), jumps.end());
  guards.closeTo(start.guard);
}

void Interpreter::guardRest(const Mark &start, Operation *op) {
  if (jumps.size() == start.jumps)
    return;
  Identity taken = 0;
  for (const Jump &each : llvm::drop_begin(jumps, start.jumps))
    taken = mix(taken, each.guard->identity);
  guards.open({taken, false}, siteOf(op).key);
}

Interpreter::Flow Interpreter::land(const Mark &start, const void *target, Flow flow,
                                    Operation *op) {
  auto lands = [&](const Jump &each) { return each.target == target; };
  auto own = jumps.begin() + ptrdiff_t(start.jumps);
  if (std::none_of(own, jumps.end(), lands))
    return flow;
  for (Jump &each : llvm::make_filter_range(llvm::make_range(own, jumps.end()), lands))
    each.guard->hasLeft = false;
  jumps.erase(std::remove_if(own, jumps.end(), lands), jumps.end());
  leave(start);
  guardRest(start, op);
  return Flow::Next;
}

Interpreter::Flow Interpreter::runRegion(mlir::Region &region) {
  return region.empty() || region.front().empty() ? Flow::Next : runFrom(&region.front().front());
}

Interpreter::Flow Interpreter::runFrom(Operation *first) {
  const Mark start = mark();
  llvm::SmallVector<hpc::OpaqueOp> destructors;
  Flow flow = Flow::Next;
  for (Operation *op = first; op; op = op->getNextNode()) {
    if (auto label = mlir::dyn_cast<hpc::LabelOp>(op)) {
      flow = land(start, op, flow, op);
      // The rest of the function stands for every round of the loop that the label starts.
      if (flow == Flow::Next && shapeOf(*frame->function).loopLabels.contains(label.getLabel())) {
        forget(program.behaviourOf(frame->function->op, *frame->function->unit));
        std::ignore =
            branch(op, fresh(), [&](bool leaves) { return leaves ? jump(frame) : Flow::Next; });
        frame->results.emplace_back(guards.root(), fresh());
      }
    } else if (flow == Flow::Jumped) {
      if (shapeOf(*frame->function).labels.empty())
        break;
    } else if (auto opaque = mlir::dyn_cast<hpc::OpaqueOp>(op);
               opaque && opaque.getConstruct() == "end of life") {
      destructors.push_back(opaque);
    } else {
      flow = runStatement(op);
    }
  }
  for (hpc::OpaqueOp each : llvm::reverse(destructors))
    if (runRegion(each.getBody()) == Flow::Jumped)
      flow = Flow::Jumped;
  return flow;
}

Interpreter::Flow Interpreter::runStatement(Operation *op) {
  ++steps;
  guards.tick();
  return llvm::TypeSwitch<Operation *, Flow>(op)
      .Case<hpc::LoadOp, hpc::CastOp, hpc::ConstantOp, hpc::BinaryOp, hpc::MemberOp,
            hpc::SubscriptOp, hpc::AssignOp, hpc::VarOp, hpc::SymbolOp, hpc::ThisOp, hpc::DerefOp,
            hpc::AddressOfOp, hpc::UnaryOp, hpc::BindOp, hpc::TemporaryOp, hpc::ApiConstantOp>(
          [&](Operation *) {
            evaluate(op);
            return Flow::Next;
          })
      .Case<hpc::YieldOp, hpc::CaseOp>([](Operation *) { return Flow::Next; })
      .Case([&](hpc::CallOp call) { return runCall(call); })
      .Case([&](hpc::OpaqueOp opaque) { return evaluateOpaque(opaque); })
      .Case([&](hpc::ScopeOp scope) { return runRegion(scope.getRegion()); })
      .Case([&](hpc::IfOp choice) {
        return branch(op, valueOf(choice.getCondition()),
                      [&](bool holds) { return runRegion(op->getRegion(holds ? 0 : 1)); });
      })
      .Case([&](hpc::SelectOp select) { return runSelect(select); })
      .Case([&](hpc::LoopOp loop) { return runLoop(loop); })
      .Case([&](hpc::SwitchOp choice) { return runSwitch(choice); })
      .Case([&](hpc::BreakOp) { return jump(enclosingTarget(op)); })
      .Case([&](hpc::ContinueOp) { return jump(&enclosingTarget(op)->getRegion(1)); })
      .Case([&](hpc::GotoOp goTo) {
        const Shape &shape = shapeOf(*frame->function);
        Operation *label = shape.labels.lookup(goTo.getLabel());
        Operation *beside = label->getBlock()->findAncestorOpInBlock(*op);
        return beside && beside->isBeforeInBlock(label) ? jump(label) : jump(frame);
      })
      .Case([&](hpc::ReturnOp exit) {
        const Value value = exit.getValue() ? valueOf(exit.getValue()) : fresh();
        if (!frame->caller && rank.isWholeProgram())
          return exitProcess(!value.isInteger() || value.is(0));
        frame->results.emplace_back(guards.current(), value);
        return jump(frame);
      })
      .Case([&](hpc::LaunchOp launch) {
        runLaunch(launch);
        return Flow::Next;
      })
      .Default([&](Operation *) {
        if (const api::Name *function = hpc::apiFunctionOf(op))
          return runApiCall(op, *function);
        setResult(op, fresh());
        return Flow::Next;
      });
}

Interpreter::Flow Interpreter::branch(Operation *op, const Value &condition,
                                      llvm::function_ref<Flow(bool)> runArm) {
  auto take = [&](bool outcome) {
    if (mlir::isa<hpc::IfOp>(op) && (frame->function->activities & communicates))
      rank.trace.passed.insert(wayOf(frame->site, op->getRegion(outcome ? 0 : 1)));
    return runArm(outcome);
  };
  if (const std::optional<bool> outcome = decide(condition))
    return take(*outcome);

  const Mark start = mark();
  const Identity site = siteOf(op).key;
  const Condition holds = conditionOf(condition);
  Guard *first = guards.open(holds, site);
  const Flow firstFlow = take(true);
  leave(start);
  const size_t firstJumps = jumps.size() - start.jumps;
  // After `if (failed) exit(1);` the run is as certain as it was before.
  if (firstFlow == Flow::Jumped && firstJumps == 0) {
    first->hasLeft = first->endsProcess = true;
    return take(false);
  }
  Guard *second = guards.open(!holds, site);
  const Flow secondFlow = take(false);
  leave(start);
  const size_t secondJumps = jumps.size() - start.jumps - firstJumps;
  if (secondFlow == Flow::Jumped && secondJumps == 0)
    second->hasLeft = second->endsProcess = first->isForced = true;

  if (firstFlow == Flow::Jumped && secondFlow == Flow::Jumped)
    return Flow::Jumped;
  if (firstFlow == Flow::Jumped && secondJumps == 0)
    guards.open(!holds, site);
  else if (secondFlow == Flow::Jumped && secondJumps != 0 && firstJumps == 0)
    guards.open(holds, site);
  else
    guardRest(start, op);
  return Flow::Next;
}

Interpreter::Flow Interpreter::runSelect(hpc::SelectOp op) {
  const Value condition = valueOf(op.getCondition());
  const bool isLogical = !yieldedBy(op.getWhenTrue()) || !yieldedBy(op.getWhenFalse());
  std::optional<Value> results[2];
  const Flow flow = branch(op, condition, [&](bool holds) {
    mlir::Region &arm = op->getRegion(holds ? 0 : 1);
    if (runRegion(arm) == Flow::Jumped)
      return Flow::Jumped;
    mlir::Value yielded = yieldedBy(arm);
    results[holds] = !yielded    ? integer(holds)
                     : isLogical ? compute(valueOf(yielded), "!=", integer(0), op.getType())
                                 : valueOf(yielded);
    return Flow::Next;
  });
  if (!results[0] || !results[1])
    setResult(op, results[0].value_or(results[1].value_or(fresh())));
  else if (results[1]->is(1) && results[0]->is(0))
    setResult(op, Value::resultOf(conditionOf(condition)));
  else
    setResult(op, memory.merge(condition.identity(), *results[1], *results[0]));
  return flow;
}

Interpreter::Flow Interpreter::runRound(hpc::LoopOp loop) {
  const Mark start = mark();
  const Flow flow = land(start, &loop.getBodyRegion(), runRegion(loop.getBodyRegion()), loop);
  return flow == Flow::Jumped ? flow : runRegion(loop.getStep());
}

Interpreter::Flow Interpreter::runLoop(hpc::LoopOp loop) {
  const Behaviour behaviour = program.behaviourOf(loop, *frame->function->unit);
  const bool isQuiet = !(behaviour.activities & usesApi);
  const llvm::SaveAndRestore allowance(
      deadline, std::min(deadline, steps + (isQuiet ? stepsOfQuietLoop : stepsOfApiLoop)));
  const Mark start = mark();
  const Identity site = siteOf(loop).key;
  Flow flow = Flow::Next;
  auto test = [&] {
    flow = runRegion(loop.getCondition());
    mlir::Value condition = yieldedBy(loop.getCondition());
    return flow == Flow::Jumped ? integer(0) : condition ? valueOf(condition) : integer(1);
  };
  // Takes the way out of the loop under the opposite condition, and stays under this one.
  auto enterIf = [&](Condition condition) {
    jumps.push_back({loop, guards.open(!condition, site, /*isLoop=*/true)});
    guards.current()->hasLeft = true;
    guards.closeTo(guards.current()->parent);
    guards.open(condition, site, /*isLoop=*/true);
  };

  for (uint64_t round = 0; flow == Flow::Next; ++round) {
    const Value condition = round == 0 && loop.getBodyFirst() ? integer(1) : test();
    const std::optional<bool> goesOn = decide(condition);
    if (goesOn == false)
      break;
    // The first round is the one in which most is known, so it is worth running by itself.
    const bool isExact =
        round == 0 ? !isHurried() && (goesOn || !isQuiet || !rank.requests.empty())
                   : goesOn && jumps.size() == start.jumps && !isHurried() && round < mostRounds;
    if (isExact) {
      if (!goesOn)
        enterIf(conditionOf(condition));
      flow = runRound(loop);
      continue;
    }
    enterIf({memory.fresh()});
    const Time summarized = guards.now();
    forget(behaviour);
    if ((round == 0 && loop.getBodyFirst()) || decide(test()) != false)
      flow = runRound(loop);
    if (behaviour.activities & (completesRequests | runsUnknownCode))
      rank.requests.completeAny(summarized);
    // Each later round is this one again.
    flow = Flow::Jumped;
  }
  return land(start, loop, flow, loop);
}

Interpreter::Flow Interpreter::runSwitch(hpc::SwitchOp op) {
  const Value selector = valueOf(op.getSelector());
  const mlir::Type type = op.getSelector().getType();
  // The labels' values are constants, whose ops stand among the statements.
  std::function<Value(mlir::Value)> constantOf = [&](mlir::Value value) {
    Operation *definition = value.getDefiningOp();
    if (definition->getNumRegions())
      return fresh();
    llvm::for_each(definition->getOperands(), constantOf);
    if (mlir::isa<hpc::CallOp, hpc::VarOp>(definition))
      return fresh();
    evaluate(definition);
    return valueOf(value);
  };

  const Mark start = mark();
  Operation *fallback = nullptr;
  Flow flow = Flow::Next;
  auto runCase = [&](Operation *label) {
    return runFrom(label) == Flow::Jumped ? Flow::Jumped : jump(op);
  };
  for (hpc::CaseOp label : op.getOps<hpc::CaseOp>()) {
    if (label.getValues().empty())
      fallback = label;
    if (label.getValues().empty() || flow == Flow::Jumped)
      continue;
    const Value first = constantOf(label.getValues().front());
    const Value last = constantOf(label.getValues().back());
    noteNamedSize(selector, "==", last);
    const Value matches = label.getValues().size() == 1
                              ? compute(selector, "==", first, type)
                              : compute(compute(selector, ">=", first, type), "&",
                                        compute(selector, "<=", last, type), type);
    flow = branch(label, matches, [&](bool holds) { return holds ? runCase(label) : Flow::Next; });
  }
  if (flow == Flow::Next && fallback)
    flow = runCase(fallback);
  return land(start, op, flow, op);
}

Interpreter::Flow Interpreter::runDirective(hpc::OpaqueOp directive) {
  const llvm::StringRef construct = directive.getConstruct();
  const Behaviour behaviour = program.behaviourOf(directive, *frame->function->unit);
  if (construct.contains("Target")) {
    skip(directive, behaviour);
    return Flow::Next;
  }
  const Mark start = mark();
  // Threads take the statements in any order, and each may have its own copy of a variable.
  const bool forks = construct.contains("Parallel") || construct.contains("Task");
  if (forks) {
    forget(behaviour);
    guards.open({memory.fresh()}, siteOf(directive).key, /*isLoop=*/true);
  }
  rank.threadRegions.push_back({directive, guards.tick()});
  const Flow flow = runRegion(directive.getBody());
  rank.threadRegions.pop_back();
  if (!forks)
    return flow;
  leave(start);
  guardRest(start, directive);
  return Flow::Next;
}

} // namespace hpcm::simulation
