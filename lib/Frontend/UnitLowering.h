#ifndef HPCM_LIB_FRONTEND_UNITLOWERING_H
#define HPCM_LIB_FRONTEND_UNITLOWERING_H

#include "TypeLayouts.h"
#include "UnitBuilder.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Mangle.h"
#include "llvm/ADT/StringSet.h"

#include <deque>

namespace hpcm::frontend {

bool isKernel(const clang::FunctionDecl *function);
bool takesZero(clang::QualType type);
hpc::Storage storageOf(const clang::VarDecl *variable);

/// Lowers the functions and globals of one AST, each when it is first needed.
class UnitLowering {
public:
  UnitLowering(UnitBuilder &unit, clang::ASTContext &ast)
      : unit(unit), map(unit.map), ast(ast), mangler(ast), context(unit.unit.getContext()) {}

  void run();

  mlir::FlatSymbolRefAttr symbolFor(const clang::FunctionDecl *function);
  mlir::FlatSymbolRefAttr symbolFor(const clang::VarDecl *global);
  mlir::Type lowerType(clang::QualType type);
  std::string spell(clang::QualType type);

  /// Whether the runtime's headers declare `declaration`, at global scope.
  bool isRuntimeName(const clang::NamedDecl *declaration);
  /// The row of the API table for `declaration`, or null.
  const api::Name *apiNameOf(const clang::NamedDecl *declaration);

  bool isInDeviceCode() const { return reachedFromKernel; }

  UnitBuilder &unit;
  SourceMap &map;
  clang::ASTContext &ast;
  /// Only in a unit that is to have checkpoints.
  std::optional<TypeLayouts> layouts;

private:
  std::string uniqueSymbol(const clang::NamedDecl *declaration);
  std::string sourceName(const clang::NamedDecl *declaration);
  void lowerPending();

  clang::ASTNameGenerator mangler;
  mlir::MLIRContext *context;
  /// While kernels and their callees are lowered, system headers' functions get bodies too.
  bool reachedFromKernel = false;
  llvm::DenseMap<const clang::Decl *, mlir::FlatSymbolRefAttr> symbols;
  llvm::DenseMap<const clang::Type *, mlir::Type> types;
  llvm::StringSet<> symbolNames;
  std::deque<std::pair<const clang::ValueDecl *, mlir::Region *>> pending;
};

} // namespace hpcm::frontend

#endif
