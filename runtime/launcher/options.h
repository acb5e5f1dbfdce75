#ifndef HPCM_LAUNCHER_OPTIONS_H
#define HPCM_LAUNCHER_OPTIONS_H

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace hpcm::launcher {

struct Options {
  enum class Action { Run, Help, Version };
  Action action = Action::Run;
  int ranks = 0;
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

extern const char *const usage;

} // namespace hpcm::launcher

#endif
