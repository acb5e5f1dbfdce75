// Takes the program's files back to a checkpoint, or to the start of the job.
#include "checkpoint/files/journal.h"

#include "checkpoint/files/carried.h"
#include "checkpoint/files/lease.h"
#include "checkpoint/files/notes.h"
#include "checkpoint/folder.h"

#include <unistd.h>

#include <ranges>

namespace hpcm::checkpoint::files {

void Journal::begin() {
  const Turn turn(*this);
  if (history.firstRun == history.run)
    return;
  // With other arguments this is another job, which must not take away the last one's results.
  if (history.firstRun.empty() || history.command == arguments()) {
    requireWhole(0);
    std::map<std::string, Note> wanted;
    for (const auto &[path, file] : history.files)
      if (const std::optional<Note> note = atStart(path, file))
        wanted[path] = *note;
    undo(wanted);
  }
  forgetAbandoned();
  log->clear();
  history = History(history.run);
  removeCopiesExcept({});
  removeScratchFiles();
  try {
    commit({}, false);
  } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): the program may write no file.
  }
}

void Journal::requireWhole(Epoch target) const {
  const std::string remark = log->remark();
  if (!remark.empty() && std::strtoull(remark.c_str(), nullptr, 10) >= target)
    throw Refusal(remark.substr(remark.find(' ') + 1) +
                  " was changed while the journal could not be written");
}

void Journal::requireEpoch(Epoch target) {
  const Turn turn(*this);
  if (!history.epochs.contains(target))
    throw Refusal(journalFolder() + " lacks its record of the program's files");
}

void Journal::check(Epoch target) {
  const Turn turn(*this);
  if (rankInJob() != 0)
    return;
  requireWhole(target);
  for (const auto &[path, before] : surveyed)
    if (const std::optional<Note> now = describe(path);
        !now || !now->isPrefix() || now->size != before.size)
      throw Refusal("its set-up has changed " + path + " through another program");
  for (const auto &[path, file] : history.files)
    if (const std::optional<Note> note = file.at(target, path))
      checkSource(path, *note);
}

// A kill may come at any point of this, since doing it again gives the same.
void Journal::undo(const std::map<std::string, Note> &wanted) {
  // What is within a folder sorts after it.
  for (const auto &[path, note] : std::views::reverse(wanted)) {
    requireLease();
    clearFor(path, note);
  }
  std::set<std::string> paths;
  for (const auto &[path, note] : wanted) {
    requireLease();
    takeFromAbandoned(path, note);
    putBack(path, note, path);
    paths.insert(path);
  }
  makeDurable(paths);
}

void Journal::rollBack(Epoch target, bool hadWritten) {
  const Turn turn(*this);
  resumes = false;
  hasWritten = hadWritten;
  epoch = target;
  surveyed.clear();
  if (history.isRolledBack)
    return;
  std::map<std::string, Note> wanted;
  for (const auto &[path, file] : history.files)
    if (const std::optional<Note> note = file.at(target, path))
      wanted[path] = *note;
  undo(wanted);
  forgetAbandoned();
  for (const std::string &path : history.strays)
    if (!history.prepared.contains(path))
      removeIfOfSetUp(path);
  Changes changes;
  changes.rollBack(history.run, target);
  commit(changes, !history.files.empty());
  removeScratchFiles();
}

void Journal::discard(const std::string &path) {
  const Turn turn(*this);
  if (isCarried() && changed.erase(path) != 0)
    unlink(path.c_str());
  removeIfOfSetUp(path);
}

void Journal::removeIfOfSetUp(const std::string &path) const {
  const auto file = history.files.find(path);
  if (file != history.files.end() && !file->second.isOfLoop())
    if (const std::optional<Note> first = file->second.at(0, path))
      if (first->kind == Note::Kind::absent)
        clearFor(path, *first);
}

} // namespace hpcm::checkpoint::files
