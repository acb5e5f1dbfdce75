// The text of each statement, which splitting a kernel into loops needs and migration does not.
#include "BodyLowering.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

using Kind = hpc::StatementKind;

bool isOwnVariable(const Decl *declaration) {
  const auto *variable = dyn_cast<VarDecl>(declaration);
  return variable && variable->hasLocalStorage();
}

bool declaresOnlyPlainVariables(const DeclStmt *statement) {
  return llvm::all_of(statement->decls(), [](const Decl *declaration) {
    return isOwnVariable(declaration) && !isa<DecompositionDecl>(declaration) &&
           !cast<VarDecl>(declaration)->getType()->isVariablyModifiedType();
  });
}

} // namespace

void BodyLowering::anchor(const Stmt *statement) {
  if (!map.workspace.kernelsOnly || isa<AttributedStmt>(statement))
    return;
  Kind kind = Kind::rigid;
  const Expr *condition = nullptr;
  if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
    if (declaresOnlyPlainVariables(declarations))
      return;
    kind = llvm::none_of(declarations->decls(), isOwnVariable) ? Kind::blockwide : Kind::rigid;
  } else if (isa<Expr, ReturnStmt, BreakStmt, ContinueStmt>(statement)) {
    kind = Kind::simple;
  } else if (isa<CompoundStmt>(statement)) {
    kind = Kind::scope;
  } else if (const auto *loop = dyn_cast<ForStmt>(statement)) {
    kind = loop->getConditionVariable() ? Kind::rigid : Kind::scope;
  } else if (const auto *branch = dyn_cast<IfStmt>(statement)) {
    condition = branch->getCond();
    if (condition && !branch->isConstexpr() && !branch->getInit() && !branch->hasVarStorage())
      kind = Kind::branch;
  } else if (const auto *loop = dyn_cast<WhileStmt>(statement)) {
    condition = loop->getCond();
    kind = loop->hasVarStorage() ? Kind::rigid : Kind::loop;
  } else if (const auto *loop = dyn_cast<DoStmt>(statement)) {
    condition = loop->getCond();
    kind = Kind::loop;
  }
  SmallVector<hpc::SpanAttr, 1> marks;
  if (condition)
    marks.push_back(map.spanOf(condition->getSourceRange()));
  hpc::StatementOp::create(
      builder, map.locate(statement->getBeginLoc(), map.spanOf(statement->getSourceRange()), marks),
      kind);
}

/// A `for` is a scope that holds its first statement and then this loop, which has no text.
void BodyLowering::anchorLoop(const ForStmt *loop) {
  if (!map.workspace.kernelsOnly)
    return;
  SmallVector<hpc::SpanAttr, 1> marks;
  if (loop->getCond())
    marks.push_back(map.spanOf(loop->getCond()->getSourceRange()));
  hpc::StatementOp::create(builder, map.locate(loop->getBeginLoc(), {}, marks), Kind::loop);
}

void BodyLowering::anchorVariable(const DeclStmt *statement, const VarDecl *variable,
                                  bool inBlock) {
  if (!map.workspace.kernelsOnly || !declaresOnlyPlainVariables(statement))
    return;
  const hpc::SpanAttr marks[] = {map.spanOf((*statement->decl_begin())->getLocation()),
                                 map.spanOf(variable->getLocation()),
                                 map.spanOf(variable->getEndLoc())};
  hpc::StatementOp::create(
      builder, map.locate(variable->getLocation(), map.spanOf(statement->getSourceRange()), marks),
      Kind::variable, !inBlock);
}

} // namespace hpcm::frontend
