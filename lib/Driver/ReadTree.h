#ifndef HPCM_LIB_DRIVER_READTREE_H
#define HPCM_LIB_DRIVER_READTREE_H

#include "Session.h"
#include "hpcm/Driver/Driver.h"

namespace hpcm {

/// Fails if there is nothing to read, or the output folder cannot be used.
llvm::Expected<SourceTree> scanSources(const MigrateOptions &options);

/// A tree with its module and diagnostics: where a migration and a check both start.
struct ReadTree {
  ReadTree(const MigrateOptions &options, SourceTree tree)
      : options(options), tree(std::move(tree)) {}

  /// Parses the tree, and looks for bugs in it.
  llvm::Error read();
  llvm::Error readSource(llvm::StringRef path);
  /// Of code that fails only on one back end.
  Severity severityOn(llvm::StringRef backEnd) const;
  /// The master copy's own build will compile the migrated sources, and needs nothing else.
  bool servesOwnBuild() const { return options.isPreBuild && !options.databaseFolder.empty(); }
  /// Whether the checks saw all of the tree's active code.
  bool isWhollyChecked();

  /// Gives each its source line, and the back ends that it breaks.
  void completeDiagnostics();
  /// Prints them, and writes the SARIF file if one was asked for.
  llvm::Error publishDiagnostics();

  const MigrateOptions &options;
  SourceTree tree;
  FileContents sources;
  Session session;
  Diagnostics diagnostics;

private:
  llvm::Error parse();
  llvm::Error readModule();
  void addProblem(hpc::ProblemOp problem);
};

} // namespace hpcm

#endif
