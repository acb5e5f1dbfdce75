#ifndef HPCM_LIB_FRONTEND_SOURCEMAP_H
#define HPCM_LIB_FRONTEND_SOURCEMAP_H

#include "hpcm/Frontend/Frontend.h"

#include "clang/Basic/LangOptions.h"
#include "clang/Basic/SourceManager.h"

namespace hpcm::frontend {

/// A file that Clang reads in another form than it has on disk.
struct PatchedFile {
  std::string checksum;
  std::vector<Edit> edits;
  std::string contents;
};

/// What the units of one command share.
struct Workspace {
  std::string root;
  HeaderFolders headers;
  /// Null for a preprocessed unit: its line markers name its places, and only its kernels matter.
  const ParsedTree *tree = nullptr;
  /// By path relative to the root.
  std::map<std::string, PatchedFile, std::less<>> patched = {};
  std::set<std::string> pathsAskedFor = {};
  bool kernelsOnly = !tree;

  bool isOptimized() const { return tree && tree->isOptimized; }
};

/// Translates Clang's locations into places and spans of the user's tree.
class SourceMap {
public:
  /// A generated file may use MPI and CUDA, because what it is made from is migrated.
  enum class Origin { Tree, Generated, Runtime, Legacy, Outside, NotAFile };

  SourceMap(const Workspace &workspace, const clang::SourceManager &sources,
            const clang::LangOptions &language, mlir::MLIRContext &context)
      : workspace(workspace), sources(sources), language(language), context(context) {}

  Origin originOf(clang::FileEntryRef file) { return describe(file).origin; }
  /// Of the file that spells the token at `location`.
  Origin spellingOrigin(clang::SourceLocation location);
  /// Whether `location`, or the macro use that it came from, is in a file of the tree.
  bool isInTree(clang::SourceLocation location);
  /// The path of a file of the tree, relative to its root.
  llvm::StringRef pathOf(clang::FileEntryRef file) { return describe(file).path; }
  std::string checksumOf(clang::FileID file);
  /// The offset on disk of a location in a file.
  unsigned offsetOf(clang::SourceLocation location, bool isEnd = false);

  enum class Prefer { Outermost, Innermost };
  /// One stretch of the tree's text that expands to exactly the tokens of `range`. Where macros
  /// give a choice, the outermost is the macro's use and the innermost is in its body.
  hpc::SpanAttr spanOf(clang::SourceRange range, Prefer prefer = Prefer::Outermost);

  hpc::TextLoc locate(clang::SourceLocation at, hpc::SpanAttr span = {},
                      llvm::ArrayRef<hpc::SpanAttr> marks = {});

  /// Where a token was written: past macro arguments, and past our macro for a legacy name.
  clang::SourceLocation writtenAt(clang::SourceLocation location);

  const Workspace &workspace;
  const clang::SourceManager &sources;

private:
  struct File {
    Origin origin = Origin::NotAFile;
    mlir::StringAttr path;
    const PatchedFile *patch = nullptr;
  };

  File describe(clang::FileEntryRef file);
  File describe(clang::SourceLocation fileLocation);
  llvm::SmallVector<clang::SourceLocation> widen(clang::SourceLocation location, bool isEnd);
  hpc::SpanAttr spanInOneContext(clang::SourceLocation begin, clang::SourceLocation end,
                                 Prefer prefer);

  const clang::LangOptions &language;
  mlir::MLIRContext &context;
  llvm::DenseMap<const clang::FileEntry *, File> files;
};

} // namespace hpcm::frontend

#endif
