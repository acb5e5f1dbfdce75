#ifndef HPCM_LIB_PROJECT_BUILDTOOLS_H
#define HPCM_LIB_PROJECT_BUILDTOOLS_H

#include "ScratchCopy.h"

/// Each runs one kind of build in the scratch copy, from the build file at `entry`, and gives the
/// commands that it would compile with. `options` are the user's, for any kind.
namespace hpcm {

ScratchCopy::Run runMake(const fs::path &entry, ScratchCopy &scratch, const SourceTree &tree,
                         llvm::ArrayRef<std::string> options);
ScratchCopy::Run runCMake(const fs::path &entry, ScratchCopy &scratch, const SourceTree &tree,
                          llvm::ArrayRef<std::string> options);
ScratchCopy::Run runConfigure(const fs::path &entry, ScratchCopy &scratch, const SourceTree &tree,
                              llvm::ArrayRef<std::string> options);

bool isCMakeOption(llvm::StringRef option);

} // namespace hpcm

#endif
