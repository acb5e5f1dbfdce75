#include "BuildTools.h"
#include "CMakeFile.h"
#include "Makefile.h"

#include "llvm/ADT/STLExtras.h"

namespace hpcm {
namespace {

bool isProjectList(const SourceTree &tree, const TreeFile &file) {
  if (file.kind != FileKind::CMake || fs::path(file.path).filename() != "CMakeLists.txt")
    return false;
  std::string text = readFile(fs::path(tree.root) / file.path);
  return file.path == "CMakeLists.txt" ||
         llvm::any_of(parseCMake(text), [](auto &command) { return command.is("project"); });
}

bool isAutoconfScript(const SourceTree &tree, const TreeFile &file) {
  fs::path path = fs::path(tree.root) / file.path;
  return path.filename() == "configure" && fs::is_regular_file(fs::symlink_status(path)) &&
         llvm::StringRef(readFile(path, 4096)).contains("Autoconf");
}

} // namespace

std::vector<BuildEntry> findBuildEntries(const SourceTree &tree,
                                         llvm::ArrayRef<std::string> options) {
  const bool prefersCMake = llvm::any_of(options, isCMakeOption);
  std::vector<BuildEntry> usual, variants;
  for (const TreeFile &file : tree.files) {
    std::error_code ignored;
    if (isDefaultMakefile(file.path) &&
        fs::is_regular_file(fs::path(tree.root) / file.path, ignored))
      usual.push_back({file.path, "make", runMake});
    else if (isProjectList(tree, file))
      usual.push_back({file.path, "cmake", runCMake});
    else if (isAutoconfScript(tree, file))
      usual.push_back({file.path, "configure", runConfigure});
    else if (file.kind == FileKind::Makefile &&
             isDefaultMakefile(fs::path(file.path).stem().native()) &&
             !file.path.ends_with(".in") && !file.path.ends_with(".am"))
      variants.push_back({file.path, "make", runMake});
  }
  std::vector<BuildEntry> &entries = usual.empty() ? variants : usual;
  std::ranges::sort(entries, {}, [&](const BuildEntry &entry) {
    return std::tuple(std::ranges::distance(entry.file), entry.file.parent_path(),
                      entry.tool != (prefersCMake ? "cmake" : "make"), entry.file);
  });
  return entries;
}

} // namespace hpcm
