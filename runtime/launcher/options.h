#ifndef HPCM_LAUNCHER_OPTIONS_H
#define HPCM_LAUNCHER_OPTIONS_H

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace hpcm::launcher {

struct Options {
  enum class Action { Run, Help, Version };
  Action action = Action::Run;
  /// With -n MIN:MAX these differ, until the job has started.
  int ranks = 0;
  int leastRanks = 0;
  bool bind = true;
  std::string folder;
  /// Where the profile goes; empty for none.
  std::string profile;
  /// Empty for a job without checkpoints.
  std::string checkpointFolder;
  /// In seconds. It may be infinite.
  double checkpointInterval = 600;
  int mostRestarts = 3;
  std::vector<std::pair<std::string, std::string>> environment;
  /// The program and its arguments.
  std::vector<std::string> command;
  /// The variables of `-x NAME`, which ranks on other hosts would not inherit.
  std::vector<std::string> exported;

  /// The rest is for engines. 0 or empty is what the user has not given.
  std::string engine = "local";
  int cpusPerRank = 0;
  int gpusPerRank = 0;
  /// In bytes.
  std::uint64_t memoryPerRank = 0;
  /// Each is for one rank.
  std::vector<std::pair<std::string, double>> resources;
  enum class Placement { Any, Pack, Spread };
  Placement placement = Placement::Any;
  std::string address;
  /// Inputs that the coordinator ships to the agents.
  std::vector<std::string> files;
  std::string image;
  bool isDryRun = false;
  /// `--engine-option NAME=VALUE`. An engine refuses the names that it does not know.
  std::vector<std::pair<std::string, std::string>> engineOptions;
  /// All words after "hpcm-run", for an engine that has the cluster run the command again.
  std::vector<std::string> arguments;

  /// The value that the ranks will see; null if there is none.
  const char *variable(const char *name) const;
};

/// A job that could not be started, and the status that hpcm-run exits with.
struct LaunchError : std::runtime_error {
  explicit LaunchError(const std::string &message, int status = 2)
      : std::runtime_error(message), status(status) {}
  int status;
};

/// Reads the arguments after the command's name. Throws LaunchError.
Options parseOptions(const std::vector<std::string> &arguments);

/// Throws LaunchError, which names the option.
int parseCount(const std::string &option, const std::string &text, int least, int most);

inline constexpr int mostRanks = 4096;

extern const char *const usage;

} // namespace hpcm::launcher

#endif
