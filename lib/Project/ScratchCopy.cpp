#include "ScratchCopy.h"

#include "ConvertCMake.h"
#include "ConvertMakefile.h"
#include "SourceText.h"
#include "hpcm/Project/Subprocess.h"

#include "llvm/ADT/StringExtras.h"

#include <unistd.h>

namespace hpcm {

using llvm::StringRef;

namespace {

constexpr std::chrono::seconds timeLimit{120};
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

/// The first error on one line. CMake's has a heading, and its text indented below that.
std::string firstErrorIn(StringRef messages) {
  size_t start = messages.find("CMake Error");
  if (start == StringRef::npos)
    return messages.split('\n').first.take_front(200).str();
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(
      messages.substr(start).split("\nCall Stack").first.split("\n\n").first.take_front(400),
      words);
  return llvm::join(words, " ");
}

} // namespace

ScratchCopy::ScratchCopy(const SourceTree &tree, fs::path prefix)
    : tree(tree), scratch(std::make_shared<TemporaryFolder>()), prefix(std::move(prefix)),
      mirror(scratch->path() / "tree"), copy(mirror / fs::path(tree.root).relative_path()) {
  for (const char *folder : {"bin", "commands", "tmp"})
    fs::create_directory(scratch->path() / folder);
  for (const char *name :
       {"cc", "gcc", "clang", "c++", "g++", "clang++", "mpicc", "mpicxx", "mpic++", "mpiCC", "nvcc",
        "hpcm-cc", "hpcm-c++", "gfortran", "mpif77", "mpif90", "mpifort"})
    addCommand(name, recorderScript);
  for (const char *name : {"mpirun", "mpiexec", "hpcm-run", "srun", "sbatch", "hipcc"})
    addCommand(name, "#!/bin/sh\n");
  for (const char *name : {"ccache", "sccache", "distcc"})
    addCommand(name, "#!/bin/sh\nexec \"$@\"\n");
  copyTree();
}

void ScratchCopy::addCommand(const std::string &name, StringRef script) {
  if (fs::path file = scratch->path() / "bin" / name; !fs::exists(file))
    createFile(file, script, fs::perms::owner_all);
}

void ScratchCopy::replaceWithRecorder(const fs::path &script) {
  if (resolve(script) == script && fs::remove(script))
    createFile(script, recorderScript, fs::perms::owner_all);
}

std::string ScratchCopy::standIn(StringRef command, Tool tool) {
  std::string name = toolName(command).str();
  addCommand(name, tool.role == Tool::Role::Launcher ? "#!/bin/sh\n" : recorderScript);
  return name;
}

std::string ScratchCopy::redirect(StringRef text) const {
  std::string result;
  for (size_t at = 0; (at = findFolder(text, tree.root)) != StringRef::npos;) {
    result += text.take_front(at).str() + copy.string();
    text = text.substr(at + tree.root.size());
  }
  return result + text.str();
}

void ScratchCopy::copyTree() {
  Makefiles makefiles = loadMakefiles(tree);
  Diagnostics repeated;
  FileContents lists;
  if (llvm::any_of(tree.files, [](const TreeFile &file) { return file.kind == FileKind::CMake; }))
    lists = convertCMakeFiles(tree, surveyFolders(tree), repeated);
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
        text =
            redirect(renameTools(makefile->second, std::bind_front(&ScratchCopy::standIn, this)));
      else if (file.kind == FileKind::CMake)
        text = redirect(lists.contains(file.path) ? lists[file.path] : readFile(from));
      else if (file.kind == FileKind::Source || fs::file_size(from) <= maxCopiedBytes)
        text = readFile(from);
      createFile(to, text, status.permissions() | fs::perms::owner_write);
      fs::last_write_time(to, fs::last_write_time(from));
    }
  }
}

std::vector<std::string> ScratchCopy::environmentIn(const fs::path &folder, Compilers compilers) {
  const char *searchPath = std::getenv("PATH");
  std::vector<std::string> environment = {
      "HPCM_DEVICE=cpu",
      "PATH=" + ((compilers == Compilers::Recorders ? scratch->path() : prefix) / "bin:").string() +
          (searchPath ? searchPath : "/usr/bin:/bin"),
      "PWD=" + folder.string(), "TMPDIR=" + (scratch->path() / "tmp").string(),
      "HPCM_SCRATCH=" + scratch->path().string()};
  for (char **variable = environ; *variable; ++variable) {
    auto [name, value] = StringRef(*variable).split('=');
    // The options of a make that runs us, such as -n or -j, are not meant for this one.
    if (llvm::is_contained({"HPCM_DEVICE", "PATH", "PWD", "TMPDIR", "HPCM_SCRATCH", "MAKEFLAGS",
                            "MFLAGS", "GNUMAKEFLAGS", "MAKELEVEL"},
                           name))
      continue;
    bool namesCompiler =
        compilers == Compilers::Recorders && (name.ends_with("CC") || name.ends_with("CXX"));
    std::optional<Tool> tool = namesCompiler ? findTool(value) : std::nullopt;
    environment.push_back(name.str() + "=" + (tool ? standIn(value, *tool) : redirect(value)));
  }
  return environment;
}

std::vector<Invocation> ScratchCopy::takeInvocations() const {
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

ScratchCopy::Run ScratchCopy::run(std::vector<std::string> arguments, const fs::path &folder,
                                  Compilers compilers) {
  fs::path errors = scratch->path() / "errors";
  Ending ending = runToEnd({std::move(arguments), environmentIn(folder, compilers), folder, errors,
                            scratch->path(), timeLimit});
  return {takeInvocations(), ending.succeeded(), ending.ranOutOfTime,
          firstErrorIn(readFile(errors, 1 << 20))};
}

fs::path ScratchCopy::toOriginal(const fs::path &path) const {
  std::optional<std::string> rest = pathWithin(mirror, path);
  return rest ? resolve("/" + *rest) : path;
}

fs::path ScratchCopy::originalOf(const fs::path &file) const {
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

std::set<fs::path> ScratchCopy::findGeneratedHeaders() const {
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

void ScratchCopy::addGeneratedHeaders(CompileCommands &commands) {
  std::set<fs::path> folders = findGeneratedHeaders();
  if (folders.empty())
    return;
  for (CompileCommand &command : commands) {
    std::vector<std::string> flags;
    auto search = [&](StringRef option, const fs::path &folder) {
      if (fs::path inCopy = resolve(mirror / folder.relative_path()); folders.contains(inCopy))
        flags.insert(flags.end(), {option.str(), inCopy});
    };
    search("-iquote", fs::path(command.file).parent_path());
    // Each folder of the copy is searched right after the one that it stands for.
    StringRef previous;
    for (StringRef flag : command.flags) {
      flags.push_back(flag.str());
      if (llvm::is_contained({"-I", "-iquote", "-isystem"}, previous))
        search(previous, flag.str());
      else if (flag.size() > 2 && flag.starts_with("-I"))
        search("-I", flag.substr(2).str());
      previous = flag;
    }
    search("-iquote", command.directory);
    command.flags = std::move(flags);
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

} // namespace hpcm
