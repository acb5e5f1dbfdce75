#ifndef HPCM_LIB_PROJECT_SOURCETEXT_H
#define HPCM_LIB_PROJECT_SOURCETEXT_H

#include "hpcm/Project/Project.h"

/// What can be told of a source file without parsing it.
namespace hpcm {

/// The language of a file that is compiled; none for headers and other files.
std::optional<Language> languageOfEnding(llvm::StringRef path);
bool isHeader(llvm::StringRef path);

struct Include {
  std::string name;
  bool quoted = false;
};

/// The includes of every `#if` branch.
std::vector<Include> findIncludes(llvm::StringRef text);

/// Whether `name` is a main header of MPI or CUDA, or one of ours.
bool isApiHeader(llvm::StringRef name);
bool hasKernels(llvm::StringRef text);
/// Whether the file uses MPI or CUDA, or their replacements, in any `#if` branch.
bool usesApi(llvm::StringRef path, llvm::StringRef text);

/// For a build file that names the original tree by its absolute path.
Diagnostic describeSourcePath(Place place);

/// The place of `offset` in the file at `path`.
Place placeOf(llvm::StringRef path, llvm::StringRef text, size_t offset);

} // namespace hpcm

#endif
