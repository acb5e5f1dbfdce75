#ifndef HPCM_LIB_VERIFY_WORKPLACE_H
#define HPCM_LIB_VERIFY_WORKPLACE_H

#include "hpcm/Project/Subprocess.h"
#include "hpcm/Verify/Verify.h"

namespace hpcm::verify {

enum class Side { Original, Migrated };

/// A side cannot be built or run here. The text says why, and completes "the original ...".
struct CannotRun : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The scratch folder. Each tree is built, and each run made, at one and the same path in it, so
/// that the paths that a program prints agree, and no run sees another's files.
class Workplace {
public:
  Workplace(const Options &options, const SourceTree &original);

  void build(Side side, const SourceTree &tree);

  /// `Slowed` stops the ranks half of the time, so that even a coarse timing comes out differently.
  enum class Pace { Normal, Slowed };
  struct Run {
    /// The folder of its recording.
    fs::path folder;
    Ending ending;
    /// The last lines of what the launcher and rank 0 wrote.
    std::string lastWords;
  };
  Run run(Side side, const std::string &name, Pace pace = Pace::Normal);

private:
  fs::path builtTree(Side side) const;
  fs::path findProgram() const;
  std::vector<std::string> launcherFor(Side side) const;
  Subprocess prepare(Side side, std::vector<std::string> arguments, const fs::path &folder,
                     const fs::path &log) const;

  const Options &options;
  TemporaryFolder scratch;
  /// The tree lies under its full path in `mirror`, so that what it writes to ../bin stays inside.
  fs::path mirror, root;
  std::vector<std::string> knownRoots;
  std::array<fs::path, 2> programs;
};

} // namespace hpcm::verify

#endif
