#include "VendorFlags.h"

#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::Regex;
using llvm::StringRef;

/// What may follow the top folder of an installation. Its samples are not among these.
const std::string standardFolders =
    "(/+(include|inc|lib|lib32|lib64|stubs|targets|release|intel64|latest|x86_64[^/]*|"
    "[^/]*-linux[^/]*|openmpi|mpich|gnu|gcc|intel|v?[0-9][^/]*))*/*$";

/// Such as `$(shell mpicc --showme:link)` and `` `pkg-config --libs mpich` ``.
bool asksForVendorFlags(StringRef word) {
  static const Regex question(
      "^[^ ]*mpi[^ ]* +--?(showme:(compile|link)|(compile|link)[-_]info) *$|"
      "^pkg-config( +--(cflags|libs))+ +(mpi|ompi|mpich|cuda|cudart)(-[a-z0-9.]+)? *$");
  std::optional<MakeReference> reference = leadingReference(word);
  return reference && reference->whole == word && reference->name == "shell" &&
         reference->arguments.size() == 1 && question.match(reference->arguments[0].trim());
}

bool isVendorVariable(StringRef name) {
  static const Regex variable("^(I_|CRAY_|NVIDIA_)?(O?MPI|OPENMPI|MPICH|MVAPICH2?|CUDA|CUDATOOLKIT)"
                              "(_?(HOME|ROOT|DIR|PATH|PREFIX|BASE|INSTALL|TOOLKIT|INC|INCLUDES?|"
                              "LIBS?|LIB64|LIBRARY))*$",
                              Regex::IgnoreCase);
  return variable.match(name);
}

bool namesVendorFolder(StringRef folder, const MakefileFamily &family, StringRef root, int depth) {
  static const Regex standardTail("^" + standardFolders);
  static const Regex ownFolder("CURDIR|PWD|pwd|MAKEFILE_LIST|^[^$/]");
  folder = unquote(folder.trim());
  if (depth > maxReferenceDepth || splitMakeWords(folder).size() != 1)
    return false;
  std::optional<MakeReference> reference = leadingReference(folder);
  if (!reference)
    return isVendorFolder(folder) && !pathWithin(root.str(), folder.str());

  StringRef tail = folder.substr(reference->whole.size());
  llvm::ArrayRef<const MakeLine *> assignments = family.assignmentsOf(reference->name);
  if (isVendorVariable(reference->name) && standardTail.match(("/" + tail).str()))
    return llvm::none_of(assignments, [&](const MakeLine *assignment) {
      StringRef value = unquote(assignment->value.trim());
      return ownFolder.match(value) || splitMakeWords(value).size() > 1 ||
             pathWithin(root.str(), value.str());
    });
  // More values than this are a list that grows, and would take long to follow.
  return !assignments.empty() && assignments.size() <= 4 &&
         llvm::all_of(assignments, [&](const MakeLine *assignment) {
           return namesVendorFolder((assignment->value.trim() + tail).str(), family, root,
                                    depth + 1);
         });
}

} // namespace

bool isVendorLibrary(StringRef word) {
  static const std::string names =
      "(mpi|mpi_cxx|mpicxx|mpi\\+\\+|mpich|mpichcxx|pmpich|mpi_ibm|mpi_mt|mpi_gtl_cuda|open-rte|"
      "open-pal|cuda|cudart|cudart_static|cudadevrt|nvToolsExt)";
  static const Regex library("^-l" + names + "$|^[$/].*/lib" + names + "\\.(a|so[.0-9]*)$");
  return library.match(word);
}

bool isVendorFolder(StringRef path) {
  static const Regex installation(
      "^(/.*)?/(cuda|cudatoolkit|mpi|impi|ompi|openmpi|mpich|mvapich|spectrum_mpi)([-_]?[0-9][^/"
      "]*)?" +
          standardFolders,
      Regex::IgnoreCase);
  // Libraries that are built on MPI often sit in a folder that is named after it.
  static const Regex library("hdf5|netcdf|petsc|fftw|boost|trilinos|hypre|metis|adios|silo",
                             Regex::IgnoreCase);
  return installation.match(path) && !library.match(path);
}

size_t countVendorFlagWords(llvm::ArrayRef<StringRef> words, const MakefileFamily &family,
                            StringRef root) {
  StringRef word = words.front();
  if (isVendorLibrary(word) || asksForVendorFlags(word))
    return 1;
  if (words.size() > 1 && (word == "-Xlinker" || word == "-Xcompiler")) {
    bool isOneWord = countVendorFlagWords(words.slice(1, 1), family, root) == 1;
    return isOneWord ? 2 : 0;
  }
  for (StringRef option : {"-I", "-L", "-isystem", "-Wl,-rpath,", "-Wl,-rpath="}) {
    if (word == option)
      return words.size() > 1 && namesVendorFolder(words[1], family, root, 0) ? 2 : 0;
    if (word.starts_with(option))
      return namesVendorFolder(word.substr(option.size()), family, root, 0);
  }
  return 0;
}

} // namespace hpcm
