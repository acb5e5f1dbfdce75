// What a job needs on a host that does not have it: the program, its libraries and its inputs.
#pragma once

#include "launcher/link/connection.h"
#include "launcher/options.h"

#include <filesystem>
#include <map>

namespace hpcm::launcher {

class Cargo {
public:
  /// Throws LaunchError if something is missing.
  explicit Cargo(const Options &options);

  /// What an agent must have for nothing but the inputs to be shipped.
  std::vector<ProgramFile> programFiles() const;
  void sendProgram(Connection &link) const;
  void sendInputs(Connection &link) const;
  /// Fills in how the agent is to start the program.
  void command(Orders &orders, bool isProgramShipped) const;
  /// Whether this name on an agent is that of an input, or lies within one.
  bool isInput(const std::string &name) const;
  /// Whether an input lies outside the folder, so that no rank finds it there unless it is shipped.
  bool hasOutsideInput() const { return !renamed.empty(); }

  /// Where the ranks start, as an absolute path.
  const std::filesystem::path folder;

private:
  void findProgram();
  void addInput(const std::string &given, const std::filesystem::path &checkpoints);
  void addLibrariesOf(const std::filesystem::path &executable);

  const std::vector<std::string> words;
  /// Empty for one that each host is to find for itself, such as a shell.
  std::filesystem::path program;
  /// Each by its name on the agent.
  std::map<std::string, std::filesystem::path> libraries, inputs;
  /// The names on the agent of the inputs from outside, by what the user has called them.
  std::map<std::string, std::string> renamed;
  bool isWholeFolderInput = false;
};

} // namespace hpcm::launcher
