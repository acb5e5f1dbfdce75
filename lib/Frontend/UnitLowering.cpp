#include "UnitLowering.h"

#include "BodyLowering.h"
#include "hpcm/Dialect/SourceFacts.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

/// The runtime's headers spell `__global__` and `__shared__` as annotations.
bool isAnnotated(const Decl *declaration, StringRef annotation) {
  return llvm::any_of(
      declaration->getMostRecentDecl()->specific_attrs<AnnotateAttr>(),
      [&](const AnnotateAttr *attribute) { return attribute->getAnnotation() == annotation; });
}

/// Finds what the tree's files define, and functions of theirs that have an API function's name.
class DefinitionFinder : public ConstDynamicRecursiveASTVisitor {
public:
  explicit DefinitionFinder(UnitLowering &lowering) : lowering(lowering) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(const Decl *declaration) override {
    if (!declaration || (!isa<TranslationUnitDecl>(declaration) &&
                         !lowering.map.isInTree(declaration->getLocation())))
      return true;
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(const FunctionDecl *function) override {
    if (function->doesThisDeclarationHaveABody() && isConcrete(function) &&
        !function->isDefaulted())
      functions.push_back(function);
    if (const api::Name *name = lowering.apiNameOf(function); name && name->isRenamed())
      lowering.unit.problem(function->getLocation(), "redeclared-name",
                            "'" + name->legacy +
                                "' is declared again here, which clashes with the runtime's macro "
                                "of that name; remove this declaration");
    acceptFallback(function);
    keepLookAlike(function, function->getLocation());
    return true;
  }

  bool VisitVarDecl(const VarDecl *variable) override {
    if (variable->isFileVarDecl() && variable->isThisDeclarationADefinition() &&
        isConcrete(variable))
      globals.push_back(variable);
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *use) override {
    return keepLookAlike(use->getDecl(), use->getLocation());
  }
  bool VisitMemberExpr(const MemberExpr *use) override {
    return keepLookAlike(use->getMemberDecl(), use->getMemberLoc());
  }

  std::vector<const FunctionDecl *> functions;
  std::vector<const VarDecl *> globals;

private:
  static bool isConcrete(const Decl *declaration) {
    return !declaration->isTemplated() && !declaration->isInvalidDecl();
  }

  /// A program may define a call itself where the library lacks it.
  void acceptFallback(const FunctionDecl *function) {
    if (!function->getIdentifier() || !function->doesThisDeclarationHaveABody() ||
        !function->getDeclContext()->getRedeclContext()->isTranslationUnit())
      return;
    const api::Name *name = api::findLegacy(function->getName());
    if (name && name->kind == api::Kind::Unsupported && name->isMessaging)
      lowering.unit.withdraw(api::describeUnsupported(name->legacy, name->advice, true));
  }

  /// Other declarations with such a name are renamed along with their uses, which also suits the
  /// stand-ins that a program defines for a build without MPI.
  bool keepLookAlike(const ValueDecl *declaration, SourceLocation at) {
    if (!isa<FunctionDecl>(declaration) || !declaration->getIdentifier() ||
        declaration->getDeclContext()->getRedeclContext()->isTranslationUnit())
      return true;
    if (api::findLegacy(declaration->getName()) || api::findReplacement(declaration->getName()))
      lowering.unit.keep(at);
    return true;
  }

  UnitLowering &lowering;
};

/// The bindings are thin wrappers, whose bodies hold the ops that their calls stand for.
bool isCxxBinding(const Decl *declaration) {
  const auto *space =
      dyn_cast<NamespaceDecl>(declaration->getDeclContext()->getEnclosingNamespaceContext());
  return (space && space->getName() == "HPCM") ||
         (space && space->getName() == "detail" && isCxxBinding(space) &&
          isa<CXXMethodDecl>(declaration) &&
          cast<CXXMethodDecl>(declaration)->getParent()->getName() == "Handle");
}

/// The marks of a function that can be given a twin beside it, which are none for any other.
SmallVector<hpc::SpanAttr> partsOf(const FunctionDecl *function, SourceMap &map) {
  const FunctionDecl *written = function->getTemplateInstantiationPattern();
  written = written ? written : function;
  const auto *body = dyn_cast_or_null<CompoundStmt>(written->getBody());
  if (!map.workspace.kernelsOnly || !body || isa<CXXMethodDecl>(written) ||
      !written->getIdentifier() || written->getQualifier() || written->isVariadic() ||
      written->getFriendObjectKind() != Decl::FOK_None || !written->getFunctionTypeLoc() ||
      function->getTemplateSpecializationKind() == TSK_ExplicitSpecialization)
    return {};
  SmallVector<hpc::SpanAttr> parts = {
      map.spanOf(body->getLBracLoc()), map.spanOf(body->getRBracLoc()),
      map.spanOf({written->getLocation(), written->getFunctionTypeLoc().getRParenLoc()})};
  if (const FunctionTemplateDecl *pattern = written->getDescribedFunctionTemplate())
    parts.push_back(map.spanOf(pattern->getTemplateParameters()->getSourceRange()));
  return parts;
}

bool isPure(const FunctionDecl *function) {
  unsigned builtin = function->getBuiltinID();
  const Builtin::Context &builtins = function->getASTContext().BuiltinInfo;
  return function->hasAttr<ConstAttr>() || function->hasAttr<PureAttr>() ||
         (builtin &&
          (builtins.isConst(builtin) || builtins.isConstWithoutErrnoAndExceptions(builtin) ||
           builtins.isConstWithoutExceptions(builtin)));
}

uint64_t constantArgumentsOf(const FunctionDecl *function) {
  SmallVector<bool> isConstant;
  if (const auto *method = dyn_cast<CXXMethodDecl>(function);
      method && method->isInstance() && !isa<CXXConstructorDecl>(method))
    isConstant.push_back(method->isConst());
  for (const ParmVarDecl *parameter : function->parameters())
    isConstant.push_back(parameter->getType()->isPointerOrReferenceType() &&
                         parameter->getType()->getPointeeType().isConstQualified());
  uint64_t bits = 0;
  for (auto [index, each] : llvm::enumerate(ArrayRef(isConstant).take_front(63)))
    bits |= uint64_t(each) << index;
  return bits;
}

void addSourceFacts(mlir::Operation *op, const FunctionDecl *function, bool isSystem) {
  mlir::Builder builder(op);
  const auto *method = dyn_cast<CXXMethodDecl>(function);
  // A call that the runtime lacks is static only in the headers that we parse against.
  const bool isInternal = !function->isExternallyVisible() &&
                          !(function->getIdentifier() && api::findLegacy(function->getName()));
  for (auto [name, holds] : {std::pair(hpc::internalAttribute, isInternal),
                             {hpc::systemAttribute, isSystem},
                             {hpc::noReturnAttribute, function->isNoReturn()},
                             {hpc::methodAttribute, method && method->isInstance()}})
    if (holds)
      op->setAttr(name, builder.getUnitAttr());
  if (uint64_t bits = constantArgumentsOf(function))
    op->setAttr(hpc::constantArgumentsAttribute, builder.getI64IntegerAttr(bits));
}

} // namespace

bool isKernel(const FunctionDecl *function) { return isAnnotated(function, "hpcm.kernel"); }

bool takesZero(QualType type) {
  return !type->getContainedDeducedType() &&
         (type->isPointerType() || (type->isRealType() && !type->isEnumeralType()));
}

hpc::Storage storageOf(const VarDecl *variable) {
  if (isAnnotated(variable, "hpcm.shared"))
    return hpc::Storage::shared;
  return variable->hasLocalStorage() ? hpc::Storage::automatic : hpc::Storage::global;
}

void UnitLowering::run() {
  if (map.workspace.tree && map.workspace.tree->hasCheckpoints)
    layouts.emplace(ast, map);
  DefinitionFinder finder(*this);
  finder.TraverseAST(ast);

  reachedFromKernel = true;
  for (const FunctionDecl *function : llvm::make_filter_range(finder.functions, isKernel))
    symbolFor(function);
  lowerPending();
  if (map.workspace.kernelsOnly)
    return;

  reachedFromKernel = false;
  for (const VarDecl *global : finder.globals)
    symbolFor(global);
  for (const FunctionDecl *function : finder.functions)
    symbolFor(function);
  lowerPending();
  if (layouts)
    layouts->finish(unit.unit);
}

void UnitLowering::lowerPending() {
  for (; !pending.empty(); pending.pop_front()) {
    auto [definition, region] = pending.front();
    BodyLowering body(*this, *region);
    if (const auto *function = dyn_cast<FunctionDecl>(definition))
      body.lowerFunction(function);
    else
      body.lowerInitializer(cast<VarDecl>(definition));
  }
}

bool UnitLowering::isRuntimeName(const NamedDecl *declaration) {
  const auto *first = cast<NamedDecl>(declaration->getCanonicalDecl());
  return first->getIdentifier() &&
         first->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
         map.spellingOrigin(map.sources.getExpansionLoc(first->getLocation())) ==
             SourceMap::Origin::Runtime;
}

const api::Name *UnitLowering::apiNameOf(const NamedDecl *declaration) {
  return isRuntimeName(declaration) ? api::findReplacement(declaration->getName()) : nullptr;
}

std::string UnitLowering::uniqueSymbol(const NamedDecl *declaration) {
  // The mangler needs a sound AST, and a unit with errors is never joined with others.
  std::string base = unit.unit.getIncomplete() ? "" : mangler.getName(declaration);
  if (base.empty())
    base = declaration->getNameAsString();
  std::string symbol = base;
  while (!symbolNames.insert(symbol).second)
    symbol = base + "." + std::to_string(symbolNames.size());
  return symbol;
}

static PrintingPolicy policyFor(const ASTContext &ast) {
  PrintingPolicy policy = ast.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  policy.SuppressUnwrittenScope = true;
  return policy;
}

std::string UnitLowering::sourceName(const NamedDecl *declaration) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  declaration->getNameForDiagnostic(stream, policyFor(ast), /*Qualified=*/true);
  return name;
}

std::string UnitLowering::spell(QualType type) { return type.getAsString(policyFor(ast)); }

mlir::FlatSymbolRefAttr UnitLowering::symbolFor(const FunctionDecl *function) {
  if (auto known = symbols.lookup(function->getCanonicalDecl()))
    return known;
  const FunctionDecl *definition = nullptr;
  bool hasBody =
      function->hasBody(definition) && !definition->isInvalidDecl() &&
      (reachedFromKernel || map.isInTree(definition->getLocation()) || isCxxBinding(definition));
  if (hasBody)
    function = definition;

  SmallVector<mlir::Type> parameters, results;
  for (const ParmVarDecl *parameter : function->parameters())
    parameters.push_back(lowerType(parameter->getType()));
  if (!function->getReturnType()->isVoidType())
    results.push_back(lowerType(function->getReturnType()));
  auto type = mlir::FunctionType::get(context, parameters, results);
  mlir::OpBuilder builder = unit.atEnd();
  std::string symbol = uniqueSymbol(function);
  mlir::StringAttr visibility = hasBody ? mlir::StringAttr() : builder.getStringAttr("private");

  mlir::Operation *op = nullptr;
  if (isKernel(function) && results.empty()) {
    SmallVector<hpc::SpanAttr> braces;
    if (const auto *body = dyn_cast_or_null<CompoundStmt>(function->getBody()))
      for (SourceLocation brace : {body->getLBracLoc(), body->getRBracLoc()})
        braces.push_back(map.spanOf(brace, SourceMap::Prefer::Innermost));
    op = hpc::KernelOp::create(builder, map.locate(function->getLocation(), {}, braces), symbol,
                               type, visibility, {}, {}, sourceName(function), {}, {});
  } else {
    bool takesCallback = llvm::any_of(function->parameters(), [](const ParmVarDecl *parameter) {
      return parameter->getType()->isFunctionPointerType();
    });
    SourceLocation declared = function->getCanonicalDecl()->getLocation();
    bool library = !hasBody && !takesCallback &&
                   (function->getBuiltinID() || isPure(function) ||
                    (function->isExternC() && map.sources.isInSystemHeader(declared) &&
                     map.spellingOrigin(declared) == SourceMap::Origin::Outside));
    op = hpc::FuncOp::create(
        builder,
        map.locate(function->getLocation(), {},
                   hasBody ? partsOf(function, map) : SmallVector<hpc::SpanAttr>()),
        symbol, type, visibility, {}, {}, sourceName(function), library && isPure(function),
        library);
    addSourceFacts(op, function,
                   function->getBuiltinID() ||
                       (map.sources.isInSystemHeader(declared) && !map.isInTree(declared)));
    if (layouts && (function->isImplicit() || function->isDefaulted()))
      op->setAttr(hpc::implicitAttribute, builder.getUnitAttr());
    if (map.workspace.isOptimized() && hasBody &&
        (function->getReturnType()->isVoidType() || takesZero(function->getReturnType())))
      op->setAttr(hpc::takesZeroAttribute, builder.getUnitAttr());
  }
  if (hasBody)
    pending.emplace_back(function, &op->getRegion(0));
  return symbols[function->getCanonicalDecl()] = mlir::FlatSymbolRefAttr::get(context, symbol);
}

mlir::FlatSymbolRefAttr UnitLowering::symbolFor(const VarDecl *global) {
  if (auto known = symbols.lookup(global->getCanonicalDecl()))
    return known;
  const VarDecl *initialized = nullptr;
  global->getAnyInitializer(initialized);
  mlir::OpBuilder builder = unit.atEnd();
  std::string symbol = uniqueSymbol(global);
  auto op =
      hpc::GlobalOp::create(builder, map.locate(global->getLocation()), symbol, sourceName(global),
                            storageOf(global), lowerType(global->getType()));
  if (!global->isExternallyVisible())
    op->setAttr(hpc::internalAttribute, builder.getUnitAttr());
  if (global->hasDefinition() != VarDecl::DeclarationOnly)
    op->setAttr(hpc::definedAttribute, builder.getUnitAttr());
  const bool isInTree = map.isInTree((initialized ? initialized : global)->getLocation());
  if (layouts && isInTree)
    layouts->noteVariable(op, global);
  if (!isInTree && initialized)
    op->setAttr(hpc::systemAttribute, builder.getUnitAttr());
  if (initialized && (isInTree || (isCxxBinding(initialized) && !reachedFromKernel)))
    pending.emplace_back(initialized, &op.getInitializer());
  return symbols[global->getCanonicalDecl()] = mlir::FlatSymbolRefAttr::get(context, symbol);
}

mlir::Type UnitLowering::lowerType(QualType written) {
  const clang::Type *type = written.getCanonicalType().getTypePtr();
  if (mlir::Type known = types.lookup(type))
    return known;
  auto lower = [&]() -> mlir::Type {
    if (type->isVoidType())
      return mlir::NoneType::get(context);
    if (type->isBooleanType())
      return mlir::IntegerType::get(context, 1);
    if (type->isIntegralOrEnumerationType() && !type->isIncompleteType() &&
        !type->isDependentType())
      return mlir::IntegerType::get(context, ast.getIntWidth(QualType(type, 0)),
                                    type->isSignedIntegerOrEnumerationType()
                                        ? mlir::IntegerType::Signed
                                        : mlir::IntegerType::Unsigned);
    if (type->isSpecificBuiltinType(BuiltinType::Float))
      return mlir::Float32Type::get(context);
    if (type->isSpecificBuiltinType(BuiltinType::Double))
      return mlir::Float64Type::get(context);
    if (type->isPointerType())
      return hpc::PointerType::get(context, lowerType(type->getPointeeType()));
    if (type->isReferenceType())
      return hpc::RefType::get(context, lowerType(type->getPointeeType()));
    if (const auto *array = dyn_cast<clang::ArrayType>(type)) {
      const auto *sized = dyn_cast<ConstantArrayType>(array);
      return hpc::ArrayType::get(context, lowerType(array->getElementType()),
                                 sized ? sized->getZExtSize() : 0);
    }
    return hpc::NamedType::get(context, spell(QualType(type, 0)));
  };
  mlir::Type lowered = lower();
  return types[type] = lowered;
}

} // namespace hpcm::frontend
