#include "BuildSearch.h"
#include "ConvertMakefile.h"
#include "SourceText.h"
#include "Subprocess.h"

#include "command_line/command_line.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

namespace hpcm {
namespace {

using llvm::StringRef;

constexpr std::chrono::seconds makeTimeLimit{120};
/// Larger files are data, which no build reads to decide how it compiles.
constexpr uintmax_t maxCopiedBytes = 16 << 20;

/// Stands in for a compiler. It leaves empty objects so that the build goes on, and never a
/// program, which a later recipe might run or install.
constexpr StringRef recorderScript = R"script(#!/bin/sh
printf '%s\0' "$(($# + 2))" "$(pwd -P)" "${0##*/}" "$@" >>"$HPCM_SCRATCH/commands/$$"
compiles= output= object= previous=
for argument; do
  case $previous in -o | --output-file) output=$argument ;; esac
  case $argument in
  -c | -dc | --compile | --device-c) compiles=yes ;;
  *.c | *.cc | *.cpp | *.cxx | *.C | *.cu) name=${argument##*/} && object=${name%.*}.o ;;
  esac
  previous=$argument
done
output=${output:-$object}
[ -n "$compiles" ] && [ -n "$output" ] || exit 0
case $(realpath -m -- "$output") in "$HPCM_SCRATCH"/*) : >"$output" ;; esac
)script";

/// A copy of the tree in which make runs. It lies under its full path, so that a recipe that
/// writes to ../bin stays inside the scratch folder.
class ScratchBuild {
public:
  explicit ScratchBuild(const SourceTree &tree)
      : tree(tree), scratch(std::make_shared<TemporaryFolder>()), mirror(scratch->path() / "tree"),
        copy(mirror / fs::path(tree.root).relative_path()) {
    for (const char *folder : {"bin", "commands", "tmp"})
      fs::create_directory(scratch->path() / folder);
    for (const char *name :
         {"cc", "gcc", "clang", "c++", "g++", "clang++", "mpicc", "mpicxx", "mpic++", "mpiCC",
          "nvcc", "hpcm-cc", "hpcm-c++", "gfortran", "mpif77", "mpif90", "mpifort"})
      addCommand(name, recorderScript);
    for (const char *name : {"mpirun", "mpiexec", "hpcm-run", "srun", "sbatch"})
      addCommand(name, "#!/bin/sh\n");
    for (const char *name : {"ccache", "sccache", "distcc"})
      addCommand(name, "#!/bin/sh\nexec \"$@\"\n");
    copyTree();
  }

  /// Runs the Makefile at `path`, and returns the commands that it ran. If there are none, says
  /// why.
  CompileCommands run(const fs::path &path, const std::string &make, std::string &cause,
                      Diagnostics &diagnostics) {
    fs::path folder = copy / path.parent_path(), errors = scratch->path() / "errors";
    // A Makefile such as Makefile.gnu is meant to be copied to the usual name.
    if (!isDefaultMakefile(path.native()))
      fs::copy_file(copy / path, folder / "Makefile", fs::copy_options::overwrite_existing);
    Subprocess subprocess{
        {make, "--keep-going", "--ignore-errors", "--include-dir", tree.root / path.parent_path()},
        environmentIn(folder),
        folder,
        errors,
        scratch->path(),
        makeTimeLimit};
    bool ended = runToEnd(subprocess);
    cause = ended ? StringRef(readFile(errors, 200)).split('\n').first.str() : "it ran out of time";
    CompileCommands commands = takeCommands(path, diagnostics);
    if (ended && commands.empty()) {
      subprocess.arguments.emplace_back("all");
      ended = runToEnd(subprocess);
      commands = takeCommands(path, diagnostics);
    }
    if (!ended)
      commands.clear();
    return commands;
  }

  /// Lets the commands find the headers that the build generated. Ends the use of the copy.
  void addGeneratedHeaders(CompileCommands &commands) {
    std::set<fs::path> folders = findGeneratedHeaders();
    if (folders.empty())
      return;
    for (CompileCommand &command : commands) {
      std::vector<std::string> added;
      auto search = [&](const std::string &option, const fs::path &folder) {
        fs::path inCopy = resolve(mirror / folder.relative_path());
        if (folders.contains(inCopy))
          added.insert(added.end(), {option, inCopy});
      };
      search("-iquote", fs::path(command.file).parent_path());
      search("-iquote", command.directory);
      for (auto &[name, value] : command_line::parse(command.flags).preprocessorFlags)
        if (name == "-I" || name == "-iquote" || name == "-isystem")
          search(name, value);
      llvm::append_range(command.flags, added);
      if (std::error_code ignored; !fs::exists(command.directory, ignored))
        command.directory = fs::path(command.file).parent_path();
      command.generatedHeaders = scratch;
    }
    // A generated header must include the user's files, not our copies of them.
    for (const TreeFile &file : tree.files) {
      std::error_code ignored;
      if (file.kind == FileKind::Source && resolve(copy / file.path) == copy / file.path &&
          fs::remove(copy / file.path, ignored))
        fs::create_symlink(fs::path(tree.root) / file.path, copy / file.path);
    }
  }

private:
  void addCommand(const std::string &name, StringRef script) {
    if (fs::path file = scratch->path() / "bin" / name; !fs::exists(file))
      createFile(file, script, fs::perms::owner_all);
  }

  /// Makes the PATH supply a tool that the build names by a path or version.
  std::string standIn(StringRef command, Tool tool) {
    std::string name = command.substr(command.find_last_of("/)}") + 1).str();
    addCommand(name, tool.role == Tool::Role::Launcher ? "#!/bin/sh\n" : recorderScript);
    return name;
  }

  /// Leads absolute paths of the tree into the copy.
  std::string redirect(StringRef text) const {
    std::string result;
    for (size_t at = 0; (at = text.find(tree.root)) != StringRef::npos;) {
      StringRef before = text.take_front(at), after = text.substr(at + tree.root.size());
      bool isWhole = (after.empty() || StringRef("/ \t\r\n\"':;)").contains(after[0])) &&
                     (before.empty() || before.ends_with("-I") || before.ends_with("-L") ||
                      StringRef(" \t\n\"'=:,(").contains(before.back()));
      result += before.str() + (isWhole ? copy.string() : tree.root);
      text = after;
    }
    return result + text.str();
  }

  void copyTree() {
    Makefiles makefiles = loadMakefiles(tree);
    fs::create_directories(copy);
    for (const TreeFile &file : tree.files) {
      fs::path from = fs::path(tree.root) / file.path, to = copy / file.path;
      fs::file_status status = fs::symlink_status(from);
      if (fs::is_directory(status)) {
        fs::create_directory(to);
      } else if (fs::is_symlink(status)) {
        fs::create_symlink(linkTargetForCopy(tree, file.path), to);
      } else {
        std::string text;
        if (auto makefile = makefiles.find(file.path); makefile != makefiles.end())
          text = redirect(
              renameTools(makefile->second, std::bind_front(&ScratchBuild::standIn, this)));
        else if (file.kind == FileKind::Source || fs::file_size(from) <= maxCopiedBytes)
          text = readFile(from);
        createFile(to, text, status.permissions() | fs::perms::owner_write);
        fs::last_write_time(to, fs::last_write_time(from));
      }
    }
  }

  std::vector<std::string> environmentIn(const fs::path &folder) {
    const char *searchPath = std::getenv("PATH");
    std::vector<std::string> environment = {
        "PATH=" + (scratch->path() / "bin:").string() + (searchPath ? searchPath : "/usr/bin:/bin"),
        "PWD=" + folder.string(), "TMPDIR=" + (scratch->path() / "tmp").string(),
        "HPCM_SCRATCH=" + scratch->path().string()};
    for (char **variable = environ; *variable; ++variable) {
      auto [name, value] = StringRef(*variable).split('=');
      // The options of a make that runs us, such as -n or -j, are not meant for this one.
      if (llvm::is_contained({"PATH", "PWD", "TMPDIR", "HPCM_SCRATCH", "MAKEFLAGS", "MFLAGS",
                              "GNUMAKEFLAGS", "MAKELEVEL"},
                             name))
        continue;
      bool namesCompiler = name.ends_with("CC") || name.ends_with("CXX");
      std::optional<Tool> tool = namesCompiler ? findTool(value) : std::nullopt;
      environment.push_back(name.str() + "=" + (tool ? standIn(value, *tool) : redirect(value)));
    }
    return environment;
  }

  fs::path toOriginal(const fs::path &path) const {
    std::optional<std::string> rest = pathWithin(mirror, path);
    return rest ? resolve("/" + *rest) : path;
  }

  /// The user's file that `file` is, or that the build copied to there. Empty if it generated it.
  fs::path originalOf(const fs::path &file) const {
    fs::path original = toOriginal(file);
    std::error_code ignored;
    if (fs::exists(original, ignored) || !fs::is_regular_file(file, ignored))
      return original;
    std::string text = readFile(file);
    for (const TreeFile &candidate : tree.files)
      if (candidate.kind == FileKind::Source &&
          StringRef("/" + candidate.path).ends_with("/" + file.filename().string()) &&
          readFile(fs::path(tree.root) / candidate.path) == text)
        return fs::path(tree.root) / candidate.path;
    return {};
  }

  std::vector<Invocation> takeInvocations() const {
    std::vector<Invocation> invocations;
    for (const fs::directory_entry &log : fs::directory_iterator(scratch->path() / "commands")) {
      std::string text = readFile(log);
      llvm::SmallVector<StringRef> fields;
      StringRef(text).split(fields, '\0');
      size_t count = 0;
      for (llvm::ArrayRef rest(fields);
           !rest.empty() && llvm::to_integer(rest[0], count) && count >= 2 && count < rest.size();
           rest = rest.drop_front(count + 1))
        invocations.push_back({rest[1].str(), {rest.begin() + 2, rest.begin() + count + 1}});
      fs::remove(log);
    }
    return invocations;
  }

  CompileCommands takeCommands(const fs::path &makefile, Diagnostics &diagnostics) const {
    CompileCommands commands;
    for (const Invocation &invocation : takeInvocations()) {
      CompileCommands found;
      try {
        found =
            toCompileCommands(invocation, tree, std::bind_front(&ScratchBuild::toOriginal, this));
      } catch (const command_line::UsageError &error) {
        diagnostics.add({{makefile},
                         Severity::Warning,
                         "build-not-understood",
                         "a command of this build is left out: " + std::string(error.what()) +
                             "; set the variables that the build needs, or pass -p"});
      }
      for (CompileCommand &command : found) {
        fs::path original = originalOf(command.file);
        if (original.empty() && usesApi(command.file, readFile(command.file)))
          diagnostics.add({{makefile},
                           Severity::Blocker,
                           "generated-source",
                           "the build generates '" + fs::path(command.file).filename().string() +
                               "', which uses MPI or CUDA; change what generates it by hand"});
        command.file = original;
        if (std::error_code ignored; fs::is_regular_file(original, ignored))
          commands.push_back(std::move(command));
      }
    }
    return commands;
  }

  /// The folders of the copy that hold a generated header, and those above them.
  std::set<fs::path> findGeneratedHeaders() const {
    std::set<fs::path> folders;
    for (const fs::directory_entry &entry :
         fs::recursive_directory_iterator(mirror, fs::directory_options::skip_permission_denied)) {
      fs::path path = entry.path(), ending = path.extension();
      std::error_code ignored;
      if ((isHeader(path.native()) || ending == ".inc" || ending == ".def") &&
          !fs::exists(toOriginal(path.parent_path()) / path.filename(), ignored))
        while ((path = path.parent_path()) != mirror)
          folders.insert(path);
    }
    return folders;
  }

  const SourceTree &tree;
  std::shared_ptr<TemporaryFolder> scratch;
  fs::path mirror, copy;
};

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
  llvm::ErrorOr<std::string> make = llvm::sys::findProgramByName("make");
  ScratchBuild build(tree);
  CompileCommands commands;
  std::vector<fs::path> built;
  std::map<fs::path, std::pair<fs::path, std::string>> failures;
  for (const fs::path &entry : entries) {
    fs::path folder = entry.parent_path();
    if (llvm::any_of(built, [&](const fs::path &outer) { return pathWithin(outer, folder); }))
      continue;
    std::string cause = "make is not installed";
    CompileCommands found = make ? build.run(entry, *make, cause, diagnostics) : CompileCommands();
    if (found.empty()) {
      failures.try_emplace(folder, entry, cause);
    } else {
      built.push_back(folder);
      failures.erase(folder);
    }
    llvm::append_range(commands, found);
  }
  build.addGeneratedHeaders(commands);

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
