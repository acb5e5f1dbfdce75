#ifndef HPCM_LIB_FRONTEND_BODYLOWERING_H
#define HPCM_LIB_FRONTEND_BODYLOWERING_H

#include "Clang.h"
#include "UnitLowering.h"

namespace hpcm::frontend {

/// Lowers the body of one function, or the initializer of one global, into a region.
class BodyLowering {
public:
  BodyLowering(UnitLowering &unit, mlir::Region &region)
      : unit(unit), map(unit.map), builder(region.getContext()), entry(&region.emplaceBlock()) {
    builder.setInsertionPointToEnd(entry);
  }

  void lowerFunction(const clang::FunctionDecl *function);
  void lowerInitializer(const clang::VarDecl *global);

private:
  // Statements.cpp
  void lowerStatement(const clang::Stmt *statement, bool inBlock = false);
  void lowerContents(const clang::Stmt *statement);
  /// Without the statement that it labels.
  void lowerLabel(const clang::Stmt *label);
  void lowerIf(const clang::IfStmt *statement);
  void lowerLoop(const clang::Stmt *loop, const clang::VarDecl *conditionVariable,
                 const clang::Expr *condition, llvm::ArrayRef<const clang::Stmt *> body,
                 const clang::Expr *step);
  void lowerOtherStatement(const clang::Stmt *statement);
  void declare(const clang::VarDecl *variable, mlir::Value initial);
  void lowerDeclaration(const clang::VarDecl *variable);
  void fill(mlir::Region &region, llvm::function_ref<void()> build);
  /// Runs `build` in a new `hpc.scope`, if `needed`.
  void scoped(const clang::Stmt *statement, bool needed, llvm::function_ref<void()> build);

  // StatementAnchors.cpp
  /// These add an `hpc.statement`, in a unit that is lowered for a CPU.
  void anchor(const clang::Stmt *statement);
  void anchorLoop(const clang::ForStmt *loop);
  void anchorVariable(const clang::DeclStmt *statement, const clang::VarDecl *variable,
                      bool inBlock);

  // HostStatements.cpp
  /// Lowers the statements of a block, each after an `hpc.statement`. False if it is not to have
  /// any.
  bool lowerAnchored(const clang::CompoundStmt *block);
  void noteExtent(hpc::LoopOp op, const clang::Stmt *loop, const clang::Stmt *body);

  // Expressions.cpp
  /// An lvalue gives an `!hpc.ref`. Null for an expression that has no value.
  mlir::Value lower(const clang::Expr *expression);
  /// As `lower`, but never null.
  mlir::Value lowerValue(const clang::Expr *expression);
  /// As `lower`, but always an `!hpc.ref`.
  mlir::Value lowerObject(const clang::Expr *expression);
  const api::Name *apiConstantOf(const clang::ParenExpr *expression);
  const api::Name *apiConstantBehind(const clang::Expr *expression);
  mlir::Value lowerParentheses(const clang::ParenExpr *expression);
  mlir::Value lowerConstant(const clang::Expr *expression);
  mlir::Value lowerName(const clang::Expr *use, const clang::ValueDecl *declaration);
  mlir::Value lowerMember(const clang::MemberExpr *expression);
  mlir::Value lowerCast(const clang::CastExpr *expression);
  mlir::Value lowerLoad(const clang::Expr *load, const clang::Expr *object);
  mlir::Value lowerIndex(const clang::Expr *load, const clang::Expr *object);
  mlir::Value lowerUnary(const clang::UnaryOperator *expression);
  mlir::Value lowerBinary(const clang::BinaryOperator *expression);
  mlir::Value lowerAssignment(const clang::Expr *assignment, const clang::Expr *object,
                              llvm::StringRef spelling, const clang::Expr *value,
                              bool postfix = false);
  mlir::Value lowerSelect(const clang::Expr *select, const clang::Expr *condition,
                          const clang::Expr *whenTrue, const clang::Expr *whenFalse);
  mlir::Value lowerOpaque(const clang::Expr *expression);
  mlir::Value opaque(const clang::Expr *expression, hpc::OpaqueEffects effects,
                     mlir::ValueRange inputs = {}, llvm::StringRef construct = "");
  mlir::Value followReference(const clang::Expr *use, mlir::Value reference);
  mlir::Type typeOf(const clang::Expr *expression);
  hpc::TextLoc locate(const clang::Expr *expression, llvm::ArrayRef<hpc::SpanAttr> marks = {});
  hpc::TextLoc locateStart(const clang::Stmt *statement);

  // Calls.cpp
  mlir::Value lowerCall(const clang::CallExpr *call);
  mlir::Value lowerVirtualCall(const clang::CallExpr *call, const clang::CXXMethodDecl *method);
  mlir::Value lowerApiCall(const clang::CallExpr *call, const api::Name &function);
  void lowerLaunch(const clang::CUDAKernelCallExpr *launch);
  mlir::Value lowerConstruction(const clang::CXXConstructExpr *construction);
  /// Destructors run at the end of a scope; the op stands where the object's life begins.
  void noteDestructor(clang::QualType type, clang::SourceLocation at, mlir::Value object);
  llvm::SmallVector<mlir::Value> lowerAll(llvm::ArrayRef<const clang::Expr *> expressions);
  llvm::SmallVector<mlir::Type, 1> resultOf(const clang::Expr *expression);

  UnitLowering &unit;
  SourceMap &map;
  mlir::OpBuilder builder;
  mlir::Block *entry;
  /// Of the statement expressions that are being lowered, whose last statement is their value.
  unsigned valueBlocks = 0;
  llvm::DenseMap<const clang::ValueDecl *, mlir::Value> variables;
};

} // namespace hpcm::frontend

#endif
