#ifndef HPCM_LIB_PROJECT_BUILDSEARCH_H
#define HPCM_LIB_PROJECT_BUILDSEARCH_H

#include "Files.h"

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

/// Reads a `compile_commands.json`.
CompileCommands readCompilationDatabase(const fs::path &file, const SourceTree &tree);

/// Runs the tree's Makefiles in a scratch copy, with compilers that only record their arguments.
CompileCommands recordMakeBuild(const SourceTree &tree, Diagnostics &diagnostics);

/// A command for each source file that `isWanted`, going by its ending and its includes.
CompileCommands guessCompileCommands(const SourceTree &tree,
                                     llvm::function_ref<bool(const std::string &)> isWanted);

} // namespace hpcm

#endif
