#include "ConvertMakefile.h"
#include "SourceText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::Regex;
using llvm::StringRef;

FolderFactsMap surveyFolders(const SourceTree &tree) {
  FolderFactsMap folders;
  for (const TreeFile &file : tree.files) {
    if (file.kind != FileKind::Source)
      continue;
    fs::path folder = fs::path(file.path).parent_path();
    folders[folder].sources.push_back(fs::path(file.path).filename());
    bool uses = usesApi(file.path, readFile(fs::path(tree.root) / file.path));
    for (; !folder.empty(); folder = folder.parent_path())
      folders[folder].usesApi |= uses;
    folders[""].usesApi |= uses;
  }
  return folders;
}

/// The place of the first line that `pattern` matches, before any `comment` character.
std::optional<Place> findLine(const SourceTree &tree, const std::string &path, const Regex &pattern,
                              char comment) {
  fs::path file = fs::path(tree.root) / path;
  if (!fs::is_regular_file(fs::symlink_status(file)))
    return std::nullopt;
  std::string text = readFile(file);
  for (StringRef line : llvm::split(text, '\n'))
    if (pattern.match(line.split(comment).first))
      return placeOf(path, text, line.ltrim().data() - text.data());
  return std::nullopt;
}

/// The build system that a file belongs to, if it is one that we do not convert.
StringRef otherBuildSystem(const fs::path &path) {
  std::string name = path.filename();
  if (name == "CMakeLists.txt" || path.extension() == ".cmake")
    return "CMake";
  if (name == "configure.ac" || name == "configure.in")
    return "Autotools";
  if (name == "meson.build")
    return "Meson";
  return name == "SConstruct" ? "SCons" : "";
}

void reportOtherBuilds(const SourceTree &tree, bool hasConvertedMakefile,
                       Diagnostics &diagnostics) {
  static const Regex mention(
      "(find_package|enable_language|dependency) *\\( *'?(mpi|cuda)|project *\\(.*[ ']cuda([ "
      "')]|$)|"
      "cuda_add_|(MPI|CUDA)::|A[CX]X?_MPI|mpicc|mpicxx|nvcc|\\.cu([ )\"']|$)",
      Regex::IgnoreCase);
  for (const TreeFile &file : tree.files) {
    StringRef system = otherBuildSystem(file.path);
    std::optional<Place> place =
        system.empty() ? std::nullopt : findLine(tree, file.path, mention, '#');
    if (!place)
      continue;
    StringRef advice = hasConvertedMakefile
                           ? "build with the Makefile, which is converted"
                           : "take MPI and CUDA out of it, and build with CC=hpcm-cc CXX=hpcm-c++";
    diagnostics.add(
        {*place, hasConvertedMakefile ? Severity::Warning : Severity::Blocker,
         "build-not-converted",
         ("this " + system + " build uses MPI or CUDA and is not converted; " + advice).str()});
  }
}

/// Reports the paths that will not lead to the migrated files from the output folder.
void reportPathsOutside(const Makefile &makefile, const SourceTree &tree,
                        Diagnostics &diagnostics) {
  for (StringRef word : makefile.outsideIncludes)
    diagnostics.add({placeOf(makefile.path, makefile.text, word.data() - makefile.text.data()),
                     Severity::Warning, "makefile-outside-tree",
                     ("'" + word + "' is outside the tree, so it is neither copied nor " +
                      "converted; migrate a folder that holds both files")
                         .str()});
  for (const MakeLine &line : makefile.lines)
    if (size_t at = findFolder(line.value, tree.root); at != StringRef::npos)
      diagnostics.add(
          {placeOf(makefile.path, makefile.text, line.value.data() - makefile.text.data() + at),
           Severity::Warning, "makefile-names-source",
           "this absolute path leads to the original tree, not to the migrated one; make it "
           "relative"});
}

void reportFortran(const SourceTree &tree, Diagnostics &diagnostics) {
  static const Regex ending("\\.(f|for|ftn|f77|f90|f95|f03|f08|cuf)$", Regex::IgnoreCase);
  static const Regex use("^[ \t0-9#]*(use +mpi(_f08)?([ ,\r]|$)|include *['\"<]mpif\\.h)|"
                         "^[ \t0-9]+(if.*)?call +mpi_|^call +mpi_",
                         Regex::IgnoreCase);
  for (const TreeFile &file : tree.files)
    if (auto place = ending.match(file.path) ? findLine(tree, file.path, use, '!') : std::nullopt)
      diagnostics.add({*place, Severity::Warning, "fortran-mpi",
                       "Fortran is not migrated, and this file calls MPI; a program that links it "
                       "needs the system's MPI throughout (HPCM_COMM=mpi)"});
}

} // namespace

llvm::Expected<FileContents> convertBuildFiles(const SourceTree &tree, Diagnostics &diagnostics) {
  return catchFailures<llvm::Expected<FileContents>>([&] {
    FolderFactsMap folders = surveyFolders(tree);
    FileContents contents;
    bool hasConvertedMakefile = false;
    for (const auto &[path, makefile] : loadMakefiles(tree)) {
      ConvertedMakefile converted = convertMakefile(makefile, folders, tree.root, diagnostics);
      hasConvertedMakefile |= converted.usesWrappers;
      if (converted.text != makefile.text)
        contents[path] = std::move(converted.text);
      reportPathsOutside(makefile, tree, diagnostics);
    }
    reportOtherBuilds(tree, hasConvertedMakefile, diagnostics);
    reportFortran(tree, diagnostics);
    return contents;
  });
}

} // namespace hpcm
