#include "ConvertCMake.h"
#include "ConvertMakefile.h"
#include "SourceText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::Regex;
using llvm::StringRef;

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

/// How to build with a system whose files we leave as they are; empty for any other file.
StringRef adviceForOtherBuild(const fs::path &path) {
  std::string name = path.filename();
  if (name == "configure.ac" || name == "configure.in")
    return "configure it with CC=hpcm-cc CXX=hpcm-c++, and likewise MPICC, MPICXX and NVCC";
  if (name == "meson.build" || name == "SConstruct")
    return "build it with CC=hpcm-cc CXX=hpcm-c++, and without its own search for MPI or CUDA";
  return "";
}

void reportOtherBuilds(const SourceTree &tree, const FolderFactsMap &folders,
                       Diagnostics &diagnostics) {
  for (const TreeFile &file : tree.files)
    if (StringRef advice = adviceForOtherBuild(file.path);
        !advice.empty() && buildsApiCode(folders, file.path))
      diagnostics.add({{file.path},
                       Severity::Warning,
                       "build-not-converted",
                       ("this build is left as it is; " + advice).str()});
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
      diagnostics.add(describeSourcePath(
          placeOf(makefile.path, makefile.text, line.value.data() - makefile.text.data() + at)));
}

void reportFortran(const SourceTree &tree, Diagnostics &diagnostics) {
  static const Regex use("^[ \t0-9#]*(use +mpi(_f08)?([ ,\r]|$)|include *['\"<]mpif\\.h)|"
                         "^[ \t0-9]+(if.*)?call +mpi_|^call +mpi_",
                         Regex::IgnoreCase);
  for (const TreeFile &file : tree.files)
    if (auto place = isFortran(file) ? findLine(tree, file.path, use, '!') : std::nullopt)
      diagnostics.add({*place, Severity::Warning, "fortran-mpi",
                       "Fortran is not migrated, and this file calls MPI; a program that links it "
                       "needs the system's MPI throughout (HPCM_COMM=mpi)"});
}

} // namespace

bool isFortran(const TreeFile &file) {
  static const Regex ending("\\.(f|for|ftn|f77|f90|f95|f03|f08|cuf)$", Regex::IgnoreCase);
  return ending.match(file.path);
}

llvm::Expected<FileContents> convertBuildFiles(const SourceTree &tree, Diagnostics &diagnostics) {
  return catchFailures<llvm::Expected<FileContents>>([&] {
    FolderFactsMap folders = surveyFolders(tree);
    FileContents contents = convertCMakeFiles(tree, folders, diagnostics);
    for (const auto &[path, makefile] : loadMakefiles(tree)) {
      std::string converted = convertMakefile(makefile, folders, tree.root, diagnostics);
      if (converted != makefile.text)
        contents[path] = std::move(converted);
      reportPathsOutside(makefile, tree, diagnostics);
    }
    reportOtherBuilds(tree, folders, diagnostics);
    reportFortran(tree, diagnostics);
    return contents;
  });
}

} // namespace hpcm
