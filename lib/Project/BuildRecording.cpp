#include "BuildTools.h"
#include "SourceText.h"

#include "command_line/command_line.h"

#include "llvm/ADT/STLExtras.h"

namespace hpcm {
namespace {

CompileCommands commandsOf(const ScratchCopy::Run &run, const ScratchCopy &scratch,
                           const SourceTree &tree, const fs::path &makefile,
                           Diagnostics &diagnostics) {
  CompileCommands commands;
  for (const Invocation &invocation : run.invocations) {
    CompileCommands found;
    try {
      found =
          toCompileCommands(invocation, tree, std::bind_front(&ScratchCopy::toOriginal, &scratch));
    } catch (const command_line::UsageError &error) {
      diagnostics.add({{makefile},
                       Severity::Warning,
                       "build-not-understood",
                       "a command of this build is left out: " + std::string(error.what()) +
                           "; set the variables that the build needs, or pass -p"});
    }
    for (CompileCommand &command : found) {
      fs::path original = scratch.originalOf(command.file);
      std::error_code missing;
      if (original.empty() && !tree.templated.contains(fs::path(command.file).filename()) &&
          fs::exists(command.file, missing) && usesApi(command.file, readFile(command.file)))
        diagnostics.add({{makefile},
                         Severity::Blocker,
                         "generated-source",
                         "the build generates '" + fs::path(command.file).filename().string() +
                             "', which uses MPI or CUDA; change what generates it by hand"});
      command.file = original;
      if (std::error_code ignored; !fs::exists(command.directory, ignored))
        command.directory = original.parent_path();
      if (std::error_code ignored; fs::is_regular_file(original, ignored))
        commands.push_back(std::move(command));
    }
  }
  return commands;
}

} // namespace

CompileCommands recordBuild(const SourceTree &tree, const BuildSearch &search,
                            Diagnostics &diagnostics) {
  std::vector<BuildEntry> entries = findBuildEntries(tree, search.buildOptions);
  if (entries.empty())
    return {};
  ScratchCopy scratch(tree, search.prefix);
  CompileCommands commands;
  std::vector<fs::path> built;
  std::map<fs::path, std::pair<BuildEntry, std::string>> failures;
  for (const BuildEntry &entry : entries) {
    fs::path folder = entry.file.parent_path();
    if (llvm::any_of(built, [&](const fs::path &outer) { return pathWithin(outer, folder); }))
      continue;
    ScratchCopy::Run run = entry.run(entry.file, scratch, tree, search.buildOptions);
    CompileCommands found;
    if (!run.ranOutOfTime)
      found = commandsOf(run, scratch, tree, entry.file, diagnostics);
    if (found.empty()) {
      failures.try_emplace(folder, entry, run.ranOutOfTime ? "it ran out of time" : run.firstError);
    } else {
      built.push_back(folder);
      failures.erase(folder);
    }
    llvm::append_range(commands, found);
  }
  scratch.addGeneratedHeaders(commands);

  std::set<std::string> compiled;
  for (const CompileCommand &command : commands)
    compiled.insert(command.file);
  for (const auto &[folder, failure] : failures) {
    const auto &[entry, cause] = failure;
    // A tree with choices to make often has variants for libraries that are not installed.
    CompileCommands guessed = guessCompileCommands(tree, [&](const std::string &path,
                                                             bool usesApi) {
      return (usesApi || entry.tool == "make") && pathWithin(folder, path) &&
             llvm::none_of(built, [&](const fs::path &other) { return pathWithin(other, path); }) &&
             compiled.insert(fs::path(tree.root) / path).second;
    });
    if (!guessed.empty())
      diagnostics.add({{entry.file},
                       Severity::Warning,
                       "flags-guessed",
                       entry.tool.str() + " compiled nothing here" +
                           (cause.empty() ? "" : " (" + cause + ")") +
                           ", so the sources are parsed with guessed flags; give the build what it "
                           "needs with --build-option, or pass -p or -- FLAGS"});
    llvm::append_range(commands, guessed);
  }
  return commands;
}

} // namespace hpcm
