#include "BodyLowering.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

ArrayRef<const Expr *> argumentsOf(const CallExpr *call) {
  return {call->getArgs(), call->getNumArgs()};
}

mlir::Value valueOf(mlir::Operation *op) {
  return op->getNumResults() ? op->getResult(0) : mlir::Value();
}

bool isDispatchedAtRunTime(const CallExpr *call, const CXXMethodDecl *method) {
  const auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParens());
  return method && method->isVirtual() && !(member && member->hasQualifier());
}

} // namespace

SmallVector<mlir::Value> BodyLowering::lowerAll(ArrayRef<const Expr *> expressions) {
  return llvm::map_to_vector(expressions, [&](const Expr *part) { return lowerValue(part); });
}

SmallVector<mlir::Type, 1> BodyLowering::resultOf(const Expr *expression) {
  if (expression->getType()->isVoidType())
    return {};
  return {typeOf(expression)};
}

mlir::Value BodyLowering::lowerCall(const CallExpr *call) {
  if (const auto *launch = dyn_cast<CUDAKernelCallExpr>(call)) {
    lowerLaunch(launch);
    return {};
  }
  // Clang also gives a direct callee for `(*function)(...)`, but never for a pointer variable.
  const FunctionDecl *callee = call->getDirectCallee();
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (!callee)
    return lowerOpaque(call);
  if (isDispatchedAtRunTime(call, method))
    return lowerVirtualCall(call, method);
  if (const api::Name *function = unit.apiNameOf(callee); function && !function->op.empty())
    return lowerApiCall(call, *function);
  if (method && method->isTrivial() && isa<CXXOperatorCallExpr>(call))
    return lowerAssignment(call, call->getArg(0), "=", call->getArg(1));

  SmallVector<mlir::Value> arguments;
  const auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParenImpCasts());
  if (member) {
    mlir::Value object = lowerValue(member->getBase());
    if (isa<CXXMemberCallExpr>(call))
      arguments.push_back(object);
  }
  arguments.append(lowerAll(argumentsOf(call)));
  bool implicit = member || call->getStmtClass() != Stmt::CallExprClass;
  return valueOf(hpc::CallOp::create(builder, locate(call), resultOf(call),
                                     unit.symbolFor(callee).getValue(), arguments, implicit));
}

mlir::Value BodyLowering::lowerVirtualCall(const CallExpr *call, const CXXMethodDecl *method) {
  const auto *member = dyn_cast<CXXMemberCallExpr>(call);
  if (!member)
    return lowerOpaque(call);
  SmallVector<mlir::Value> operands = {lowerName(call->getCallee(), method),
                                       lowerValue(member->getImplicitObjectArgument())};
  operands.append(lowerAll(argumentsOf(call)));
  return opaque(call, hpc::OpaqueEffects::unknown, operands, hpc::virtualCallConstruct);
}

mlir::Value BodyLowering::lowerApiCall(const CallExpr *call, const api::Name &function) {
  SmallVector<mlir::Value> arguments = lowerAll(argumentsOf(call));
  hpc::SpanAttr name;
  if (const auto *reference = dyn_cast<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts()))
    name = map.spanOf(map.sources.getSpellingLoc(map.writtenAt(reference->getLocation())));
  return valueOf(
      hpc::createApiCall(builder, locate(call, name), function, arguments, resultOf(call)));
}

void BodyLowering::lowerLaunch(const CUDAKernelCallExpr *launch) {
  const CallExpr *configuration = launch->getConfig();
  mlir::Value kernel = lowerValue(launch->getCallee()->IgnoreParenImpCasts());
  SmallVector<mlir::Value> settings = lowerAll(argumentsOf(configuration));
  SmallVector<mlir::Value> arguments = lowerAll(argumentsOf(launch));

  // Each chevron is the body of a macro that stands in its place.
  auto written = [&](SourceLocation chevron) {
    while (map.sources.isMacroArgExpansion(chevron))
      chevron = map.sources.getImmediateSpellingLoc(chevron);
    return map.sources.getSpellingLoc(map.sources.getImmediateExpansionRange(chevron).getBegin());
  };
  SourceLocation open = configuration->getBeginLoc(), close = configuration->getRParenLoc();
  SmallVector<hpc::SpanAttr> marks;
  // In migrated code, the chevrons are those of our own `hpcmLaunch`.
  if (map.spellingOrigin(written(open)) != SourceMap::Origin::Legacy)
    marks = {map.spanOf({launch->getCallee()->getBeginLoc(), close}, SourceMap::Prefer::Innermost),
             map.spanOf(written(open)), map.spanOf(written(close))};
  std::string name;
  llvm::raw_string_ostream stream(name);
  if (!isa<ParenExpr>(launch->getCallee()->IgnoreImpCasts()))
    launch->getCallee()->printPretty(stream, nullptr, unit.ast.getPrintingPolicy());
  hpc::LaunchOp::create(builder, locate(launch, marks), kernel, settings[0], settings[1],
                        settings[2], settings[3], arguments, StringRef(name).contains(','));
}

mlir::Value BodyLowering::lowerConstruction(const CXXConstructExpr *construction) {
  const CXXConstructorDecl *constructor = construction->getConstructor();
  ArrayRef<const Expr *> arguments(construction->getArgs(), construction->getNumArgs());
  // For `T variable(a, b)`, Clang's range starts at the variable, which is no part of the value.
  bool isExpression = isa<CXXTemporaryObjectExpr>(construction) ||
                      (construction->getParenOrBraceRange().isInvalid() && !arguments.empty() &&
                       construction->getBeginLoc() == arguments.front()->getBeginLoc());
  hpc::TextLoc location = isExpression ? locate(construction) : locateStart(construction);
  mlir::Type type = typeOf(construction);
  if (!constructor->isTrivial()) {
    SmallVector<mlir::Value> values = lowerAll(arguments);
    return valueOf(hpc::CallOp::create(builder, location, type,
                                       unit.symbolFor(constructor).getValue(), values,
                                       /*implicit=*/true));
  }
  if (arguments.empty())
    return valueOf(hpc::OpaqueOp::create(builder, location, type, "default value",
                                         hpc::OpaqueEffects::none, mlir::ValueRange()));
  mlir::Value source = lowerObject(arguments.front());
  return hpc::LoadOp::create(builder, location, type, source,
                             arguments.front()->getType().isVolatileQualified());
}

void BodyLowering::noteDestructor(QualType type, SourceLocation at, mlir::Value object) {
  const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor() ||
      !record->getDestructor())
    return;
  hpc::TextLoc location = map.locate(at);
  auto later = hpc::OpaqueOp::create(builder, location, mlir::Type(), "end of life",
                                     hpc::OpaqueEffects::memory, mlir::ValueRange());
  fill(later.getBody(), [&] {
    hpc::CallOp::create(builder, location, mlir::TypeRange(),
                        unit.symbolFor(record->getDestructor()).getValue(),
                        object ? mlir::ValueRange(object) : mlir::ValueRange(), /*implicit=*/true);
  });
}

} // namespace hpcm::frontend
