#include "BodyLowering.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"

#include "clang/Lex/Lexer.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

/// The expression that a node only wraps, or null.
const Expr *wrapped(const Expr *expression) {
  if (const auto *full = dyn_cast<FullExpr>(expression))
    return full->getSubExpr();
  if (const auto *substituted = dyn_cast<SubstNonTypeTemplateParmExpr>(expression))
    return substituted->getReplacement();
  if (const auto *defaulted = dyn_cast<CXXDefaultInitExpr>(expression))
    return defaulted->getExpr();
  if (const auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expression))
    return rewritten->getSemanticForm();
  if (const auto *generic = dyn_cast<GenericSelectionExpr>(expression))
    return generic->isResultDependent() ? nullptr : generic->getResultExpr();
  if (const auto *choice = dyn_cast<ChooseExpr>(expression))
    return choice->isConditionDependent() ? nullptr : choice->getChosenSubExpr();
  return nullptr;
}

bool isLiteral(const Expr *expression) {
  return isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, CXXBoolLiteralExpr, GNUNullExpr,
             UnaryExprOrTypeTraitExpr, OffsetOfExpr, SizeOfPackExpr, TypeTraitExpr,
             CXXNoexceptExpr>(expression);
}

hpc::OpaqueEffects effectsOf(const Expr *expression) {
  if (isLiteral(expression) ||
      isa<InitListExpr, CXXParenListInitExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr,
          CXXNullPtrLiteralExpr, PredefinedExpr, LambdaExpr, OpaqueValueExpr, ImaginaryLiteral,
          ArrayInitIndexExpr, CXXPseudoDestructorExpr, NoInitExpr, SourceLocExpr>(expression))
    return hpc::OpaqueEffects::none;
  if (isa<AtomicExpr, VAArgExpr, StmtExpr, CompoundLiteralExpr, CXXStdInitializerListExpr,
          ArrayInitLoopExpr, UnaryOperator, ArraySubscriptExpr, BinaryConditionalOperator>(
          expression))
    return hpc::OpaqueEffects::memory;
  return hpc::OpaqueEffects::unknown;
}

StringRef constructOf(const Expr *expression) {
  const auto *allocation = dyn_cast<CXXNewExpr>(expression);
  if (allocation && allocation->getNumPlacementArgs())
    return hpc::placementNewConstruct;
  if (allocation && allocation->getArraySize())
    return hpc::newArrayConstruct;
  return expression->getStmtClassName();
}

bool namesFunction(const Stmt *statement) {
  const auto *name = dyn_cast_or_null<DeclRefExpr>(statement);
  return name ? isa<FunctionDecl>(name->getDecl())
              : statement && llvm::any_of(statement->children(), namesFunction);
}

/// Empty unless the list sets one field after another.
SmallVector<StringRef> fieldsSetBy(const InitListExpr *list) {
  const RecordDecl *record = list->getType()->getAsRecordDecl();
  SmallVector<StringRef> names;
  if (record && !record->isUnion() && !list->isTransparent())
    for (const FieldDecl *field : record->fields())
      names.push_back(field->getName());
  return names.size() == list->getNumInits() ? names : SmallVector<StringRef>();
}

} // namespace

mlir::Type BodyLowering::typeOf(const Expr *expression) {
  mlir::Type type = unit.lowerType(expression->getType());
  return expression->isGLValue() ? hpc::RefType::get(builder.getContext(), type) : type;
}

hpc::TextLoc BodyLowering::locate(const Expr *expression, ArrayRef<hpc::SpanAttr> marks) {
  return map.locate(expression->getBeginLoc(), map.spanOf(expression->getSourceRange()), marks);
}

mlir::Value BodyLowering::lowerValue(const Expr *expression) {
  if (mlir::Value value = lower(expression))
    return value;
  return hpc::OpaqueOp::create(builder, locateStart(expression), builder.getNoneType(), "void",
                               hpc::OpaqueEffects::none, mlir::ValueRange())
      .getResult();
}

mlir::Value BodyLowering::lowerObject(const Expr *expression) {
  mlir::Value value = lowerValue(expression);
  if (isa<hpc::RefType>(value.getType()))
    return value;
  return hpc::TemporaryOp::create(builder, locate(expression),
                                  hpc::RefType::get(builder.getContext(), value.getType()), value);
}

mlir::Value BodyLowering::lower(const Expr *expression) {
  if (expression->getType().isNull())
    return {};
  if (const Expr *inner = wrapped(expression))
    return lower(inner);
  if (isLiteral(expression)) {
    if (mlir::Value constant = lowerConstant(expression))
      return constant;
  } else if (const auto *string = dyn_cast<clang::StringLiteral>(expression)) {
    if (string->isOrdinary())
      return hpc::ConstantOp::create(builder, locate(string), typeOf(string),
                                     builder.getStringAttr(string->getString()));
    return opaque(string, hpc::OpaqueEffects::none);
  } else if (const auto *defaulted = dyn_cast<CXXDefaultArgExpr>(expression)) {
    // The call has no text for it, and the declaration's text serves other calls too.
    mlir::Value value = lowerValue(defaulted->getExpr());
    return hpc::CastOp::create(builder, map.locate(defaulted->getUsedLocation()), value.getType(),
                               value, mlir::StringAttr());
  } else if (const auto *parentheses = dyn_cast<ParenExpr>(expression)) {
    return lowerParentheses(parentheses);
  } else if (const auto *name = dyn_cast<DeclRefExpr>(expression)) {
    return lowerName(name, name->getDecl());
  } else if (const auto *member = dyn_cast<MemberExpr>(expression)) {
    return lowerMember(member);
  } else if (isa<CXXThisExpr>(expression)) {
    auto self = hpc::ThisOp::create(builder, locate(expression), typeOf(expression));
    if (unit.layouts)
      unit.layouts->noteObject(self, expression->getType()->getPointeeType());
    return self;
  } else if (const auto *conversion = dyn_cast<CastExpr>(expression)) {
    return lowerCast(conversion);
  } else if (const auto *unary = dyn_cast<UnaryOperator>(expression)) {
    return lowerUnary(unary);
  } else if (const auto *binary = dyn_cast<BinaryOperator>(expression)) {
    return lowerBinary(binary);
  } else if (const auto *select = dyn_cast<ConditionalOperator>(expression)) {
    return lowerSelect(select, select->getCond(), select->getTrueExpr(), select->getFalseExpr());
  } else if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(expression)) {
    if (subscript->getBase()->getType()->isPointerType()) {
      SmallVector<mlir::Value> parts = lowerAll({subscript->getBase(), subscript->getIdx()});
      return hpc::SubscriptOp::create(builder, locate(subscript), typeOf(subscript), parts[0],
                                      parts[1]);
    }
  } else if (const auto *call = dyn_cast<CallExpr>(expression)) {
    return lowerCall(call);
  } else if (const auto *construction = dyn_cast<CXXConstructExpr>(expression)) {
    return lowerConstruction(construction);
  } else if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(expression)) {
    return lowerObject(temporary->getSubExpr());
  } else if (const auto *bound = dyn_cast<CXXBindTemporaryExpr>(expression)) {
    noteDestructor(bound->getType(), bound->getBeginLoc(), {});
    return lower(bound->getSubExpr());
  }
  return lowerOpaque(expression);
}

/// Each constant of the API table is a macro whose whole body is in parentheses.
const api::Name *BodyLowering::apiConstantOf(const ParenExpr *expression) {
  SourceLocation open = map.writtenAt(expression->getLParen());
  if (!open.isMacroID() || map.spellingOrigin(open) != SourceMap::Origin::Runtime ||
      !map.sources.isAtStartOfImmediateMacroExpansion(open))
    return nullptr;
  const api::Name *name =
      api::findReplacement(Lexer::getImmediateMacroName(open, map.sources, unit.ast.getLangOpts()));
  return name && name->kind == api::Kind::Constant ? name : nullptr;
}

/// The constant that the program's own constants and enumerators lead to, if any.
const api::Name *BodyLowering::apiConstantBehind(const Expr *expression) {
  constexpr int longestChain = 16;
  for (int step = 0; expression && step < longestChain; ++step) {
    expression = expression->IgnoreCasts();
    const auto *use = dyn_cast<DeclRefExpr>(expression);
    if (const auto *parentheses = dyn_cast<ParenExpr>(expression)) {
      if (const api::Name *name = apiConstantOf(parentheses))
        return name;
      expression = parentheses->getSubExpr();
    } else if (const auto *variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr) {
      expression = variable->getAnyInitializer();
    } else {
      const auto *enumerator = use ? dyn_cast<EnumConstantDecl>(use->getDecl()) : nullptr;
      expression = enumerator ? enumerator->getInitExpr() : nullptr;
    }
  }
  return nullptr;
}

mlir::Value BodyLowering::lowerParentheses(const ParenExpr *expression) {
  if (const api::Name *name = apiConstantOf(expression))
    return hpc::ApiConstantOp::create(builder, locate(expression), typeOf(expression),
                                      name->legacy);

  mlir::Value value = lower(expression->getSubExpr());
  // With `#define N (64)`, the operand is written as `N`: take the parentheses into its span. Those
  // that a macro puts around its parameter are no part of the argument, though.
  mlir::Operation *op = value ? value.getDefiningOp() : nullptr;
  if (op && !isa<hpc::VarOp, hpc::BindOp>(op)) {
    hpc::TextLoc inner = hpc::textOf(op);
    hpc::SpanAttr span = map.spanOf(expression->getSourceRange());
    if (span && (!span.getInMacroBody() || !inner.getSpan() || inner.getSpan().getInMacroBody()))
      op->setLoc(hpc::TextLoc::get(builder.getContext(), inner.getFile(), inner.getLine(),
                                   inner.getColumn(), span, inner.getMarks(), 0, {}));
  }
  return value;
}

/// Null unless `expression` is a number that is known at compile time.
mlir::Value BodyLowering::lowerConstant(const Expr *expression) {
  mlir::Type type = typeOf(expression);
  Expr::EvalResult result;
  if (!type.isIntOrFloat() || expression->isValueDependent() ||
      !expression->EvaluateAsRValue(result, unit.ast) || result.HasSideEffects)
    return {};
  mlir::Attribute value;
  if (result.Val.isInt())
    value =
        builder.getIntegerAttr(type, result.Val.getInt().extOrTrunc(type.getIntOrFloatBitWidth()));
  else if (result.Val.isFloat())
    value = builder.getFloatAttr(type, result.Val.getFloat());
  else
    return {};
  auto constant = hpc::ConstantOp::create(builder, locate(expression), type, value);
  if (const api::Name *name = apiConstantBehind(expression))
    constant->setAttr(hpc::standsForAttribute, builder.getStringAttr(name->legacy));
  return constant;
}

/// The object that a reference member or global stands for.
mlir::Value BodyLowering::followReference(const Expr *use, mlir::Value reference) {
  return opaque(use, hpc::OpaqueEffects::none, reference, "reference");
}

mlir::Value BodyLowering::lowerName(const Expr *use, const ValueDecl *declaration) {
  if (mlir::Value known = variables.lookup(declaration))
    return known;
  if (isa<EnumConstantDecl>(declaration)) {
    if (const api::Name *name = unit.apiNameOf(declaration))
      return hpc::ApiConstantOp::create(builder, locate(use), typeOf(use), name->legacy);
    if (mlir::Value constant = lowerConstant(use))
      return constant;
  } else if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
    return hpc::SymbolOp::create(builder, locate(use), typeOf(use), unit.symbolFor(function));
  } else if (const auto *variable = dyn_cast<VarDecl>(declaration)) {
    if (variable->isFileVarDecl() || variable->isLocalExternDecl()) {
      mlir::Value global =
          hpc::SymbolOp::create(builder, locate(use), typeOf(use), unit.symbolFor(variable));
      return variable->getType()->isReferenceType() ? followReference(use, global) : global;
    }
    // A variable of an enclosing function, or one that is used in its own initializer.
    auto atEntry = mlir::OpBuilder::atBlockBegin(entry);
    auto type = hpc::RefType::get(builder.getContext(), unit.lowerType(use->getType()));
    auto outer = hpc::BindOp::create(atEntry, map.locate(variable->getLocation()), type,
                                     variable->getNameAsString(), {});
    if (unit.layouts)
      unit.layouts->noteObject(outer, use->getType());
    return variables[variable] = outer;
  } else if (const auto *binding = dyn_cast<BindingDecl>(declaration)) {
    if (mlir::Value whole = variables.lookup(binding->getDecomposedDecl()))
      return followReference(use, whole);
  }
  return opaque(use, hpc::OpaqueEffects::none);
}

mlir::Value BodyLowering::lowerMember(const MemberExpr *expression) {
  const ValueDecl *member = expression->getMemberDecl();
  mlir::Value base = lowerValue(expression->getBase());
  if (!isa<FieldDecl>(member))
    return lowerName(expression, member);
  mlir::Value field = hpc::MemberOp::create(builder, locate(expression), typeOf(expression), base,
                                            member->getNameAsString());
  if (map.workspace.isOptimized() &&
      (cast<FieldDecl>(member)->getParent()->isUnion() || cast<FieldDecl>(member)->isBitField()))
    field.getDefiningOp()->setAttr(hpc::overlaidAttribute, builder.getUnitAttr());
  return member->getType()->isReferenceType() ? followReference(expression, field) : field;
}

mlir::Value BodyLowering::lowerCast(const CastExpr *expression) {
  const Expr *operand = expression->getSubExpr();
  CastKind kind = expression->getCastKind();
  const auto *written = dyn_cast<ExplicitCastExpr>(expression);
  if (!written && kind == CK_LValueToRValue)
    return lowerLoad(expression, operand);
  if (unit.layouts)
    unit.layouts->noteCast(operand->getType(), expression->getType());
  mlir::Value value = lower(operand);
  if (!value || (!written && value.getType() == typeOf(expression)))
    return value;
  return hpc::CastOp::create(builder, locate(expression), typeOf(expression), value,
                             written
                                 ? builder.getStringAttr(unit.spell(written->getTypeAsWritten()))
                                 : mlir::StringAttr());
}

mlir::Value BodyLowering::lowerLoad(const Expr *load, const Expr *object) {
  if (mlir::Value index = lowerIndex(load, object->IgnoreParens()))
    return index;
  if (const auto *name = dyn_cast<DeclRefExpr>(object->IgnoreParens());
      name && name->isNonOdrUse() == NOUR_Constant)
    if (mlir::Value constant = lowerConstant(load))
      return constant;
  mlir::Value source = lowerObject(object);
  return hpc::LoadOp::create(builder, locate(load), typeOf(load), source,
                             object->getType().isVolatileQualified());
}

/// Null unless `object` is written as `threadIdx.x` or one of its kin.
mlir::Value BodyLowering::lowerIndex(const Expr *load, const Expr *object) {
  const auto *member = dyn_cast<MemberExpr>(object);
  const auto *name = member ? dyn_cast<DeclRefExpr>(member->getBase()->IgnoreParens()) : nullptr;
  if (!name || name->hasQualifier() || !unit.isRuntimeName(name->getDecl()))
    return {};
  StringRef variable = name->getDecl()->getName();
  auto dimension = hpc::symbolizeDimension(member->getMemberDecl()->getNameAsString());
  if (!dimension || !hpc::isIndexVariable(variable))
    return {};
  if (variable == "threadIdx")
    return hpc::ThreadIdOp::create(builder, locate(load), typeOf(load), *dimension);
  if (variable == "blockIdx")
    return hpc::BlockIdOp::create(builder, locate(load), typeOf(load), *dimension);
  if (variable == "blockDim")
    return hpc::BlockDimOp::create(builder, locate(load), typeOf(load), *dimension);
  return hpc::GridDimOp::create(builder, locate(load), typeOf(load), *dimension);
}

mlir::Value BodyLowering::lowerUnary(const UnaryOperator *expression) {
  const Expr *operand = expression->getSubExpr();
  StringRef spelling = UnaryOperator::getOpcodeStr(expression->getOpcode());
  if (expression->isIncrementDecrementOp())
    return lowerAssignment(expression, operand, spelling, nullptr, expression->isPostfix());
  if (expression->isArithmeticOp()) {
    mlir::Value value = lowerValue(operand);
    return hpc::UnaryOp::create(builder, locate(expression), typeOf(expression), spelling, value);
  }
  if (expression->getOpcode() == UO_Extension)
    return lower(operand);
  if (expression->getOpcode() == UO_AddrOf) {
    mlir::Value object = lowerObject(operand);
    return hpc::AddressOfOp::create(builder, locate(expression), typeOf(expression), object);
  }
  if (expression->getOpcode() == UO_Deref && operand->getType()->isPointerType()) {
    mlir::Value pointer = lowerValue(operand);
    return hpc::DerefOp::create(builder, locate(expression), typeOf(expression), pointer);
  }
  return lowerOpaque(expression);
}

mlir::Value BodyLowering::lowerBinary(const BinaryOperator *expression) {
  const Expr *left = expression->getLHS(), *right = expression->getRHS();
  if (expression->isAssignmentOp())
    return lowerAssignment(expression, left, expression->getOpcodeStr(), right);
  if (expression->getOpcode() == BO_LAnd)
    return lowerSelect(expression, left, right, nullptr);
  if (expression->getOpcode() == BO_LOr)
    return lowerSelect(expression, left, nullptr, right);
  if (expression->isPtrMemOp())
    return lowerOpaque(expression);
  SmallVector<mlir::Value> operands = lowerAll({left, right});
  return hpc::BinaryOp::create(builder, locate(expression), typeOf(expression), operands[0],
                               expression->getOpcodeStr(), operands[1]);
}

mlir::Value BodyLowering::lowerAssignment(const Expr *assignment, const Expr *object,
                                          StringRef spelling, const Expr *value, bool postfix) {
  mlir::Value source = value ? lowerValue(value) : mlir::Value();
  // The trivial assignment of a class takes its source by reference.
  if (source && value->isGLValue())
    source = hpc::LoadOp::create(builder, locate(value), unit.lowerType(value->getType()), source,
                                 value->getType().isVolatileQualified());
  mlir::Value target = lowerObject(object);
  return hpc::AssignOp::create(builder, locate(assignment), typeOf(assignment), target, spelling,
                               source, postfix, object->getType().isVolatileQualified());
}

/// A missing branch is that of `&&` or `||` in which the condition decides.
mlir::Value BodyLowering::lowerSelect(const Expr *select, const Expr *condition,
                                      const Expr *whenTrue, const Expr *whenFalse) {
  mlir::Value holds = lowerValue(condition);
  auto op = hpc::SelectOp::create(builder, locate(select), typeOf(select), holds);
  for (auto [region, branch] :
       {std::pair(&op.getWhenTrue(), whenTrue), {&op.getWhenFalse(), whenFalse}})
    fill(*region, [&] {
      mlir::Value value = branch ? lower(branch) : mlir::Value();
      hpc::YieldOp::create(builder, locateStart(select), value);
    });
  return op;
}

mlir::Value BodyLowering::opaque(const Expr *expression, hpc::OpaqueEffects effects,
                                 mlir::ValueRange inputs, StringRef construct) {
  return hpc::OpaqueOp::create(builder, locate(expression), typeOf(expression),
                               construct.empty() ? expression->getStmtClassName() : construct,
                               effects, inputs)
      .getResult();
}

mlir::Value BodyLowering::lowerOpaque(const Expr *expression) {
  // A table of numbers would give an op for each, and no analysis anything to work on.
  constexpr unsigned longestList = 64;
  const auto *list = dyn_cast<InitListExpr>(expression);
  if (list && list->getNumInits() > longestList && !list->isValueDependent() &&
      list->isConstantInitializer(unit.ast, /*ForRef=*/false) && !namesFunction(list))
    return opaque(list, hpc::OpaqueEffects::none);

  SmallVector<const Expr *> operands;
  if (const auto *lambda = dyn_cast<LambdaExpr>(expression))
    llvm::append_range(operands, lambda->capture_inits());
  else if (!isLiteral(expression))
    for (const Stmt *child : expression->children())
      operands.push_back(dyn_cast_or_null<Expr>(child));
  if (list)
    operands.push_back(list->getArrayFiller());
  llvm::erase(operands, nullptr);

  mlir::Value value =
      opaque(expression, effectsOf(expression), lowerAll(operands), constructOf(expression));
  if (auto fields = list ? fieldsSetBy(list) : SmallVector<StringRef>(); !fields.empty())
    value.getDefiningOp()->setAttr(hpc::fieldsAttribute, builder.getStrArrayAttr(fields));
  if (const auto *statements = dyn_cast<StmtExpr>(expression)) {
    ++valueBlocks;
    fill(value.getDefiningOp()->getRegion(0), [&] { lowerContents(statements->getSubStmt()); });
    --valueBlocks;
  }
  return value;
}

} // namespace hpcm::frontend
