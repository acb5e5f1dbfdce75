// Opens the journal, and notes each file before the program changes it.
#include "checkpoint/files/journal.h"

#include "checkpoint/files/carried.h"
#include "checkpoint/files/lease.h"
#include "checkpoint/files/notes.h"
#include "checkpoint/folder.h"
#include "checkpoint/format/layout.h"
#include "checkpoint/progress.h"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <utility>

namespace hpcm::checkpoint::files {
namespace {

using Kind = Note::Kind;

} // namespace

Journal::Turn::Turn(Journal &journal) : threads(journal.mutex) {
  if (!journal.log)
    throw Refusal(journal.failure);
  ranks = std::unique_lock(*journal.log);
  // The launcher replaces the log when it gives a run up.
  if (hasLease() && journal.log->isRemoved())
    requireLease();
  journal.log->readNews([&](std::string_view record) { journal.history.apply(record); });
}

std::string Journal::arguments() {
  std::ifstream words("/proc/self/cmdline");
  std::string all;
  std::getline(words, all, '\0');
  all.clear();
  for (std::string word; std::getline(words, word, '\0');)
    all += word + '\0';
  return all;
}

// Never destroyed, since programs write files from the destructors of their own globals.
Journal &Journal::instance() {
  static Journal &journal = *new Journal;
  return journal;
}

Journal::Journal() : history(nameOfRun()), resumes(isResumed() && !isCarried()) { open(); }

void Journal::renewIfRemoved() {
  if (log && !log->isRemoved())
    return;
  history = History(history.run);
  open();
  for (const auto &[path, isOfLoop] : std::exchange(changed, {}))
    prepare(path, Use::append);
}

void Journal::open() {
  const std::string path = journalFolder() + "/" + logName;
  try {
    log.emplace(path);
  } catch (const Refusal &reason) {
    failure = "cannot open " + path + ": " + reason.what();
    return;
  }
  // Only now, since the lease goes before the log is replaced.
  requireLease();
  try {
    if (!resumes)
      begin();
    else if (rankInJob() == 0)
      survey();
  } catch (const std::exception &reason) {
    // A resumed run meets the same fault again, where it can refuse in good order.
    if (resumes)
      return;
    std::fprintf(stderr,
                 "hpcm: error: cannot undo what an earlier run wrote: %s; to start with the files "
                 "as they are, remove %s\n",
                 reason.what(), journalFolder().c_str());
    _exit(1);
  }
}

void Journal::commit(const Changes &changes, bool isDurable) {
  Changes start;
  if (history.firstRun.empty())
    start.start(history.run, arguments());
  const std::string record = start.bytes() + changes.bytes();
  if (record.empty())
    return;
  try {
    log->append(record);
    history.apply(record);
    if (isDurable)
      log->makeDurable();
  } catch (const Refusal &reason) {
    throw Refusal("cannot write to " + journalFolder() + ": " + reason.what());
  }
}

std::string Journal::prepare(const std::string &path, Use use) {
  if (use == Use::look && !resumes)
    return path;
  if (isCarried())
    requireInPrivateFolder(path, use);
  try {
    const Turn turn(*this);
    if (resumes)
      if (std::string scratch = divert(path, use); !scratch.empty())
        return scratch;
    if (use != Use::look)
      protect(path, use, describe(path));
  } catch (const std::exception &reason) {
    // A resumed set-up that went on to write the real file would destroy what the loop has written.
    if (resumes && use > Use::read)
      refuseRestart(reason.what());
    if (use > Use::read)
      lose(path, reason.what());
  }
  return path;
}

void Journal::noteCreation(const std::string &path) {
  try {
    const Turn turn(*this);
    protect(path, Use::replace, Note());
  } catch (const std::exception &reason) {
    lose(path, reason.what());
  }
}

void Journal::markAsOfLoop(const std::string &path, Changes &changes) const {
  const auto file = history.files.find(path);
  if (file == history.files.end() || !file->second.writers.contains(rankInJob()))
    changes.markAsOfLoop(path, rankInJob());
}

void Journal::protect(const std::string &path, Use use, const std::optional<Note> &now) {
  if (!now)
    return;
  // Notes must be in the order of time, even if another rank is an epoch ahead.
  Epoch current = epoch;
  const Note *taken = nullptr;
  if (const auto file = history.files.find(path); file != history.files.end())
    if (const auto &notes = file->second.notes; !notes.empty() && notes.rbegin()->first >= epoch) {
      current = notes.rbegin()->first;
      taken = &notes.rbegin()->second;
    }
  Changes changes;
  if (use == Use::read) {
    // Iterations that run again write the same bytes again, so only a reader needs the old ones.
    if (taken && taken->kind == Kind::openPrefix) {
      changes.note(path, current, copyAside(path, *taken));
      commit(changes, true);
    }
    return;
  }
  hasWritten = true;
  changed[path] |= isPastSetUp;
  if (isPastSetUp)
    markAsOfLoop(path, changes);
  if (isCarried()) {
    commit(changes, false);
    return;
  }
  const Note &note = taken ? *taken : *now;
  const bool needsCopy = note.isPrefix() && use != Use::append;
  if (needsCopy || !taken)
    changes.note(path, current, needsCopy ? copyAside(path, note) : note);
  // A new file that is replaced whole comes out the same even if this note is lost with the power.
  // So a program that writes one in each iteration does not wait for the disk.
  commit(changes, note.kind != Kind::absent || use != Use::replace);
}

// The program's call goes ahead. The remark says "EPOCH PATH".
void Journal::lose(const std::string &path, const char *reason) {
  requireLease();
  const std::scoped_lock threads(mutex);
  hasWritten = true;
  changed[path] |= isPastSetUp;
  if (!isPastSetUp)
    lossInSetUp = reason;
  if (!std::exchange(hasWarned, true))
    std::fprintf(stderr,
                 "hpcm: warning: rank %d: %s; a restart from before this change to %s will be "
                 "refused\n",
                 rankInJob(), reason, path.c_str());
  if (!log)
    return;
  try {
    const std::scoped_lock ranks(*log);
    if (std::strtoull(log->remark().c_str(), nullptr, 10) <= epoch)
      log->setRemark(std::to_string(epoch) + " " + path);
  } catch (const Refusal &) {
    // Without its log, no checkpoint of a job that has written files passes its check.
    unlink((journalFolder() + "/" + logName).c_str());
    lossInSetUp = reason;
  }
}

void Journal::endSetUp(const HeldFiles &held) {
  if (resumes)
    return;
  {
    const std::scoped_lock threads(mutex);
    isPastSetUp = true;
    for (const auto &[path, holding] : held)
      if (holding != reads)
        hasWritten = changed[path] = true;
  }
  try {
    const Turn turn(*this);
    Changes changes;
    for (const auto &[path, isOfLoop] : changed)
      if (isOfLoop)
        markAsOfLoop(path, changes);
    commit(changes, false);
  } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): `join` tries again, and reports.
  }
}

std::vector<std::string> Journal::filesOfLoop() {
  const Turn turn(*this);
  std::vector<std::string> paths;
  for (const auto &[path, isOfLoop] : changed) {
    if (!isOfLoop)
      continue;
    const auto file = history.files.find(path);
    if (file != history.files.end() && file->second.writers.size() > 1 &&
        describe(path).value_or(Note()).isPrefix())
      throw Refusal("several ranks write " + path + ", which needs a folder that all hosts share");
    paths.push_back(path);
  }
  return paths;
}

void Journal::claim(const std::string &path, bool isFile) {
  const Turn turn(*this);
  Changes changes;
  markAsOfLoop(path, changes);
  commit(changes, false);
  hasWritten = changed[path] = true;
  if (isFile && history.files[path].writers.size() > 1)
    throw Refusal("ranks that were on different hosts have each written their own " + path);
}

bool Journal::hasChanged(const std::string &path) {
  const Turn turn(*this);
  const std::string within = path.ends_with('/') ? path : path + "/";
  const auto next = history.files.lower_bound(within);
  return history.files.contains(path) || (isCarried() && changed.contains(path)) ||
         (next != history.files.end() && next->first.starts_with(within));
}

} // namespace hpcm::checkpoint::files
