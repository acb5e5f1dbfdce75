#include "BuildTools.h"

#include "Makefile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::StringRef;
using Compilers = ScratchCopy::Compilers;
using Run = ScratchCopy::Run;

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

Run runProgram(ScratchCopy &scratch, std::vector<std::string> arguments, const fs::path &folder,
               Compilers compilers) {
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(arguments[0]);
  if (!program)
    return {{}, false, false, arguments[0] + " is not installed"};
  arguments[0] = fs::absolute(*program);
  return scratch.run(std::move(arguments), folder, compilers);
}

bool isMakeOption(StringRef option) { return !option.starts_with("-"); }

Run recordMake(ScratchCopy &scratch, const fs::path &folder, llvm::ArrayRef<std::string> more) {
  std::vector<std::string> arguments = {"make", "--keep-going", "--ignore-errors"};
  llvm::append_range(arguments, more);
  return runProgram(scratch, std::move(arguments), folder, Compilers::Recorders);
}

bool hasCustomCommands(const SourceTree &tree) {
  return llvm::any_of(tree.files, [&](const TreeFile &file) {
    return file.kind == FileKind::CMake &&
           StringRef(readFile(fs::path(tree.root) / file.path)).contains_insensitive("add_custom_");
  });
}

} // namespace

bool isCMakeOption(StringRef option) {
  return option.starts_with("-D") || option.starts_with("-C");
}

Run runMake(const fs::path &entry, ScratchCopy &scratch, const SourceTree &tree,
            llvm::ArrayRef<std::string> options) {
  fs::path folder = scratch.root() / entry.parent_path();
  // A variant such as Makefile.gnu is meant to be copied to the usual name.
  if (!isDefaultMakefile(entry.native()))
    fs::copy_file(scratch.root() / entry, folder / "Makefile",
                  fs::copy_options::overwrite_existing);
  std::vector<std::string> arguments = {"--include-dir", tree.root / entry.parent_path()};
  llvm::copy_if(options, std::back_inserter(arguments), isMakeOption);
  Run run = recordMake(scratch, folder, arguments);
  std::string cause = run.firstError;
  for (const std::string &target : otherTargets(entry, tree)) {
    if (!run.invocations.empty() || run.ranOutOfTime)
      break;
    arguments.push_back(target);
    run = recordMake(scratch, folder, arguments);
    arguments.pop_back();
  }
  run.firstError = cause;
  return run;
}

Run runCMake(const fs::path &entry, ScratchCopy &scratch, const SourceTree &tree,
             llvm::ArrayRef<std::string> options) {
  fs::path folder = scratch.root() / entry.parent_path(), build = folder / ".hpcm-build";
  std::vector<std::string> arguments = {
      "cmake", "-S", folder, "-B", build, "-G", "Unix Makefiles", "-Wno-dev", "-Wno-deprecated"};
  llvm::copy_if(options, std::back_inserter(arguments), isCMakeOption);
  llvm::append_values(arguments, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                      "-DFETCHCONTENT_FULLY_DISCONNECTED=ON", "-DHPCM_DEVICE=cpu");
  Run run = runProgram(scratch, std::move(arguments), folder, Compilers::Wrappers);
  if (!run.succeeded || !fs::exists(build / "compile_commands.json"))
    return run;
  for (DatabaseEntry &found : readDatabaseEntries(build / "compile_commands.json"))
    run.invocations.push_back(std::move(found.invocation));
  // Headers that custom commands generate exist only after a build.
  if (hasCustomCommands(tree) && fs::exists(build / "hpcm/bin")) {
    for (const char *wrapper : {"hpcm-cc", "hpcm-c++"})
      scratch.replaceWithRecorder(build / "hpcm/bin" / wrapper);
    recordMake(scratch, build, {});
  }
  return run;
}

Run runConfigure(const fs::path &entry, ScratchCopy &scratch, const SourceTree &tree,
                 llvm::ArrayRef<std::string> options) {
  fs::path folder = scratch.root() / entry.parent_path();
  std::vector<std::string> arguments = {"sh", "./configure"};
  for (StringRef option : options)
    if (option.starts_with("--") || (isMakeOption(option) && option.contains('=')))
      arguments.push_back(option.str());
  llvm::append_range(arguments, wrapperSettings);
  Run run = runProgram(scratch, std::move(arguments), folder, Compilers::Wrappers);
  return run.succeeded ? recordMake(scratch, folder, {}) : run;
}

} // namespace hpcm
