#ifndef HPCM_PROJECT_PROJECT_H
#define HPCM_PROJECT_PROJECT_H

#include "hpcm/Report/Diagnostic.h"

#include "llvm/Support/Error.h"

#include <map>
#include <memory>
#include <optional>
#include <set>

namespace hpcm {

class TemporaryFolder;

enum class Language { C, Cxx, Cuda };

inline constexpr size_t maxSourceBytes = 32 << 20;

enum class FileKind {
  /// C, C++ or CUDA, with headers and the templates that the build fills in.
  Source,
  Makefile,
  CMake,
  /// A source that is larger than `maxSourceBytes`, and is carried over as it is.
  TooLarge,
  /// Carried over as it is: data, documents, symbolic links, folders.
  Other,
};

struct TreeFile {
  /// Relative to the root.
  std::string path;
  FileKind kind = FileKind::Other;
};

bool isFortran(const TreeFile &file);

/// The user's files, without the products of an old build and without OUT.
struct SourceTree {
  /// Absolute, with no symbolic link in it. For a single file, its folder.
  std::string root;
  /// Sorted by path.
  std::vector<TreeFile> files;
  /// The products of an old build that were found, sorted. A build folder counts as one.
  std::vector<std::string> leftOut = {};
  /// The names, without a folder, of the sources that the build makes from the tree's templates.
  std::set<std::string> templated = {};

  /// The file at `path`, which is relative to the root, or null.
  const TreeFile *find(llvm::StringRef path) const;
};

/// One way in which the build compiles one file.
struct CompileCommand {
  /// Absolute.
  std::string file;
  /// Absolute; the folder that relative paths in `flags` start from.
  std::string directory;
  Language language = Language::Cxx;
  /// Only what changes the parse (-D, -U, -I, -std, -fopenmp...), as Clang spells it.
  std::vector<std::string> flags;
  /// Set if `flags` name headers that the build generates. They last as long as this pointer.
  std::shared_ptr<const TemporaryFolder> generatedHeaders = nullptr;

  auto operator<=>(const CompileCommand &) const = default;
};

/// The temporary folder of the headers that the build generates for `command`; empty without any.
std::string generatedFolderOf(const CompileCommand &command);

/// New contents by path relative to the root.
using FileContents = std::map<std::string, std::string>;

/// Lists the folder or single file `source`. `output` is empty when nothing will be written.
llvm::Expected<SourceTree> scanTree(llvm::StringRef source, llvm::StringRef output);

struct BuildSearch {
  /// The folder of a `compile_commands.json`, if the user named one.
  std::string databaseFolder = {};
  /// These follow the flags that were found.
  std::vector<std::string> extraFlags = {};
  /// For cmake, configure or make.
  std::vector<std::string> buildOptions = {};
  /// The folder that holds our `bin`.
  std::string prefix = {};
};

/// Finds how the tree is compiled: from `compile_commands.json`, else by running its build in a
/// scratch copy, else by file ending.
llvm::Expected<std::vector<CompileCommand>>
findCompileCommands(const SourceTree &tree, const BuildSearch &search, Diagnostics &diagnostics);

/// Returns the build files that need a change, converted to use the compiler wrappers.
llvm::Expected<FileContents> convertBuildFiles(const SourceTree &tree, Diagnostics &diagnostics);

/// Fails if `output` is the source, holds it, or holds files and no manifest of ours.
llvm::Error checkOutputFolder(llvm::StringRef source, llvm::StringRef output);

/// Makes `output` a copy of the tree in which `contents` replace or add files. On any failure it is
/// left as it was.
llvm::Error writeTree(const SourceTree &tree, const FileContents &contents, llvm::StringRef output);

/// The hunks of a unified diff; empty if the two are the same.
std::string renderHunks(llvm::StringRef original, llvm::StringRef changed);

/// A patch for `git apply` that gives the tree's files these `contents`.
llvm::Expected<std::string> renderPatch(const SourceTree &tree, const FileContents &contents);

} // namespace hpcm

#endif
