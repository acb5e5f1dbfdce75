// The journal's part in a save: the ranks begin an epoch, and old copies go.
#include "checkpoint/files/journal.h"

#include "checkpoint/files/notes.h"
#include "checkpoint/folder.h"
#include "checkpoint/progress.h"

namespace hpcm::checkpoint::files {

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
      note->kind = Note::Kind::openPrefix;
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

} // namespace hpcm::checkpoint::files
