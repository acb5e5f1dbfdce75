// The job's undo journal: it can take the program's files back to any checkpoint that is kept, or
// to the start of the job. All ranks share it.
#pragma once

#include "checkpoint/files/history.h"
#include "checkpoint/files/shared_log.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <vector>

namespace hpcm::checkpoint::files {

/// What a call is about to do to a file.
enum class Use {
  /// Asks whether it exists, or how large it is.
  look,
  read,
  append,
  /// Gives it new contents, whatever it was and whether or not it was there.
  replace,
  /// Anything else.
  change,
};

/// Any thread may use it, within `OwnCalls`. Paths are full names.
class Journal {
public:
  /// In a run from the beginning, this undoes what earlier runs have done, or ends the process.
  static Journal &instance();
  /// The launcher removes the journal of another job only when it admits this one, and the
  /// constructors of globals may have used it before.
  void renewIfRemoved();

  /// Returns the name that the call must use: in a resumed set-up, that may be a scratch file's.
  std::string prepare(const std::string &path, Use use);
  /// The call has made a file whose name was not known before.
  void noteCreation(const std::string &path);
  /// Whether the set-up is still running that a checkpoint will end.
  bool isResuming() const { return resumes; }
  /// The file that a scratch file stands in for; otherwise `path` itself.
  std::string originalOf(const std::string &path);

  // The rest may throw a Refusal.
  void endSetUp(const HeldFiles &held);
  /// Makes this rank's changes durable, and begins its next epoch. If ranks share a file, it waits
  /// for the others. Returns whether this rank has ever changed a file.
  bool arrive(Epoch next, const HeldFiles &held);
  void requireEpoch(Epoch target);
  /// Whether `rollBack` can work. Rank 0 finds that out for all.
  void check(Epoch target);
  /// The first rank to come does it for all. `hadWritten` is what `arrive` returned.
  void rollBack(Epoch target, bool hadWritten);

  /// In a private folder, in place of `arrive`: what this rank has changed since its set-up.
  std::vector<std::string> filesOfLoop();
  /// Likewise, in place of `rollBack`: it has changed this before the checkpoint.
  void claim(const std::string &path, bool isFile);

  /// Whether the job has changed this file, or any within this folder.
  bool hasChanged(const std::string &path);
  /// Removes a file if the set-up has created it, and the loop never touched it.
  void discard(const std::string &path);

private:
  /// While one lives, no other thread or rank uses the journal, and `history` is up to date.
  class Turn {
  public:
    explicit Turn(Journal &journal);

  private:
    std::scoped_lock<std::mutex> threads;
    std::unique_lock<SharedLog> ranks;
  };

  Journal();
  void open();
  static std::string arguments();
  void commit(const Changes &changes, bool isDurable);
  void protect(const std::string &path, Use use, const std::optional<Note> &now);
  void markAsOfLoop(const std::string &path, Changes &changes) const;
  void lose(const std::string &path, const char *reason);

  // journal_saves.cpp
  void storeChanges();
  bool join(Epoch next, const HeldFiles &held);
  void noteHeld(Epoch next, const HeldFiles &held);
  void awaitOthers(Epoch next);
  void prune();

  // journal_set_up.cpp
  void survey();
  std::string divert(const std::string &path, Use use);
  bool isInScratchFolder(const std::string &path) const;
  static void removeScratchFiles();

  // journal_rollback.cpp
  void begin();
  void requireWhole(Epoch target) const;
  void undo(const std::map<std::string, Note> &wanted);
  void removeIfOfSetUp(const std::string &path) const;

  std::mutex mutex;
  /// Nothing if it cannot be opened; `failure` then says why.
  std::optional<SharedLog> log;
  std::string failure;
  History history;
  std::atomic<bool> resumes;
  bool isPastSetUp = false;
  bool hasWritten = false;
  Epoch epoch = 0;
  /// How long a save waits for the other ranks.
  std::chrono::seconds patience{2};
  /// What this rank has changed since its last save, and whether it did so after its set-up.
  std::map<std::string, bool> changed;
  /// Why this rank cannot save any more, or empty.
  std::string lossInSetUp;
  bool hasWarned = false;
  /// Rank 0's notes of the loop's files, from before a resumed set-up.
  std::map<std::string, Note> surveyed;
};

} // namespace hpcm::checkpoint::files
