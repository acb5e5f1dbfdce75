#include "checkpoint/files/journal.h"

#include "checkpoint/files/carried.h"
#include "checkpoint/files/notes.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/folder.h"
#include "checkpoint/progress.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <utility>

namespace hpcm::checkpoint::files {
namespace {

using Kind = Note::Kind;

std::string scratchFolder() { return journalFolder() + "/scratch"; }

void removeScratchFiles() {
  std::error_code ignored;
  std::filesystem::remove_all(scratchFolder(), ignored);
}

std::string arguments() {
  std::ifstream words("/proc/self/cmdline");
  std::string all;
  std::getline(words, all, '\0');
  all.clear();
  for (std::string word; std::getline(words, word, '\0');)
    all += word + '\0';
  return all;
}

/// What a file was when the job started. One that its owner has since removed or shortened is left
/// as it is, since a fresh job would take it so too.
std::optional<Note> atStart(const std::string &path, const History::File &file) {
  std::optional<Note> note;
  try {
    note = file.at(0, path);
    if (note && note->isPrefix())
      checkSource(path, *note);
  } catch (const Refusal &) {
    return std::nullopt;
  }
  if (note)
    checkSource(path, *note);
  return note;
}

} // namespace

/// While one lives, no other thread or rank uses the journal, and `history` is up to date.
class Journal::Turn {
public:
  explicit Turn(Journal &journal) : threads(journal.mutex) {
    if (!journal.log)
      throw Refusal(journal.failure);
    ranks = std::unique_lock(*journal.log);
    journal.log->readNews([&](std::string_view record) { journal.history.apply(record); });
  }

private:
  std::scoped_lock<std::mutex> threads;
  std::unique_lock<SharedLog> ranks;
};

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
  const std::string path = journalFolder() + "/log";
  try {
    log.emplace(path);
  } catch (const Refusal &reason) {
    failure = "cannot open " + path + ": " + reason.what();
    return;
  }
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
  log->clear();
  history = History(history.run);
  removeCopiesExcept({});
  removeScratchFiles();
  try {
    commit({}, false);
  } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): the program may write no file.
  }
}

void Journal::survey() {
  const Turn turn(*this);
  for (const auto &[path, file] : history.files)
    if (const std::optional<Note> now = file.isOfLoop() ? describe(path) : std::nullopt)
      if (now->isPrefix())
        surveyed[path] = *now;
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

bool Journal::isInScratchFolder(const std::string &path) const {
  const auto parent = history.prepared.find(parentOf(path));
  return parent != history.prepared.end() && !parent->second.empty() &&
         !std::filesystem::exists(parent->first) &&
         std::filesystem::is_directory(scratchFolder() + "/" + parent->second);
}

// A resumed set-up must find each file as the first one did. Those that only the set-up writes are
// put back for it to write again. For the others it gets scratch files.
std::string Journal::divert(const std::string &path, Use use) {
  const auto file = history.files.find(path);
  if (file == history.files.end() && use <= Use::read)
    return "";
  const std::optional<Note> now = describe(path);
  if (!now)
    return "";
  if (!history.prepared.contains(path)) {
    std::string scratch;
    if (file != history.files.end()) {
      const Note first = atStart(path, file->second).value_or(*now);
      if (file->second.isOfLoop() || now->kind == Kind::folder || isInScratchFolder(path)) {
        scratch = history.run + "-" + std::to_string(history.prepared.size());
        std::filesystem::create_directories(scratchFolder());
        if (use != Use::replace || first.kind == Kind::folder)
          putBack(path, first, scratchFolder() + "/" + scratch);
        else if (first.kind != Kind::absent)
          putBack(path, {Kind::copy, first.mode, 0, ""}, scratchFolder() + "/" + scratch);
      } else {
        clearFor(path, first);
        putBack(path, first, path);
      }
    }
    Changes changes;
    changes.prepare(history.run, path, scratch);
    commit(changes, false);
  }
  const std::string &name = history.prepared.at(path);
  std::string scratch = name.empty() ? "" : scratchFolder() + "/" + name;
  // What is within a folder goes by its own name, so a program that opens it gets the real one.
  if (use == Use::read && now->kind == Kind::folder && std::filesystem::is_directory(scratch))
    return "";
  return scratch;
}

std::string Journal::originalOf(const std::string &path) {
  if (!resumes)
    return path;
  const Turn turn(*this);
  for (const auto &[original, scratch] : history.prepared)
    if (!scratch.empty() && path.ends_with("/scratch/" + scratch))
      return original;
  return path;
}

// The program's call goes ahead. The remark says "EPOCH PATH".
void Journal::lose(const std::string &path, const char *reason) {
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
    unlink((journalFolder() + "/log").c_str());
    lossInSetUp = reason;
  }
}

void Journal::requireWhole(Epoch target) const {
  const std::string remark = log->remark();
  if (!remark.empty() && std::strtoull(remark.c_str(), nullptr, 10) >= target)
    throw Refusal(remark.substr(remark.find(' ') + 1) +
                  " was changed while the journal could not be written");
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

void Journal::storeChanges() {
  std::set<std::string> paths;
  {
    const std::scoped_lock threads(mutex);
    if (!lossInSetUp.empty())
      throw Refusal(lossInSetUp);
    for (const auto &[path, isOfLoop] : changed)
      paths.insert(path);
  }
  makeDurable(paths);
}

bool Journal::arrive(Epoch next, const HeldFiles &held) {
  storeChanges();
  if (!join(next, held))
    awaitOthers(next);
  const Turn turn(*this);
  epoch = next;
  history.gatherings.erase(history.gatherings.begin(), history.gatherings.upper_bound(next));
  // A file that is open now may be written before the next save, and closed.
  changed.clear();
  for (const auto &[path, holding] : held)
    if (holding == reads)
      protect(path, Use::read, describe(path));
    else
      changed[path] = true;
  if (rankInJob() == 0)
    prune();
  return hasWritten;
}

// Ranks pass a checkpoint at different times. A file that several write has a state that belongs to
// it only while they are all there. Returns false if this rank must wait for that.
bool Journal::join(Epoch next, const HeldFiles &held) {
  const Turn turn(*this);
  Changes marks;
  for (const auto &[path, isOfLoop] : changed)
    if (isOfLoop)
      markAsOfLoop(path, marks);
  commit(marks, false);
  const History::Gathering &gathering = history.gatherings[next];
  const bool waits = gathering.ranks.empty() ? !history.shared.empty() : gathering.waits;
  for (const auto &[path, isOfLoop] : changed)
    if (const auto file = history.files.find(path); file != history.files.end())
      if (file->second.notes.lower_bound(next) != file->second.notes.end())
        throw Refusal("another rank has already gone on to write " + path);
  Changes arrival;
  arrival.arrive(history.run, next, rankInJob(), waits, held);
  commit(arrival, false);
  if (waits && std::ssize(gathering.ranks) < ranksInJob())
    return false;
  noteHeld(next, waits ? gathering.held : held);
  return true;
}

// No call announces a write to a file that is open, so its note is taken now.
void Journal::noteHeld(Epoch next, const HeldFiles &held) {
  Changes changes;
  for (const auto &[path, holding] : held) {
    std::optional<Note> note = holding == reads ? std::nullopt : describe(path);
    if (!note)
      continue;
    if (note->isPrefix() && (holding & overwrites)) {
      note->kind = Kind::openPrefix;
      if (history.gatherings[next].held[path] & reads)
        note = copyAside(path, *note);
    }
    changes.note(path, next, *note);
  }
  changes.beginEpoch(next);
  commit(changes, hasWritten || !history.shared.empty());
}

// Another rank may be unable to come before this one has gone on, or only be slow.
void Journal::awaitOthers(Epoch next) {
  constexpr std::chrono::seconds mostPatience{256};
  std::string shared;
  const auto haveCome = [&] {
    const Turn turn(*this);
    shared = history.shared;
    return history.epochs.contains(next);
  };
  const auto deadline = std::chrono::steady_clock::now() + patience;
  if (waitInSave(haveCome, deadline))
    return;
  if (std::chrono::steady_clock::now() >= deadline)
    patience = std::min(2 * patience, mostPatience);
  throw Refusal("several ranks write " + shared + ", and not all came to the checkpoint in time");
}

void Journal::prune() {
  std::vector<Epoch> targets = keptIterations();
  targets.push_back(0);
  targets.insert(targets.end(), history.epochs.lower_bound(epoch), history.epochs.end());
  std::set<std::string> needed;
  for (const auto &[path, file] : history.files)
    for (const Epoch target : targets)
      for (auto note = file.notes.lower_bound(target); note != file.notes.end(); ++note)
        if (!note->second.isPrefix()) {
          needed.insert(note->second.text);
          break;
        }
  removeCopiesExcept(needed);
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
  for (const auto &[path, note] : std::views::reverse(wanted))
    clearFor(path, note);
  std::set<std::string> paths;
  for (const auto &[path, note] : wanted) {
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
  for (const std::string &path : history.strays)
    if (!history.prepared.contains(path))
      removeIfOfSetUp(path);
  Changes changes;
  changes.rollBack(history.run, target);
  commit(changes, !history.files.empty());
  removeScratchFiles();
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
      if (first->kind == Kind::absent)
        clearFor(path, *first);
}

} // namespace hpcm::checkpoint::files
