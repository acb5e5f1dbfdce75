#ifndef HPCM_PROJECT_REALBUILD_H
#define HPCM_PROJECT_REALBUILD_H

#include "hpcm/Project/Files.h"

/// Building a tree with compilers that work, in a copy of it.
namespace hpcm {

struct BuildRequest {
  /// With our wrappers. Otherwise with the system's MPI and CUDA.
  bool isMigrated = false;
  /// Where the copy goes. Its parent exists.
  fs::path folder;
  /// The absolute paths of the tree, as a build file may name them.
  std::vector<std::string> knownRoots;
  /// For cmake, configure or make.
  std::vector<std::string> options;
  /// What is wanted, relative to the tree. It chooses among the builds of several subfolders.
  fs::path program;
};

struct BuildStep {
  fs::path folder;
  std::vector<std::string> arguments;
};

bool isMigratedTree(const fs::path &folder);

void copyForBuild(const SourceTree &tree, const BuildRequest &request);

/// The commands that build the copy; none if the tree has no build file and several sources.
std::vector<BuildStep> planBuild(const SourceTree &tree, const BuildRequest &request);

/// The shell command with the compilers of one side in place of those of MPI and CUDA.
std::string withCompilersFor(llvm::StringRef command, bool isMigrated);

} // namespace hpcm

#endif
