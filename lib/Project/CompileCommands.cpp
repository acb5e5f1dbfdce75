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

/// The user's relative include folders start from where the user is, if they are there.
std::vector<std::string> withAbsoluteFolders(std::vector<std::string> flags) {
  llvm::StringRef previous;
  for (std::string &flag : flags) {
    bool isSeparate = llvm::is_contained({"-I", "-isystem", "-iquote", "-idirafter"}, previous);
    size_t start = isSeparate ? 0 : 2;
    std::error_code ignored;
    if ((isSeparate || flag.starts_with("-I")) && fs::is_directory(flag.substr(start), ignored))
      flag = flag.substr(0, start) + resolve(flag.substr(start)).string();
    previous = flag;
  }
  return flags;
}

/// hpcm_migrate() marks the commands of its targets, in a database that may hold others.
void keepMarkedCommands(CompileCommands &commands) {
  auto isMarked = [](const CompileCommand &command) {
    return llvm::is_contained(command.flags, "-DHPCM_PRE_BUILD");
  };
  if (llvm::any_of(commands, isMarked))
    std::erase_if(commands, std::not_fn(isMarked));
}

CompileCommands find(const SourceTree &tree, const BuildSearch &search, Diagnostics &diagnostics) {
  llvm::StringRef databaseFolder = search.databaseFolder;
  fs::path database = resolve(databaseFolder.empty() ? tree.root : databaseFolder.str());
  if (!fs::is_regular_file(database))
    database /= databaseName;
  if (!databaseFolder.empty() || fs::exists(database)) {
    CompileCommands commands = readCompilationDatabase(database, tree);
    keepMarkedCommands(commands);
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
  CompileCommands commands = recordBuild(tree, search, diagnostics);
  keepTreeFiles(commands, tree, &diagnostics);
  if (!commands.empty())
    return commands;
  return guessCompileCommands(tree, [](const std::string &, bool) { return true; });
}

} // namespace

llvm::Expected<CompileCommands>
findCompileCommands(const SourceTree &tree, const BuildSearch &search, Diagnostics &diagnostics) {
  return catchFailures<llvm::Expected<CompileCommands>>([&] {
    CompileCommands commands = find(tree, search, diagnostics);
    std::vector<std::string> flags = withAbsoluteFolders(search.extraFlags);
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
