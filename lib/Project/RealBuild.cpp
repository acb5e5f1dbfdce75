#include "hpcm/Project/RealBuild.h"

#include "BuildTools.h"
#include "ConvertMakefile.h"
#include "Manifest.h"
#include "SourceText.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Threading.h"

namespace hpcm {
namespace {

using llvm::StringRef;

bool isInstalled(StringRef command) {
  std::error_code ignored;
  if (command.contains('/'))
    return fs::exists(command.str(), ignored);
  return static_cast<bool>(llvm::sys::findProgramByName(command));
}

/// An old build names its home cluster's wrappers, such as mpiicc. This host's stand in for them.
std::string compilerFor(StringRef command, Tool tool, bool isMigrated) {
  if (tool.origin != Tool::Origin::Vendor)
    return command.str();
  if (isMigrated)
    return tool.replacement().str();
  if (command.contains('$') || isInstalled(command))
    return command.str();
  constexpr std::array usual = {"mpicc", "mpicxx", "nvcc", "mpiexec"};
  return usual[static_cast<size_t>(tool.role)];
}

std::string redirect(StringRef text, const BuildRequest &request) {
  const std::string &copy = request.folder.native();
  std::string result;
  for (StringRef rest = text;;) {
    std::pair<size_t, size_t> first = {StringRef::npos, 0};
    for (const std::string &root : request.knownRoots)
      if (size_t at = findFolder(rest, root);
          at < first.first || (at == first.first && root.size() > first.second))
        first = {at, root.size()};
    result += rest.take_front(first.first);
    if (first.first == StringRef::npos)
      return result;
    result += copy;
    rest = rest.drop_front(first.first + first.second);
  }
}

std::vector<BuildStep> planOneFile(const SourceTree &tree, const BuildRequest &request) {
  std::vector<BuildStep> steps;
  for (const TreeFile &file : tree.files) {
    const std::optional<Language> language = languageOfEnding(file.path);
    if (!language)
      continue;
    constexpr std::array compilers = {"mpicc", "mpicxx", "nvcc"};
    std::vector<std::string> arguments = {
        withCompilersFor(compilers[static_cast<size_t>(*language)], request.isMigrated), "-O2",
        file.path, "-o", request.program};
    if (*language == Language::Cuda && !request.isMigrated && isInstalled("mpicxx"))
      arguments.emplace_back("-ccbin=mpicxx");
    llvm::append_range(arguments, request.options);
    arguments.emplace_back("-lm");
    steps.push_back({request.folder, std::move(arguments)});
  }
  return steps.size() == 1 ? steps : std::vector<BuildStep>();
}

} // namespace

bool isMigratedTree(const fs::path &folder) { return fs::exists(folder / manifestName); }

std::string withCompilersFor(StringRef command, bool isMigrated) {
  constexpr StringRef separators = " \t\n=;&|()'\"";
  std::string result;
  while (!command.empty()) {
    const StringRef word =
        command.take_front(std::max<size_t>(1, command.find_first_of(separators)));
    const std::optional<Tool> tool = findTool(word);
    command = command.drop_front(word.size());
    result += tool && !command.starts_with("=") ? compilerFor(word, *tool, isMigrated) : word.str();
  }
  return result;
}

void copyForBuild(const SourceTree &tree, const BuildRequest &request) {
  const Makefiles makefiles = loadMakefiles(tree);
  fs::create_directory(request.folder);
  for (const TreeFile &file : tree.files) {
    const fs::path from = fs::path(tree.root) / file.path, to = request.folder / file.path;
    const fs::file_status status = fs::symlink_status(from);
    const fs::perms permissions = status.permissions() | fs::perms::owner_write;
    fs::create_directories(fs::is_directory(status) ? to : to.parent_path());
    if (fs::is_symlink(status))
      fs::create_symlink(linkTargetForCopy(tree, file.path), to);
    if (!fs::is_regular_file(status))
      continue;
    if (auto makefile = makefiles.find(file.path); makefile != makefiles.end()) {
      auto rename = [&](StringRef command, Tool tool) {
        return request.isMigrated ? command.str() : compilerFor(command, tool, false);
      };
      createFile(to, redirect(renameTools(makefile->second, rename), request), permissions);
    } else if (file.kind == FileKind::CMake) {
      createFile(to, redirect(readFile(from), request), permissions);
    } else {
      fs::copy_file(from, to);
      fs::permissions(to, permissions);
    }
    fs::last_write_time(to, fs::last_write_time(from));
  }
}

std::vector<BuildStep> planBuild(const SourceTree &tree, const BuildRequest &request) {
  const std::vector<BuildEntry> entries = findBuildEntries(tree, request.options);
  if (entries.empty())
    return planOneFile(tree, request);
  auto entry = llvm::find_if(entries, [&](const BuildEntry &each) {
    const fs::path folder = each.file.parent_path();
    return folder.empty() || pathWithin(folder, request.program);
  });
  if (entry == entries.end())
    entry = entries.begin();
  const fs::path folder = request.folder / entry->file.parent_path();

  std::vector<std::string> first = {"make"};
  if (entry->tool == "cmake")
    first = {"cmake", "-S", ".", "-B", "hpcm-build", "-Wno-dev", "-Wno-deprecated"};
  if (entry->tool == "configure")
    first = {"sh", "./configure"};
  for (const std::string &option : request.options)
    first.push_back(withCompilersFor(option, request.isMigrated));
  if (entry->tool == "configure" && request.isMigrated)
    llvm::append_range(first, wrapperSettings);

  std::vector<BuildStep> steps = {{folder, first}};
  // A variant such as Makefile.gnu is meant to be copied to the usual name.
  if (entry->tool == "make" && !isDefaultMakefile(entry->file.native()))
    steps.insert(steps.begin(), {folder, {"cp", entry->file.filename(), "Makefile"}});
  const std::string cores = std::to_string(llvm::hardware_concurrency().compute_thread_count());
  if (entry->tool == "cmake")
    steps.push_back({folder, {"cmake", "--build", "hpcm-build", "-j", cores}});
  if (entry->tool == "configure")
    steps.push_back({folder, {"make"}});
  return steps;
}

} // namespace hpcm
