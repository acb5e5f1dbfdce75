#ifndef HPCM_LIB_FRONTEND_TYPELAYOUTS_H
#define HPCM_LIB_FRONTEND_TYPELAYOUTS_H

#include "Clang.h"
#include "SourceMap.h"
#include "hpcm/Dialect/Layouts.h"

#include "clang/AST/Mangle.h"

#include <deque>

namespace hpcm::frontend {

/// Gives a unit what checkpoints must know of its types and variables.
class TypeLayouts {
public:
  TypeLayouts(clang::ASTContext &ast, SourceMap &map);

  void noteVariable(mlir::Operation *op, const clang::VarDecl *variable);
  void noteObject(mlir::Operation *op, clang::QualType type);
  void noteCast(clang::QualType from, clang::QualType to);
  void finish(hpc::UnitOp unit);

private:
  /// Within a standard container, pointers to `base` lead to nodes of the layout `key`.
  struct Node {
    const clang::RecordDecl *base = nullptr;
    std::string key;
  };

  std::string keyOf(clang::QualType type);
  hpc::Layout describe(clang::QualType type);
  hpc::Layout describeRecord(const clang::RecordDecl *record, uint64_t size);
  std::optional<hpc::Layout> describeKnown(const clang::RecordDecl *record, uint64_t size);
  std::string runtimeNameOf(const clang::RecordDecl *record);
  Node nodeOf(const clang::RecordDecl *container);
  std::optional<std::string> keyOfLink(clang::QualType type, const Node &node);
  void addFields(const clang::RecordDecl *record, uint64_t offset, bool isWhole, Node node,
                 hpc::Layout &layout);
  void addField(const clang::FieldDecl *field, uint64_t offset, const Node &node,
                hpc::Layout &layout);
  bool holdsPointers(clang::QualType type);

  clang::ASTContext &ast;
  SourceMap &map;
  std::unique_ptr<clang::MangleContext> mangler;
  llvm::DenseMap<const clang::Type *, std::string> keys;
  std::map<std::string, hpc::Layout> layouts;
  std::deque<clang::QualType> pending;
  std::set<std::pair<std::string, std::string>> casts;
};

} // namespace hpcm::frontend

#endif
