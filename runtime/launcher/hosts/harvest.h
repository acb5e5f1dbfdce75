// Brings what ranks have written in their agents' private folders to the working folder.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

namespace hpcm::launcher {

/// Nothing reaches the folder before `place`, so a run that is lost midway leaves no trace.
class Harvest {
public:
  /// Takes a name within the folder.
  using Test = std::function<bool(const std::string &)>;

  Harvest(std::filesystem::path folder, Test isInput)
      : folder(std::move(folder)), isInput(std::move(isInput)) {}
  Harvest(const Harvest &) = delete;
  ~Harvest();

  /// Where the files of the agent that starts with this rank wait.
  std::filesystem::path folderFor(int firstRank);
  void fail(const std::string &complaint) { complaints.push_back(complaint); }
  bool hasFailed() const { return !complaints.empty(); }
  /// Moves in all but the files that `isSpared`. Returns what has gone wrong.
  std::vector<std::string> place(const Test &isSpared);
  /// After `place`: where the files are that it has set aside, or nothing.
  std::string warning() const;

private:
  void placeOne(const std::filesystem::path &file, const std::string &name, int firstRank);
  void setAside(const std::string &name);

  const std::filesystem::path folder;
  const Test isInput;
  std::filesystem::path staging, shelf;
  std::map<int, std::filesystem::path> stocks;
  /// The first rank of the agent that each has come from.
  std::map<std::string, int> placed;
  std::vector<std::string> complaints, shelved;
  /// A file could not be moved, and this is its only copy.
  bool isKept = false;
};

} // namespace hpcm::launcher
