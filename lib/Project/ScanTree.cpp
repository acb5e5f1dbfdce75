#include "Makefile.h"
#include "Manifest.h"
#include "SourceText.h"
#include "Templates.h"
#include "hpcm/Project/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

#include <set>

namespace hpcm {
namespace {

using llvm::StringRef;

/// Enough of a file to tell what made it.
constexpr size_t headBytes = 512;

bool isVersionControl(StringRef name) {
  return llvm::is_contained({".git", ".hg", ".svn", ".bzr", ".jj", "CVS"}, name);
}

bool isOurs(const fs::directory_entry &entry) {
  std::string name = entry.path().filename();
  if (!entry.is_symlink() && entry.is_directory())
    return StringRef(name).ends_with(stageEnding) || fs::exists(entry.path() / manifestName);
  return name == manifestName || name == "hpcm-report.json" || name == "hpcm-report.html";
}

bool isBuildFolder(const fs::path &folder) {
  return folder.filename() == "CMakeFiles" ||
         (fs::exists(folder / "CMakeCache.txt") && !fs::exists(folder / "CMakeLists.txt"));
}

bool isBuildProduct(const fs::path &path, StringRef head) {
  // ELF, archives, precompiled headers, LLVM bitcode, Mach-O and CUDA's fat binaries.
  for (StringRef magic : {"\177ELF", "!<arch>\n", "!<thin>\n", "gpch", "CPCH", "BC\xC0\xDE",
                          "\xCF\xFA\xED\xFE", "\x50\xED\x55\xBA"})
    if (head.starts_with(magic))
      return true;
  if (head.starts_with("# CMAKE generated file: DO NOT EDIT!"))
    return true;
  // An old list of dependencies names the headers of the old MPI, which make would then ask for.
  static const llvm::Regex dependencies("^[^#=\n]*\\.(o|obj|d) *:");
  if (path.extension() == ".d")
    return dependencies.match(head);
  return (path.extension() == ".o" && head.empty()) ||
         llvm::is_contained({"CMakeCache.txt", "cmake_install.cmake", "CTestTestfile.cmake",
                             "compile_commands.json", ".ninja_deps", ".ninja_log"},
                            StringRef(path.filename().native()));
}

bool isLeftOut(const fs::directory_entry &entry) {
  if (entry.is_symlink())
    return entry.path().filename() == "compile_commands.json";
  if (entry.is_directory())
    return isBuildFolder(entry.path());
  return !entry.is_regular_file() ||
         isBuildProduct(entry.path(), readFile(entry.path(), headBytes));
}

FileKind kindOf(StringRef path) {
  if (languageOfEnding(path) || isHeader(path))
    return FileKind::Source;
  if (path.ends_with(".cmake") || fs::path(path.str()).filename() == "CMakeLists.txt")
    return FileKind::CMake;
  return hasMakefileName(path) ? FileKind::Makefile : FileKind::Other;
}

void scanFolder(SourceTree &tree, const fs::path &folder, const fs::path &output) {
  for (const fs::directory_entry &entry : fs::directory_iterator(tree.root / folder)) {
    std::string path = folder / entry.path().filename();
    if (entry.path() == output || isVersionControl(entry.path().filename().native()) ||
        isOurs(entry))
      continue;
    if (isLeftOut(entry)) {
      tree.leftOut.push_back(path);
    } else if (entry.is_symlink()) {
      tree.files.push_back({path});
    } else if (entry.is_directory()) {
      size_t before = tree.files.size();
      scanFolder(tree, path, output);
      bool onlyLeadsToOutput = tree.files.size() == before && pathWithin(entry.path(), output);
      if (!onlyLeadsToOutput)
        tree.files.push_back({path});
    } else {
      FileKind kind = kindOf(path);
      if (kind != FileKind::Other && entry.file_size() > maxSourceBytes)
        kind = FileKind::TooLarge;
      tree.files.push_back({path, kind});
    }
  }
}

/// The files in the root that `path` includes, looked for beside the includer and in the root.
std::vector<std::string> includedFiles(const SourceTree &tree, const std::string &path) {
  std::vector<std::string> found;
  fs::path file = fs::path(tree.root) / path;
  for (const Include &include : findIncludes(readFile(file))) {
    if (!include.quoted && isApiHeader(include.name))
      continue;
    for (const fs::path &folder : {file.parent_path(), fs::path(tree.root)}) {
      fs::path header = (folder / include.name).lexically_normal();
      std::error_code ignored;
      if (auto inTree = pathWithin(tree.root, header);
          inTree && fs::is_regular_file(header, ignored)) {
        found.push_back(*inTree);
        break;
      }
    }
  }
  return found;
}

void scanSingleFile(SourceTree &tree, const std::string &name) {
  if (kindOf(name) != FileKind::Source)
    fail(fs::path(tree.root) / name, "not a folder, nor a C, C++ or CUDA file by its ending");
  if (fs::file_size(fs::path(tree.root) / name) > maxSourceBytes)
    fail(fs::path(tree.root) / name, "larger than " + llvm::Twine(maxSourceBytes >> 20) +
                                         " MiB, which is the limit for a source");
  std::set<std::string> seen = {name};
  tree.files.push_back({name, FileKind::Source});
  for (size_t i = 0; i < tree.files.size(); ++i)
    for (const std::string &path : includedFiles(tree, tree.files[i].path))
      if (seen.insert(path).second)
        tree.files.push_back({path, FileKind::Source});
}

/// Endings such as .inc and .def say nothing: such a file is source if a source includes it.
void markIncludedFiles(SourceTree &tree) {
  std::multimap<std::string, TreeFile *> othersByName;
  std::vector<const TreeFile *> pending;
  for (TreeFile &file : tree.files) {
    if (file.kind == FileKind::Source)
      pending.push_back(&file);
    else if (fs::path path = fs::path(tree.root) / file.path;
             fs::is_regular_file(fs::symlink_status(path)) && fs::file_size(path) <= maxSourceBytes)
      othersByName.emplace(fs::path(file.path).filename(), &file);
  }
  while (!pending.empty() && !othersByName.empty()) {
    std::string text = readFile(fs::path(tree.root) / pending.back()->path);
    pending.pop_back();
    for (const Include &include : findIncludes(text)) {
      fs::path name = fs::path(include.name).filename();
      if (!include.quoted && !name.has_extension())
        continue;
      auto [first, last] = othersByName.equal_range(name);
      for (auto other = first; other != last; ++other) {
        other->second->kind = FileKind::Source;
        pending.push_back(other->second);
      }
      othersByName.erase(first, last);
    }
  }
}

} // namespace

const TreeFile *SourceTree::find(StringRef path) const {
  auto file = llvm::partition_point(files, [&](const TreeFile &f) { return f.path < path; });
  return file != files.end() && file->path == path ? &*file : nullptr;
}

llvm::Expected<SourceTree> scanTree(StringRef source, StringRef output) {
  return catchFailures<llvm::Expected<SourceTree>>([&] {
    fs::file_status status = fs::status(source.str());
    if (!fs::exists(status))
      fail(source.str(), "no such file or folder");
    fs::path path = fs::canonical(source.str());
    SourceTree tree;
    if (fs::is_directory(status)) {
      tree.root = path;
      scanFolder(tree, "", output.empty() ? "" : resolve(output.str()));
      markTemplates(tree);
      markIncludedFiles(tree);
    } else {
      tree.root = path.parent_path();
      scanSingleFile(tree, path.filename());
    }
    std::ranges::sort(tree.files, {}, &TreeFile::path);
    llvm::sort(tree.leftOut);
    return tree;
  });
}

} // namespace hpcm
