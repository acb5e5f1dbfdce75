#ifndef HPCM_LIB_PROJECT_CONVERTMAKEFILE_H
#define HPCM_LIB_PROJECT_CONVERTMAKEFILE_H

#include "MakefileFamily.h"
#include "ToolNames.h"

namespace hpcm {

/// What the sources in and under a folder are like.
struct FolderFacts {
  bool usesApi = false;
  /// The C and C++ files that are directly in it, without the folder.
  std::vector<std::string> sources;
};
/// By path relative to the root; only folders that lead to a source file.
using FolderFactsMap = std::map<std::string, FolderFacts>;

struct ConvertedMakefile {
  std::string text;
  /// It now builds with our wrappers, whether or not it did before.
  bool usesWrappers = false;
};

ConvertedMakefile convertMakefile(const Makefile &makefile, const FolderFactsMap &folders,
                                  llvm::StringRef root, Diagnostics &diagnostics);

/// The text with every tool that it runs, however it is spelled, replaced by its `plainName`.
std::string renameTools(const Makefile &makefile,
                        llvm::function_ref<std::string(llvm::StringRef, Tool)> plainName);

} // namespace hpcm

#endif
