#include "hpcm/Analysis/BlockPlan.h"

#include "hpcm/Analysis/KernelFacts.h"
#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm {
namespace {

using Kind = Statement::Kind;

Value withoutCasts(Value value) {
  while (auto conversion = value.getDefiningOp<hpc::CastOp>())
    value = conversion.getOperand();
  return value;
}

std::optional<int64_t> constantOf(Value value) {
  auto constant = value ? withoutCasts(value).getDefiningOp<hpc::ConstantOp>() : nullptr;
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  return number ? std::optional<int64_t>(number.getValue().getLimitedValue(INT32_MAX))
                : std::nullopt;
}

/// For `for (int i = A; i < B; ...)`, a bound on the ops that unrolling it gives.
std::optional<int64_t> unrolledSize(hpc::LoopOp loop) {
  constexpr int64_t mostRounds = 32;
  Value condition = cast<hpc::YieldOp>(loop.getCondition().front().back()).getValue();
  auto test = condition ? condition.getDefiningOp<hpc::BinaryOp>() : nullptr;
  auto counter = test ? withoutCasts(test.getLeft()).getDefiningOp<hpc::LoadOp>() : nullptr;
  if (!counter)
    return std::nullopt;
  std::optional<int64_t> first, bound = constantOf(test.getRight());
  if (Operation *start = loop->getPrevNode() ? loop->getPrevNode()->getPrevNode() : nullptr;
      isa_and_nonnull<hpc::VarOp>(start) && start->getResult(0) == counter.getObject())
    first = constantOf(initialValueOf(counter.getObject()));
  else if (auto assign = dyn_cast_or_null<hpc::AssignOp>(start);
           assign && assign.getObject() == counter.getObject())
    first = constantOf(assign.getValue());
  if (!first || !bound || std::abs(*bound - *first) > mostRounds)
    return std::nullopt;
  int64_t size = 0;
  loop.getBodyRegion().walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto inner = dyn_cast<hpc::LoopOp>(op);
    size += inner ? unrolledSize(inner).value_or(INT32_MAX) : 1;
    return inner ? WalkResult::skip() : WalkResult::advance();
  });
  return size * (std::abs(*bound - *first) + 1);
}

bool isFor(const Statement &statement) {
  return statement.is(Kind::scope) && statement.anchor && !statement.body.empty() &&
         statement.body.back()->is(Kind::loop) && !hpc::spanOf(statement.body.back()->anchor);
}

/// A guess that ignores the order of statements, for code that declares its variables first and
/// assigns them later: whether the value is one more in each next thread in x.
bool seemsConsecutive(Value value, DenseSet<Value> &seen) {
  value = withoutCasts(value);
  if (auto index = value.getDefiningOp<hpc::ThreadIdOp>())
    return index.getDimension() == hpc::Dimension::x;
  if (auto sum = value.getDefiningOp<hpc::BinaryOp>())
    return (sum.getSpelling() == "+" && seemsConsecutive(sum.getRight(), seen)) ||
           (llvm::is_contained({"+", "-"}, sum.getSpelling()) &&
            seemsConsecutive(sum.getLeft(), seen));
  auto load = value.getDefiningOp<hpc::LoadOp>();
  Value variable = load ? load.getObject() : Value();
  if (!variable || !variable.getDefiningOp<hpc::VarOp>() || !seen.insert(variable).second)
    return false;
  if (Value initial = initialValueOf(variable); initial && seemsConsecutive(initial, seen))
    return true;
  return llvm::any_of(variable.getUsers(), [&](Operation *user) {
    auto assign = dyn_cast<hpc::AssignOp>(user);
    return assign && llvm::is_contained({"=", "+="}, assign.getSpelling()) &&
           seemsConsecutive(assign.getValue(), seen);
  });
}

/// The warp and barrier functions that hpcm/cpu/exchanges.h has for a whole block.
bool hasBlockForm(StringRef name) {
  name.consume_back("_sync");
  return llvm::is_contained({"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot",
                             "__any", "__all", "__activemask", "__syncthreads_count",
                             "__syncthreads_and", "__syncthreads_or"},
                            name);
}

/// Whether some code of the program's own, which the library function calls, asks for its thread or
/// waits.
bool callsBackForThreads(hpc::FuncOp function, EffectAnalysis &effects) {
  const WalkResult result = function.walk([&](hpc::CallOp call) {
    hpc::FuncOp callee = effects.bodyOf(call);
    if (!callee)
      return WalkResult::advance();
    const StringRef name = callee.getSourceName();
    const Effects does = effects.of(call);
    const bool isOurs = name.starts_with("cub::") || name.starts_with("hpcm::");
    return WalkResult(failure(isOurs ? callsBackForThreads(callee, effects)
                                     : does.needsIndices || does.synchronizes));
  });
  return result.wasInterrupted();
}

} // namespace

StringRef libraryExchangeName(hpc::FuncOp function) {
  const StringRef name = function.getSourceName();
  if (!name.starts_with("cub::BlockReduce<") || hpc::markOf(function, 0))
    return "";
  return name.ends_with(">::Sum") || name.contains(">::Sum<") ? "Sum" : "Reduce";
}

DenseSet<unsigned> findLongLoops(hpc::UnitOp unit) {
  constexpr int64_t mostOps = 2000;
  DenseSet<unsigned> offsets;
  unit.walk([&](hpc::LoopOp loop) {
    Operation *scope = loop->getParentOp();
    hpc::SpanAttr span = scope->getPrevNode() ? hpc::spanOf(scope->getPrevNode()) : nullptr;
    if (span && isa<hpc::ScopeOp>(scope) && unrolledSize(loop).value_or(INT64_MAX) > mostOps &&
        !hpc::spanOf(loop->getPrevNode()))
      offsets.insert(span.getBegin());
  });
  return offsets;
}

BlockPlan::BlockPlan(FunctionOpInterface function, EffectAnalysis &effects, bool optimizes,
                     const DenseSet<unsigned> &longLoops)
    : function(function), effects(effects), tree(function), optimizes(optimizes),
      longLoops(longLoops) {
  const bool isKernel = isa<hpc::KernelOp>(*function);
  checkWholeFunction();
  hoisted.insert(&tree.root());
  for (Statement *statement : tree.root().body)
    hoistWaits(*statement);
  if (!refusal.empty())
    return;
  // A thread that holds a lock must reach its release before another starts to wait for it, so
  // there nothing ends a loop over threads unless it has to.
  const bool maySpin = effects.of(function).maySpin;
  if (optimizes && !maySpin) {
    values.emplace(tree, effects, isKernel,
                   [](const Statement &statement) { return !statement.is(Kind::rigid); });
    for (Statement *statement : tree.root().body)
      hoistForVectors(*statement);
  }
  values.emplace(
      tree, effects, isKernel, [&](const Statement &statement) { return isHoisted(statement); },
      !maySpin);
  checkNames(tree.root(), {});
  for (const Statement &statement : tree.all)
    if (statement.is(Kind::branch) && isHoisted(statement))
      checkDivergence(statement);
}

void BlockPlan::refuse(Operation *op, const Twine &reason) {
  if (!refusal.empty())
    return;
  refusal = reason.str();
  refusedAt = op;
}

void BlockPlan::checkWholeFunction() {
  function->walk([&](Operation *op) {
    if (isa<hpc::GotoOp, hpc::LabelOp>(op))
      refuse(op, "has a 'goto'");
    else if (auto anchor = dyn_cast<hpc::StatementOp>(op);
             anchor && !hpc::spanOf(op) && anchor.getKind() != Kind::loop)
      refuse(op, "has a statement from a system header");
    else if (isa<hpc::VarOp, hpc::BindOp>(op) && hpc::isIndexVariable(hpc::sourceNameOf(op)))
      refuse(op, "declares its own '" + hpc::sourceNameOf(op) + "'");
  });
}

bool BlockPlan::onlyWaits(const Statement &statement) {
  // Such as `block.sync()`, whose function does nothing else.
  const auto waits = [&](const auto &self, Operation *op) -> bool {
    if (const api::Name *name = hpc::apiFunctionOf(op))
      return name->legacy == "__syncthreads" || name->legacy == "__syncwarp";
    auto call = dyn_cast<hpc::CallOp>(op);
    hpc::FuncOp callee = call && !call.getResult() ? effects.bodyOf(call) : nullptr;
    if (!callee || callee == function || effects.of(op).ordered)
      return false;
    return llvm::all_of(callee.getOps(), [&](Operation &inner) {
      const Effects does = effects.of(&inner);
      return does.synchronizes ? self(self, &inner) : !does.writes;
    });
  };
  return statement.is(Kind::simple) && statement.last() &&
         effects.of(statement.last()).synchronizes && waits(waits, statement.last()) &&
         llvm::none_of(ArrayRef(statement.ops).drop_back(), [&](Operation *op) {
           return effects.of(op).writes || isa<hpc::AssignOp>(op);
         });
}

SmallVector<Operation *> BlockPlan::exchangesIn(const Statement &statement) {
  return llvm::filter_to_vector(statement.ownOps(),
                                [&](Operation *op) { return effects.of(op).synchronizes; });
}

void BlockPlan::checkExchange(Operation *op) {
  if (const api::Name *name = hpc::apiFunctionOf(op)) {
    if (!hasBlockForm(name->legacy))
      refuse(op, "calls '" + name->legacy + "' within an expression");
    return;
  }
  auto call = dyn_cast<hpc::CallOp>(op);
  if (!call)
    return refuse(op, "waits in only one arm of an expression, or in a destructor");
  hpc::FuncOp callee = effects.bodyOf(call);
  const auto isTemporary = [](Value argument) {
    Value whole = wholeObjectOf(argument);
    return whole && whole.getDefiningOp<hpc::TemporaryOp>();
  };
  if (!libraryExchangeName(callee).empty() && hpc::spanOf(op) &&
      !callsBackForThreads(callee, effects))
    return;
  if (call.getImplicit() || !hpc::markOf(callee, 2) || !hpc::spanOf(op))
    refuse(op,
           "waits in '" + callee.getSourceName() + "', which is no plain function of the program");
  else if (llvm::any_of(call.getArguments(), isTemporary) ||
           (call.getResult() && isa<hpc::RefType>(call.getResult().getType())))
    refuse(op,
           "passes a temporary to '" + callee.getSourceName() + "', or gets a reference from it");
  else if (hpc::markOf(callee, 1).getEnd() > hpc::spanOf(op).getBegin())
    refuse(op, "calls '" + callee.getSourceName() + "', which waits, before its definition");
}

void BlockPlan::hoistWaits(Statement &statement) {
  if (!effects.of(statement.ops).synchronizes || onlyWaits(statement))
    return;
  if (statement.is(Kind::rigid) || statement.is(Kind::blockwide))
    return refuse(statement.anchor, "waits in a statement that cannot be split");
  for (Operation *op : exchangesIn(statement))
    checkExchange(op);
  // The waits of a statement will come before the rest of it.
  if (!exchangesIn(statement).empty())
    for (Operation *op : statement.ownOps())
      if (auto pair = dyn_cast<hpc::BinaryOp>(op); pair && pair.getSpelling() == ",")
        refuse(op, "waits beside a comma operator");
  if (statement.is(Kind::simple) || statement.is(Kind::variable))
    return;
  hoisted.insert(&statement);
  for (Statement *inner : llvm::concat<Statement *>(statement.body, statement.rest))
    hoistWaits(*inner);
}

/// A declaration may be printed again in an inner scope, where it must mean the same.
void BlockPlan::checkNames(const Statement &scope, SmallVector<StringRef> visible) {
  if (!scope.parent)
    function->walk([&](hpc::SymbolOp symbol) {
      visible.push_back(hpc::sourceNameOf(effects.symbols.lookup(symbol.getSymbol())));
    });
  for (const auto *list : {&scope.body, &scope.rest}) {
    SmallVector<StringRef> names = visible;
    for (const Statement *statement : *list) {
      if (isHoisted(*statement))
        checkNames(*statement, names);
      SmallVector<Operation *> declared(statement->ops.begin(), statement->ops.end());
      if (statement->variable)
        declared = {statement->variable.getDefiningOp()};
      for (Operation *op : declared) {
        if (!isa<hpc::VarOp, hpc::BindOp>(op) || hpc::sourceNameOf(op).empty())
          continue;
        if (statement->is(Kind::rigid))
          refuse(op, "has a declaration that cannot be split");
        else if (llvm::is_contained(names, hpc::sourceNameOf(op)))
          refuse(op, "gives the name '" + hpc::sourceNameOf(op) + "' to two things");
        names.push_back(hpc::sourceNameOf(op));
      }
    }
  }
}

/// Threads in the two arms of a branch cannot meet, since one arm runs after the other.
void BlockPlan::checkDivergence(const Statement &branch) {
  Effects first, second;
  for (const Statement *statement : branch.body)
    first |= effects.of(statement->ops);
  for (const Statement *statement : branch.rest)
    second |= effects.of(statement->ops);
  if (!values->isUniform(branch.condition()) &&
      ((first.synchronizes && second.synchronizes) || (first.barrier && second.writes)))
    refuse(branch.anchor, "waits in a branch whose other arm other threads may take");
}

StringRef BlockPlan::whyUnmovable(Value variable) {
  const Statement &declaration = *tree.declaring(variable);
  Value initial = initialValueOf(variable);
  if (declaration.anchor && declaration.last() != variable.getDefiningOp())
    return "has a destructor";
  for (Operation *op : declaration.ops) {
    auto call = dyn_cast<hpc::CallOp>(op);
    hpc::FuncOp callee = call && call.getImplicit() ? effects.bodyOf(call) : nullptr;
    if (callee && call.getArguments().size() == callee.getNumArguments() &&
        effects.pinsItsObject(callee))
      return "may point into itself";
    if (auto opaque = dyn_cast<hpc::OpaqueOp>(op); opaque && opaque.getConstruct() == "LambdaExpr")
      return "is a lambda";
  }
  Value whole = initial ? wholeObjectOf(initial) : nullptr;
  return whole && whole.getDefiningOp<hpc::TemporaryOp>() ? "names a temporary" : "";
}

bool BlockPlan::isShortLoop(const Statement &statement) const {
  return optimizes && isFor(statement) &&
         !longLoops.contains(hpc::spanOf(statement.anchor).getBegin());
}

bool BlockPlan::isPhase(const Statement &statement) {
  if (!optimizes || !(statement.is(Kind::loop) || isFor(statement)) || isShortLoop(statement))
    return false;
  const Effects whole = effects.of(function);
  return whole.barrier && !whole.maySpin;
}

bool BlockPlan::suitsVectors(const Statement &statement) {
  // Such a variable is given storage for each thread, so the lanes do not share it.
  const bool ownsStorage = statement.variable && isHoisted(*statement.parent) &&
                           whyUnmovable(statement.variable).empty();
  for (Operation *op : statement.ownOps()) {
    const Effects does = effects.of(op);
    if (!does.synchronizes && (does.scalar || does.needsIndices ||
                               (does.ordered && !(ownsStorage && op == statement.last()))))
      return false;
  }
  if (statement.is(Kind::rigid) ||
      (statement.is(Kind::loop) && !isHoisted(statement) && !isShortLoop(*statement.parent)))
    return false;
  return isHoisted(statement) ||
         llvm::all_of(llvm::concat<Statement *const>(statement.body, statement.rest),
                      [&](const Statement *inner) { return suitsVectors(*inner); });
}

/// Whether neighbouring threads use neighbouring elements more than scattered ones.
bool BlockPlan::isCoalescing(const Statement &loop) {
  int balance = 0;
  loop.last()->walk([&](hpc::SubscriptOp element) {
    if (isLocalObject(element))
      return;
    if (DenseSet<Value> seen; seemsConsecutive(element.getIndex(), seen))
      ++balance;
    else if (values->variesAlongX(element.getIndex()))
      --balance;
  });
  return balance >= 0;
}

/// A test of the indices, which long runs of threads pass alike. Without it in their loop they need
/// no masked stores, which many processors are slow at.
bool BlockPlan::isGuard(const Statement &branch) {
  const bool isScattered = llvm::any_of(branch.ops, [&](Operation *op) {
    auto binary = dyn_cast<hpc::BinaryOp>(op);
    return binary && llvm::is_contained({"%", "&"}, binary.getSpelling());
  });
  return !isScattered && values->isDerived(branch.condition(), branch);
}

/// Hoists the statement if every loop over threads within it can then be vectorized.
void BlockPlan::hoistForVectors(Statement &statement) {
  const bool wasHoisted = isHoisted(statement);
  const bool isCompound =
      statement.is(Kind::scope) || statement.is(Kind::branch) || statement.is(Kind::loop);
  Value condition = statement.condition();
  const bool isUniform = !condition || values->isUniform(condition);
  if (!wasHoisted &&
      (!isCompound || (!isUniform && !isGuard(statement)) ||
       (statement.is(Kind::loop) && (isShortLoop(*statement.parent) || !isCoalescing(statement)))))
    return;

  hoisted.insert(&statement);
  const auto parts = llvm::to_vector(llvm::concat<Statement *>(statement.body, statement.rest));
  for (Statement *inner : parts)
    hoistForVectors(*inner);
  if (wasHoisted)
    return;
  const bool holdsHoisted =
      llvm::any_of(parts, [&](Statement *inner) { return isHoisted(*inner); });
  const bool allSuit = llvm::all_of(parts, [&](Statement *inner) { return suitsVectors(*inner); });
  bool pays = holdsHoisted;
  if (statement.is(Kind::loop))
    pays = allSuit;
  else if (isFor(statement))
    pays = isHoisted(*statement.body.back());
  else if (statement.is(Kind::branch) && !isUniform)
    pays |= allSuit;
  if (!pays)
    for (const Statement &inner : tree.all)
      if (inner.isWithin(&statement))
        hoisted.erase(&inner);
}

} // namespace hpcm
