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

/// What `configure` is told, so that it builds with our wrappers.
inline constexpr std::array wrapperSettings = {"CC=hpcm-cc", "CXX=hpcm-c++", "MPICC=hpcm-cc",
                                               "MPICXX=hpcm-c++", "NVCC=hpcm-c++"};

/// A build file to start from, and the tool that reads it.
struct BuildEntry {
  fs::path file;
  llvm::StringRef tool;
  decltype(&runMake) run;
};

/// Outer folders first. In one folder a Makefile is the quickest, unless the options are CMake's.
/// Variants such as Makefile.gnu count only where there is nothing else.
std::vector<BuildEntry> findBuildEntries(const SourceTree &tree,
                                         llvm::ArrayRef<std::string> options);

} // namespace hpcm

#endif
