#ifndef HPCM_LIB_PROJECT_BUILDSEARCH_H
#define HPCM_LIB_PROJECT_BUILDSEARCH_H

#include "hpcm/Project/Files.h"

#include "llvm/ADT/STLFunctionalExtras.h"

/// The ways to learn how a tree is compiled, one in each file.
namespace hpcm {

using CompileCommands = std::vector<CompileCommand>;

/// One run of a compiler.
struct Invocation {
  fs::path directory;
  /// With the compiler first, or a prefix such as ccache.
  std::vector<std::string> arguments;
};

/// Turns a folder that an invocation names into the folder to search when parsing.
using FolderMap = llvm::function_ref<fs::path(const fs::path &)>;

/// A command for each C, C++ or CUDA input, with all paths absolute. The inputs need not be in the
/// tree. Fails if the arguments make no sense.
CompileCommands toCompileCommands(const Invocation &invocation, const SourceTree &tree,
                                  FolderMap mapFolder);

struct DatabaseEntry {
  fs::path file;
  Invocation invocation;
};
std::vector<DatabaseEntry> readDatabaseEntries(const fs::path &file);

/// Reads a `compile_commands.json`.
CompileCommands readCompilationDatabase(const fs::path &file, const SourceTree &tree);

/// Runs the tree's build in a scratch copy, with compilers that only record their arguments.
CompileCommands recordBuild(const SourceTree &tree, const BuildSearch &search,
                            Diagnostics &diagnostics);

/// A command for each source file that `isWanted`, going by its ending and its includes. That is
/// also told whether the file or a header of it uses MPI or CUDA.
CompileCommands guessCompileCommands(const SourceTree &tree,
                                     llvm::function_ref<bool(const std::string &, bool)> isWanted);

} // namespace hpcm

#endif
