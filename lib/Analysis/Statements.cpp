#include "hpcm/Analysis/Statements.h"

#include "hpcm/Analysis/Effects.h"

using namespace mlir;

namespace hpcm {

bool Statement::isWithin(const Statement *other) const {
  return this == other || (parent && parent->isWithin(other));
}

Statement *Statement::loop() const {
  if (!parent)
    return nullptr;
  return isa_and_nonnull<hpc::LoopOp>(parent->last()) ? parent : parent->loop();
}

Value Statement::condition() const {
  if (auto branch = dyn_cast_or_null<hpc::IfOp>(last()))
    return branch.getCondition();
  auto loop = dyn_cast_or_null<hpc::LoopOp>(last());
  return loop ? cast<hpc::YieldOp>(loop.getCondition().front().back()).getValue() : Value();
}

SmallVector<Operation *> Statement::ownOps() const {
  if (is(Kind::scope))
    return {};
  if (is(Kind::loop))
    return llvm::to_vector(llvm::make_pointer_range(last()->getRegion(0).getOps()));
  return {ops.begin(), is(Kind::branch) ? ops.end() - 1 : ops.end()};
}

StatementTree::StatementTree(FunctionOpInterface function) {
  Statement &body = all.emplace_back();
  for (BlockArgument argument : function.getArguments()) {
    Statement &parameter = add(body, body.body);
    parameter.kind = Statement::Kind::variable;
    parameter.variable = variableOf(argument);
    declarations[parameter.variable] = &parameter;
  }
  fill(body, body.body, function.getFunctionBody());
}

Statement &StatementTree::add(Statement &parent, std::vector<Statement *> &list) {
  Statement &statement = all.emplace_back();
  statement.parent = &parent;
  statement.number = all.size() - 1;
  list.push_back(&statement);
  return statement;
}

void StatementTree::fill(Statement &parent, std::vector<Statement *> &list, Region &region) {
  Statement *current = nullptr;
  for (Operation &op : region.getOps()) {
    if (auto anchor = dyn_cast<hpc::StatementOp>(op)) {
      if (current)
        descend(*current);
      current = &add(parent, list);
      current->anchor = anchor;
      current->kind = anchor.getKind();
    } else if (current) {
      current->ops.push_back(&op);
      owners[&op] = current;
    } else if (parent.parent) {
      // Such as the hidden variables of a range's loop, or the selector of a switch.
      for (Region &inner : op.getRegions())
        fill(parent, list, inner);
    }
  }
  if (current)
    descend(*current);
}

void StatementTree::descend(Statement &statement) {
  for (Operation *op : statement.ops) {
    if (statement.is(Statement::Kind::variable) && isa<hpc::VarOp, hpc::BindOp>(op)) {
      statement.variable = op->getResult(0);
      declarations[statement.variable] = &statement;
    }
    for (Region &region : op->getRegions()) {
      const bool isRest = (isa<hpc::IfOp>(op) && region.getRegionNumber() == 1) ||
                          (isa<hpc::LoopOp>(op) && region.getRegionNumber() == 2);
      fill(statement, isRest ? statement.rest : statement.body, region);
    }
  }
}

Statement *StatementTree::holding(Operation *op) const {
  for (; op; op = op->getParentOp())
    if (Statement *statement = owners.lookup(op))
      return statement;
  return nullptr;
}

Operation *targetOfJump(Operation *op) {
  if (!isa<hpc::BreakOp, hpc::ContinueOp>(op))
    return nullptr;
  Operation *target = op->getParentOp();
  while (target && !isa<hpc::LoopOp>(target) &&
         !(isa<hpc::SwitchOp>(target) && isa<hpc::BreakOp>(op)))
    target = target->getParentOp();
  return target;
}

} // namespace hpcm
