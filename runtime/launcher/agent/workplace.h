// An agent's private folder, with what has been shipped to it and what its ranks write there.
#pragma once

#include "launcher/link/connection.h"

#include <filesystem>
#include <functional>
#include <map>
#include <set>

namespace hpcm::launcher {

/// The folder is made when it is first needed, and goes with the agent, however that ends. Members
/// throw std::runtime_error.
class Workplace {
public:
  /// Work on many files calls `pulse` for each, so that the agent is not taken for frozen.
  Workplace(std::string parent, std::function<void()> pulse)
      : parent(std::move(parent)), pulse(std::move(pulse)) {}
  Workplace(const Workplace &) = delete;
  ~Workplace();

  /// It exists on return.
  std::filesystem::path folderFor(FileHeader::Purpose purpose);
  bool hasLibraries() const { return !root.empty() && exists(root / "lib"); }
  /// Removes all but the program.
  void clear();
  /// Shows among the inputs what this host has in a folder of its own: as copies, or as links
  /// what is large or mounted.
  void show(const std::filesystem::path &own);
  /// What is there now is not the ranks' work.
  void noteInputs();
  void sendResults(Connection &link);

private:
  /// It changes with the file, even if a program puts the time of modification back.
  struct Stamp {
    bool operator==(const Stamp &) const = default;
    std::int64_t inode = 0, size = 0, modified = 0, changed = 0;
  };

  void make();
  std::map<std::string, Stamp> stamps();

  const std::string parent;
  const std::function<void()> pulse;
  std::filesystem::path root;
  std::map<std::string, Stamp> inputs;
  std::set<std::string> links;
  /// A process that removes the folder when this one closes.
  pid_t janitor = 0;
  Descriptor lifeline;
};

} // namespace hpcm::launcher
