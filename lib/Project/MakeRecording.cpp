#include "Makefile.h"
#include "ScratchCopy.h"
#include "SourceText.h"

#include "command_line/command_line.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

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
      if (original.empty() && usesApi(command.file, readFile(command.file)))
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

/// What to build if the first target only prints help: `all`, or else SITE where there is a
/// Makefile.SITE beside it. Sites with gcc's flags come first.
std::vector<std::string> otherTargets(const fs::path &makefile, const SourceTree &tree) {
  static const llvm::Regex usesGcc("gnu|gcc|openmpi|mpich|^mpi$");
  std::vector<std::string> targets = {"all"}, others;
  for (const TreeFile &file : tree.files)
    if (llvm::StringRef site = file.path;
        file.kind == FileKind::Makefile && site.consume_front(makefile.native() + "."))
      (usesGcc.match(site) ? targets : others).push_back(site.str());
  llvm::append_range(targets, others);
  return targets;
}

/// The commands that `makefile` runs. If there are none, `cause` may say why.
CompileCommands runMake(const fs::path &makefile, ScratchCopy &scratch, const SourceTree &tree,
                        std::string &cause, Diagnostics &diagnostics) {
  llvm::ErrorOr<std::string> make = llvm::sys::findProgramByName("make");
  if (!make) {
    cause = "make is not installed";
    return {};
  }
  fs::path folder = scratch.root() / makefile.parent_path();
  // A variant such as Makefile.gnu is meant to be copied to the usual name.
  if (!isDefaultMakefile(makefile.native()))
    fs::copy_file(scratch.root() / makefile, folder / "Makefile",
                  fs::copy_options::overwrite_existing);
  std::vector<std::string> arguments = {fs::absolute(*make), "--keep-going", "--ignore-errors",
                                        "--include-dir", tree.root / makefile.parent_path()};
  ScratchCopy::Run run = scratch.run(arguments, folder);
  cause = run.firstError;
  for (const std::string &target : otherTargets(makefile, tree)) {
    if (!run.invocations.empty() || run.ranOutOfTime)
      break;
    arguments.push_back(target);
    run = scratch.run(arguments, folder);
    arguments.pop_back();
  }
  if (!run.ranOutOfTime)
    return commandsOf(run, scratch, tree, makefile, diagnostics);
  cause = "it ran out of time";
  return {};
}

/// The Makefiles to start make from, outer folders first: those that it reads unasked, or else
/// the variants that a user would choose from.
std::vector<fs::path> findEntries(const SourceTree &tree) {
  std::vector<fs::path> usual, variants;
  for (const TreeFile &file : tree.files) {
    std::error_code ignored;
    if (isDefaultMakefile(file.path) &&
        fs::is_regular_file(fs::path(tree.root) / file.path, ignored))
      usual.emplace_back(file.path);
    else if (file.kind == FileKind::Makefile &&
             isDefaultMakefile(fs::path(file.path).stem().native()))
      variants.emplace_back(file.path);
  }
  std::vector<fs::path> &entries = usual.empty() ? variants : usual;
  std::ranges::sort(entries, {},
                    [](auto &path) { return std::pair(std::ranges::distance(path), path); });
  return entries;
}

} // namespace

CompileCommands recordMakeBuild(const SourceTree &tree, Diagnostics &diagnostics) {
  std::vector<fs::path> entries = findEntries(tree);
  if (entries.empty())
    return {};
  ScratchCopy scratch(tree);
  CompileCommands commands;
  std::vector<fs::path> built;
  std::map<fs::path, std::pair<fs::path, std::string>> failures;
  for (const fs::path &entry : entries) {
    fs::path folder = entry.parent_path();
    if (llvm::any_of(built, [&](const fs::path &outer) { return pathWithin(outer, folder); }))
      continue;
    std::string cause;
    CompileCommands found = runMake(entry, scratch, tree, cause, diagnostics);
    if (found.empty()) {
      failures.try_emplace(folder, entry, cause);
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
    CompileCommands guessed = guessCompileCommands(tree, [&](const std::string &path) {
      return pathWithin(folder, path) &&
             llvm::none_of(built, [&](const fs::path &other) { return pathWithin(other, path); }) &&
             compiled.insert(fs::path(tree.root) / path).second;
    });
    const auto &[makefile, cause] = failure;
    if (!guessed.empty())
      diagnostics.add({{makefile},
                       Severity::Warning,
                       "flags-guessed",
                       "make compiled nothing here" + (cause.empty() ? "" : " (" + cause + ")") +
                           ", so the sources are parsed with guessed flags; set the variables "
                           "that the build needs, or pass -p or -- FLAGS"});
    llvm::append_range(commands, guessed);
  }
  return commands;
}

} // namespace hpcm
