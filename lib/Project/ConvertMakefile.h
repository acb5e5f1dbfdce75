#ifndef HPCM_LIB_PROJECT_CONVERTMAKEFILE_H
#define HPCM_LIB_PROJECT_CONVERTMAKEFILE_H

#include "FolderFacts.h"
#include "MakefileFamily.h"
#include "ToolNames.h"

namespace hpcm {

std::string convertMakefile(const Makefile &makefile, const FolderFactsMap &folders,
                            llvm::StringRef root, Diagnostics &diagnostics);

/// The text with every tool that it runs, however it is spelled, replaced by its `plainName`.
std::string renameTools(const Makefile &makefile,
                        llvm::function_ref<std::string(llvm::StringRef, Tool)> plainName);

} // namespace hpcm

#endif
