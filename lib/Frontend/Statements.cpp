#include "BodyLowering.h"

#include "hpcm/Dialect/SourceFacts.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

bool mayBeSerial(const OMPExecutableDirective *directive, const ASTContext &ast) {
  if (directive->hasClausesOfKind<OMPIfClause>())
    return true;
  const auto *threads = directive->getSingleClause<OMPNumThreadsClause>();
  Expr::EvalResult count;
  return threads && threads->getNumThreads()->EvaluateAsInt(count, ast) && count.Val.getInt() == 1;
}

/// Clang may move a clause's expression into a variable of its own.
const Stmt *writtenInClause(const Stmt *child) {
  const auto *expression = dyn_cast_or_null<Expr>(child);
  const auto *name = expression ? dyn_cast<DeclRefExpr>(expression->IgnoreImpCasts()) : nullptr;
  const auto *moved = name ? dyn_cast<OMPCapturedExprDecl>(name->getDecl()) : nullptr;
  return moved ? moved->getInit() : child;
}

void addVariableFacts(mlir::Operation *op, const VarDecl *variable) {
  const QualType type = variable->getType();
  const QualType element = variable->getASTContext().getBaseElementType(type);
  const bool isFixed = element.isConstQualified() || element.isVolatileQualified() ||
                       variable->getStorageClass() == SC_Register;
  for (auto [name, holds] : {std::pair(hpc::restrictAttribute, type.isRestrictQualified()),
                             {hpc::fixedAttribute, isFixed},
                             {hpc::takesZeroAttribute, takesZero(type)}})
    if (holds)
      op->setAttr(name, mlir::UnitAttr::get(op->getContext()));
}

} // namespace

void BodyLowering::lowerFunction(const FunctionDecl *function) {
  for (const ParmVarDecl *parameter : function->parameters())
    declare(parameter, entry->addArgument(unit.lowerType(parameter->getType()),
                                          map.locate(parameter->getLocation())));
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(function)) {
    for (const CXXCtorInitializer *initializer : constructor->inits()) {
      mlir::Value value = lowerValue(initializer->getInit());
      auto op =
          hpc::OpaqueOp::create(builder, map.locate(initializer->getSourceLocation()), mlir::Type(),
                                "member initializer", hpc::OpaqueEffects::memory, value);
      if (const FieldDecl *field = initializer->getAnyMember())
        op->setAttr(hpc::fieldsAttribute, builder.getStrArrayAttr(field->getName()));
    }
  }
  lowerContents(function->getBody());
  if (const auto *destructor = dyn_cast<CXXDestructorDecl>(function)) {
    for (const FieldDecl *field : destructor->getParent()->fields())
      noteDestructor(field->getType(), destructor->getLocation(), {});
    for (const CXXBaseSpecifier &base : destructor->getParent()->bases())
      noteDestructor(base.getType(), destructor->getLocation(), {});
  }
}

void BodyLowering::lowerInitializer(const VarDecl *global) {
  mlir::Value value = lowerValue(global->getInit());
  hpc::YieldOp::create(builder, map.locate(global->getLocation()), value);
}

hpc::TextLoc BodyLowering::locateStart(const Stmt *statement) {
  return map.locate(statement->getBeginLoc());
}

void BodyLowering::fill(mlir::Region &region, llvm::function_ref<void()> build) {
  mlir::OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&region);
  build();
}

void BodyLowering::scoped(const Stmt *statement, bool needed, llvm::function_ref<void()> build) {
  if (needed)
    fill(hpc::ScopeOp::create(builder, locateStart(statement)).getRegion(), build);
  else
    build();
}

/// Lowers a statement that already has a region of its own, so that its braces need no scope.
void BodyLowering::lowerContents(const Stmt *statement) {
  const auto *block = dyn_cast_or_null<CompoundStmt>(statement);
  if (!block)
    return lowerStatement(statement);
  if (lowerAnchored(block))
    return;
  for (const Stmt *child : block->body())
    lowerStatement(child, /*inBlock=*/true);
}

void BodyLowering::lowerStatement(const Stmt *statement, bool inBlock) {
  if (!statement || isa<NullStmt>(statement))
    return;
  const bool forCpu = map.workspace.kernelsOnly;
  if (const auto *pair = dyn_cast<BinaryOperator>(statement); forCpu && pair && pair->isCommaOp()) {
    lowerStatement(pair->getLHS());
    lowerStatement(pair->getRHS());
    return;
  }
  anchor(statement);
  if (const auto *expression = dyn_cast<Expr>(statement)) {
    lower(expression);
  } else if (isa<CompoundStmt>(statement)) {
    scoped(statement, true, [&] { lowerContents(statement); });
  } else if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl *declaration : declarations->decls()) {
      anchorVariable(declarations, dyn_cast<VarDecl>(declaration), inBlock);
      lowerDeclaration(dyn_cast<VarDecl>(declaration));
    }
  } else if (const auto *branch = dyn_cast<IfStmt>(statement)) {
    lowerIf(branch);
  } else if (const auto *loop = dyn_cast<ForStmt>(statement)) {
    scoped(loop, forCpu || isa_and_nonnull<DeclStmt>(loop->getInit()), [&] {
      lowerStatement(loop->getInit());
      anchorLoop(loop);
      lowerLoop(loop, loop->getConditionVariable(), loop->getCond(), loop->getBody(),
                loop->getInc());
    });
  } else if (const auto *loop = dyn_cast<CXXForRangeStmt>(statement)) {
    scoped(loop, true, [&] {
      lowerStatement(loop->getInit());
      for (const Stmt *setUp : {loop->getRangeStmt(), loop->getBeginStmt(), loop->getEndStmt()})
        lowerStatement(setUp);
      lowerLoop(loop, nullptr, loop->getCond(), {loop->getLoopVarStmt(), loop->getBody()},
                loop->getInc());
    });
  } else if (const auto *loop = dyn_cast<WhileStmt>(statement)) {
    lowerLoop(loop, loop->getConditionVariable(), loop->getCond(), loop->getBody(), nullptr);
  } else if (const auto *loop = dyn_cast<DoStmt>(statement)) {
    lowerLoop(loop, nullptr, loop->getCond(), loop->getBody(), nullptr);
  } else if (const auto *choice = dyn_cast<SwitchStmt>(statement)) {
    scoped(choice, choice->getInit() || choice->getConditionVariable(), [&] {
      lowerStatement(choice->getInit());
      lowerDeclaration(choice->getConditionVariable());
      mlir::Value selector = lowerValue(choice->getCond());
      fill(hpc::SwitchOp::create(builder, locateStart(choice), selector).getRegion(),
           [&] { lowerContents(choice->getBody()); });
    });
  } else if (const auto *label = dyn_cast<SwitchCase>(statement)) {
    lowerLabel(label);
    lowerStatement(label->getSubStmt());
  } else if (const auto *label = dyn_cast<LabelStmt>(statement)) {
    lowerLabel(label);
    lowerStatement(label->getSubStmt());
  } else if (const auto *jump = dyn_cast<GotoStmt>(statement)) {
    hpc::GotoOp::create(builder, locateStart(jump), jump->getLabel()->getName());
  } else if (const auto *exit = dyn_cast<ReturnStmt>(statement)) {
    mlir::Value value = exit->getRetValue() ? lower(exit->getRetValue()) : mlir::Value();
    hpc::ReturnOp::create(builder, locateStart(exit), value);
  } else if (isa<BreakStmt>(statement)) {
    hpc::BreakOp::create(builder, locateStart(statement));
  } else if (isa<ContinueStmt>(statement)) {
    hpc::ContinueOp::create(builder, locateStart(statement));
  } else if (const auto *attributed = dyn_cast<AttributedStmt>(statement)) {
    lowerStatement(attributed->getSubStmt());
  } else {
    lowerOtherStatement(statement);
  }
}

void BodyLowering::lowerLabel(const Stmt *label) {
  if (const auto *named = dyn_cast<LabelStmt>(label)) {
    hpc::LabelOp::create(builder, locateStart(label), named->getName());
    return;
  }
  SmallVector<const Expr *, 2> values;
  if (const auto *valued = dyn_cast<CaseStmt>(label))
    values = {valued->getLHS(), valued->getRHS()};
  llvm::erase(values, nullptr);
  hpc::CaseOp::create(builder, locateStart(label), lowerAll(values));
}

void BodyLowering::lowerIf(const IfStmt *statement) {
  if (!statement->getCond())
    return lowerOtherStatement(statement);
  scoped(statement, statement->getInit() || statement->getConditionVariable(), [&] {
    lowerStatement(statement->getInit());
    lowerDeclaration(statement->getConditionVariable());
    mlir::Value condition = lowerValue(statement->getCond());
    auto op = hpc::IfOp::create(builder, locateStart(statement), condition);
    fill(op.getWhenTrue(), [&] { lowerContents(statement->getThen()); });
    if (statement->getElse())
      fill(op.getWhenFalse(), [&] { lowerContents(statement->getElse()); });
  });
}

void BodyLowering::lowerLoop(const Stmt *loop, const VarDecl *conditionVariable,
                             const Expr *condition, ArrayRef<const Stmt *> body, const Expr *step) {
  scoped(loop, conditionVariable, [&] {
    // The body uses the variable too, so it is declared outside and assigned in the condition.
    if (conditionVariable)
      declare(conditionVariable, {});
    auto op = hpc::LoopOp::create(builder, locateStart(loop), isa<DoStmt>(loop));
    if (unit.layouts)
      noteExtent(op, loop, body.back());
    fill(op.getCondition(), [&] {
      if (conditionVariable && conditionVariable->getInit()) {
        mlir::Value object = variables.lookup(conditionVariable);
        mlir::Value value = lowerValue(conditionVariable->getInit());
        hpc::AssignOp::create(builder, locateStart(loop), object.getType(), object, "=", value);
      }
      mlir::Value holds = condition ? lowerValue(condition) : mlir::Value();
      hpc::YieldOp::create(builder, locateStart(loop), holds);
    });
    fill(op.getBodyRegion(),
         [&] { llvm::for_each(body, [&](auto *part) { lowerContents(part); }); });
    if (step)
      fill(op.getStep(), [&] { lowerStatement(step); });
  });
}

/// `try`, OpenMP directives, `asm` and the like.
void BodyLowering::lowerOtherStatement(const Stmt *statement) {
  StringRef construct = statement->getStmtClassName();
  hpc::TextLoc location = locateStart(statement);
  if (const auto *assembly = dyn_cast<GCCAsmStmt>(statement)) {
    // With no instruction it only holds the compiler back, on any device. Its mark is its keyword.
    bool isEmpty =
        StringRef(assembly->getAsmString()).trim().empty() && assembly->children().empty();
    construct = isEmpty ? "empty asm" : "asm";
    location = map.locate(assembly->getAsmLoc(), {},
                          map.spanOf(assembly->getAsmLoc(), SourceMap::Prefer::Innermost));
  }
  auto op = hpc::OpaqueOp::create(builder, location, mlir::Type(), construct,
                                  hpc::OpaqueEffects::unknown, mlir::ValueRange());
  fill(op.getBody(), [&] {
    if (const auto *directive = dyn_cast<OMPExecutableDirective>(statement)) {
      if (mayBeSerial(directive, unit.ast))
        op->setAttr(hpc::maybeSerialAttribute, builder.getUnitAttr());
      if (map.workspace.isOptimized())
        for (const OMPClause *clause : directive->clauses())
          if (isa<OMPIfClause, OMPNumThreadsClause, OMPScheduleClause, OMPFinalClause>(clause))
            for (const Stmt *child : clause->children())
              lowerStatement(writtenInClause(child));
      if (directive->hasAssociatedStmt())
        lowerContents(directive->getRawStmt());
      return;
    }
    if (const auto *handler = dyn_cast<CXXCatchStmt>(statement);
        handler && handler->getExceptionDecl())
      declare(handler->getExceptionDecl(), {});
    for (const Stmt *child : statement->children())
      lowerStatement(child);
  });
}

void BodyLowering::lowerDeclaration(const VarDecl *variable) {
  // A local `extern` names a global, unless it is the block's dynamic shared memory.
  if (!variable || (variable->isLocalExternDecl() && storageOf(variable) != hpc::Storage::shared))
    return;
  // On a CPU, dynamic shared memory is a reference that the runtime binds.
  if (storageOf(variable) == hpc::Storage::shared && variable->getType()->isReferenceType())
    return declare(variable, {});
  declare(variable, variable->getInit() ? lowerValue(variable->getInit()) : mlir::Value());
  if (const auto *decomposition = dyn_cast<DecompositionDecl>(variable))
    for (const BindingDecl *binding : decomposition->flat_bindings())
      lowerDeclaration(binding->getHoldingVar());
}

void BodyLowering::declare(const VarDecl *variable, mlir::Value initial) {
  hpc::TextLoc location = map.locate(variable->getLocation());
  std::string name = variable->getNameAsString();
  auto type = hpc::RefType::get(builder.getContext(),
                                unit.lowerType(variable->getType().getNonReferenceType()));
  mlir::Value object;
  if (variable->getType()->isReferenceType() && storageOf(variable) != hpc::Storage::shared &&
      (!initial || isa<hpc::RefType>(initial.getType()))) {
    object = hpc::BindOp::create(builder, location, type, name, initial);
  } else {
    object = hpc::VarOp::create(builder, location, type, name, storageOf(variable), initial);
    if (map.workspace.isOptimized())
      addVariableFacts(object.getDefiningOp(), variable);
    noteDestructor(variable->getType(), variable->getLocation(), object);
  }
  if (unit.layouts)
    unit.layouts->noteVariable(object.getDefiningOp(), variable);
  variables[variable] = object;
}

} // namespace hpcm::frontend
