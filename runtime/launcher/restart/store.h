// The checkpoints in a job's folder. docs/checkpoint-format.md has the names and the order of
// steps.
#pragma once

#include "checkpoint/format/manifest.h"
#include "launcher/restart/folder_lock.h"

#include <optional>

namespace hpcm::launcher {

/// Members throw a checkpoint::Refusal where the disk fails them. Until `admit` has passed, nothing
/// that another job left is changed.
class Store {
public:
  struct Checkpoint {
    std::uint64_t number = 0;
    checkpoint::Manifest manifest;
  };

  /// Makes the folder and locks it. Throws LaunchError.
  Store(const std::string &given, int ranks);

  /// The number of ranks of the checkpoints in a folder, or 0 if it has none. It takes no lock.
  static int ranksIn(const std::string &folder);

  /// Looks for the newest checkpoint that is whole, and says what is wrong with each newer one.
  /// Throws LaunchError if they are of a later format or of another number of ranks.
  std::vector<std::string> findLastGood();
  const std::optional<Checkpoint> &lastGood() const { return good; }
  /// Whether there are any, good or damaged.
  bool hasCheckpoints() const { return good || !damaged.empty(); }

  /// Why this job may not use the folder; empty if it may.
  std::string objectionTo(const checkpoint::Identity &job) const;
  /// Makes the folder this job's. Returns whether it was already.
  bool admit(const checkpoint::Identity &job);
  /// The message for a checkpoint that cannot be resumed.
  std::string refusal(const std::string &reason) const;

  /// Makes the folder that the parts go to, and returns its number.
  std::int32_t beginAttempt();
  void dropAttempts() const;
  /// After an attempt has found the disk full: from now on, only the last checkpoint is kept
  /// beside an attempt. Returns whether that gains room.
  bool economize();
  /// Once all parts are durable. It fills in the manifest's identity.
  void commit(std::int32_t attempt, checkpoint::Manifest manifest);

  /// Removes all that is ours, when the job needs it no more.
  void clear() const;

  std::string pathOf(const char *name) const { return root + "/" + name; }

  /// As the user wrote it, and as an absolute path.
  const std::string given, root;
  FolderLock lock;

private:
  std::vector<std::uint64_t> numbersAfter(std::string_view prefix) const;
  Checkpoint verify(std::uint64_t number);
  void removeNumbered(const char *prefix) const;
  void removeContents() const;
  /// All checkpoints but the last good one and the one numbered `kept`.
  void removeOlder(std::uint64_t kept = 0) const;

  const int ranks;
  std::optional<checkpoint::Identity> owner;
  std::optional<Checkpoint> good;
  std::vector<std::uint64_t> damaged;
  std::uint64_t lastNumber = 0;
  std::int32_t lastAttempt = 0;
  bool isShortOfRoom = false;
};

inline constexpr const char *outputRecordName = "hpcm-output";
inline constexpr const char *inputRecordName = "hpcm-input";
inline constexpr const char *inputMarkName = "hpcm-input-unfinished";

} // namespace hpcm::launcher
