#ifndef HPCM_LIB_FRONTEND_UNITBUILDER_H
#define HPCM_LIB_FRONTEND_UNITBUILDER_H

#include "SourceMap.h"
#include "hpcm/Dialect/Anchors.h"

#include "llvm/ADT/DenseSet.h"

namespace hpcm::frontend {

/// Adds to a unit the facts that belong to no function.
class UnitBuilder {
public:
  UnitBuilder(hpc::UnitOp unit, SourceMap &map) : unit(unit), map(map) {}

  mlir::OpBuilder atEnd() { return mlir::OpBuilder::atBlockEnd(unit.getBody()); }

  /// A problem outside the tree is placed at the line of the tree that included it.
  void problem(clang::SourceLocation at, llvm::StringRef id, const llvm::Twine &message,
               bool onlyOnUcx = false) {
    const clang::SourceManager &sources = map.sources;
    clang::SourceLocation inTree = sources.getFileLoc(at);
    while (inTree.isValid() && !map.isInTree(inTree))
      inTree = sources.getIncludeLoc(sources.getFileID(inTree));
    if (inTree.isInvalid())
      inTree = sources.getLocForStartOfFile(sources.getMainFileID());
    hpc::TextLoc location = map.locate(inTree);
    mlir::OpBuilder builder = atEnd();
    mlir::StringAttr text = builder.getStringAttr(message);
    if (added.insert({location, text}).second)
      hpc::ProblemOp::create(builder, location, id, text, onlyOnUcx);
  }

  /// For what only the CUDA toolkit and its libraries have.
  void needsCuda(clang::SourceLocation at, llvm::StringRef id, const llvm::Twine &message) {
    size_t known = added.size();
    problem(at, id, message);
    if (added.size() != known)
      unit.getBody()->back().setAttr(hpc::worksOnCudaAttribute, atEnd().getUnitAttr());
    lackLibrary();
  }

  /// Takes back each problem that has this message.
  void withdraw(llvm::StringRef message) {
    for (hpc::ProblemOp each : llvm::make_early_inc_range(unit.getOps<hpc::ProblemOp>()))
      if (each.getMessage() == message)
        each.erase();
  }

  void lackLibrary() { unit->setAttr(hpc::lacksLibraryAttribute, atEnd().getUnitAttr()); }

  void keep(clang::SourceLocation token) {
    hpc::TextLoc location = locateToken(token);
    mlir::OpBuilder builder = atEnd();
    if (location.getSpan() && added.insert({location, {}}).second)
      hpc::KeepOp::create(builder, location);
  }

  void paste(clang::SourceLocation fragment, llvm::StringRef made) {
    hpc::TextLoc location = locateToken(fragment);
    mlir::OpBuilder builder = atEnd();
    if (location.getSpan() && added.insert({location, builder.getStringAttr(made)}).second)
      hpc::PasteOp::create(builder, location, made);
  }

  hpc::UnitOp unit;
  SourceMap &map;

private:
  hpc::TextLoc locateToken(clang::SourceLocation token) {
    token = map.sources.getSpellingLoc(map.writtenAt(token));
    return map.locate(token, map.spanOf(token));
  }

  llvm::DenseSet<std::pair<mlir::Attribute, mlir::Attribute>> added;
};

} // namespace hpcm::frontend

#endif
