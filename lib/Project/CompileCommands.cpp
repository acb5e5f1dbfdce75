#include "BuildSearch.h"
#include "SourceText.h"

#include "llvm/ADT/STLExtras.h"

namespace hpcm {
namespace {

constexpr const char *databaseName = "compile_commands.json";

/// Drops the commands for files that are not in the tree. A single file has neighbours, and a
/// database may cover more than the tree, so only the tree's own Makefile makes that a fault.
void keepTreeFiles(CompileCommands &commands, const SourceTree &tree, Diagnostics *diagnostics) {
  std::erase_if(commands, [&](const CompileCommand &command) {
    std::optional<std::string> path = pathWithin(tree.root, command.file);
    if (!path && diagnostics && usesApi(command.file, readFile(command.file)))
      diagnostics->add({{command.file},
                        Severity::Blocker,
                        "source-outside-tree",
                        "the build compiles this file, which uses MPI or CUDA and is outside the "
                        "tree; migrate a folder that holds it too"});
    return !path || !tree.find(*path);
  });
}

CompileCommands search(const SourceTree &tree, llvm::StringRef databaseFolder,
                       Diagnostics &diagnostics) {
  fs::path database = resolve(databaseFolder.empty() ? tree.root : databaseFolder.str());
  if (!fs::is_regular_file(database))
    database /= databaseName;
  if (!databaseFolder.empty() || fs::exists(database)) {
    CompileCommands commands = readCompilationDatabase(database, tree);
    keepTreeFiles(commands, tree, nullptr);
    if (!commands.empty())
      return commands;
    if (!databaseFolder.empty())
      fail(database, "it compiles no file of " + tree.root);
    diagnostics.add(
        {{databaseName},
         Severity::Warning,
         "stale-database",
         "it compiles no file of this tree and is not used; make it anew, or delete it"});
  }
  CompileCommands commands = recordMakeBuild(tree, diagnostics);
  keepTreeFiles(commands, tree, &diagnostics);
  if (!commands.empty())
    return commands;
  return guessCompileCommands(tree, [](const std::string &) { return true; });
}

} // namespace

llvm::Expected<CompileCommands> findCompileCommands(const SourceTree &tree,
                                                    llvm::StringRef databaseFolder,
                                                    llvm::ArrayRef<std::string> extraFlags,
                                                    Diagnostics &diagnostics) {
  return catchFailures<llvm::Expected<CompileCommands>>([&] {
    CompileCommands commands = search(tree, databaseFolder, diagnostics);
    // The user's relative paths start from where the user is, not from where the build runs.
    std::vector<std::string> flags = extraFlags.vec();
    for (size_t i = 0; i < flags.size(); ++i) {
      if (llvm::is_contained({"-I", "-isystem", "-iquote", "-idirafter"},
                             llvm::StringRef(flags[i])) &&
          i + 1 < flags.size() && fs::exists(resolve(flags[i + 1] + "/")))
        flags[i + 1] = resolve(flags[i + 1] + "/");
      else if (flags[i].size() > 2 && flags[i].starts_with("-I") &&
               fs::exists(resolve(flags[i].substr(2))))
        flags[i] = "-I" + resolve(flags[i].substr(2)).string();
    }
    for (CompileCommand &command : commands)
      for (const std::string &flag : flags)
        if (!flag.starts_with("-std=") ||
            llvm::StringRef(flag).contains("++") == (command.language != Language::C))
          command.flags.push_back(flag);
    llvm::sort(commands);
    commands.erase(llvm::unique(commands), commands.end());
    return commands;
  });
}

} // namespace hpcm
