// Builds that hand the wrapper sources which are not migrated.
#pragma once

#include "wrapper/steps.h"

namespace hpcm::wrapper {

/// Lets a probe of Autoconf, CMake or Meson find MPI and CUDA by their old names. Otherwise the
/// build would go on without them, in silence.
void answerProbes(CommandLine &line, const Toolchain &toolchain);

/// The two trees of a pre-build migration, from HPCM_MASTER_COPY and HPCM_MIGRATED_COPY.
class PreBuild {
public:
  static std::optional<PreBuild> fromEnvironment();

  /// Leads the line's sources and include folders from the master copy into the migrated one.
  void redirect(CommandLine &line, const Toolchain &toolchain) const;

  /// Adds the master copy of each file to the list of dependencies that the line has written.
  /// Ninja looks at times before the migration has run.
  void addMasterDependencies(const CommandLine &line) const;

private:
  std::filesystem::path master, migrated;
};

} // namespace hpcm::wrapper
