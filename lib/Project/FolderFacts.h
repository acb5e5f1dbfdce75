#ifndef HPCM_LIB_PROJECT_FOLDERFACTS_H
#define HPCM_LIB_PROJECT_FOLDERFACTS_H

#include "hpcm/Project/Files.h"

namespace hpcm {

/// What the sources in and under a folder are like.
struct FolderFacts {
  bool usesApi = false;
  /// The C and C++ files that are directly in it, without the folder.
  std::vector<std::string> sources;
};
/// By path relative to the root; only folders that lead to a source file.
using FolderFactsMap = std::map<std::string, FolderFacts>;

FolderFactsMap surveyFolders(const SourceTree &tree);

/// Whether the build file at `path` has code that uses MPI or CUDA to build.
bool buildsApiCode(const FolderFactsMap &folders, const fs::path &path);

} // namespace hpcm

#endif
