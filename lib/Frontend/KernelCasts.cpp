#include "KernelCasts.h"

#include "UnitLowering.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

bool mayBeKernel(const Expr *pointer) {
  if (const auto *named = dyn_cast_or_null<FunctionDecl>(pointer->getReferencedDeclOfCallee()))
    return isKernel(named);
  if (!pointer->getType()->isFunctionPointerType())
    return false;
  const auto *type = pointer->getType()->getPointeeType()->getAs<FunctionProtoType>();
  return type && type->getReturnType()->isVoidType() && !type->isVariadic() &&
         llvm::all_of(type->param_types(), [](QualType parameter) {
           const CXXRecordDecl *record = parameter->getAsCXXRecordDecl();
           return !parameter->isReferenceType() && !parameter->isIncompleteType() &&
                  !(record && record->hasUserDeclaredMoveConstructor() &&
                    !record->hasUserDeclaredCopyConstructor());
         });
}

class CastFinder : public ConstDynamicRecursiveASTVisitor {
public:
  explicit CastFinder(SourceMap &map) : map(map) { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(const Decl *declaration) override {
    if (!declaration ||
        (!isa<TranslationUnitDecl>(declaration) && !map.isInTree(declaration->getLocation())))
      return true;
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    return (function && isKernel(function)) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitExplicitCastExpr(const ExplicitCastExpr *cast) override {
    const Expr *operand = cast->getSubExpr();
    if (cast->getType()->isVoidPointerType() && !operand->isInstantiationDependent() &&
        mayBeKernel(operand))
      if (hpc::SpanAttr span = map.spanOf(operand->getSourceRange()))
        spans.insert(span);
    return true;
  }

  llvm::SetVector<mlir::Attribute> spans;

private:
  SourceMap &map;
};

} // namespace

void noteKernelCasts(UnitBuilder &unit, ASTContext &ast) {
  CastFinder finder(unit.map);
  finder.TraverseAST(ast);
  if (!finder.spans.empty())
    unit.unit->setAttr(hpc::castKernelsAttribute,
                       unit.atEnd().getArrayAttr(finder.spans.getArrayRef()));
}

} // namespace hpcm::frontend
