// Shows a resumed set-up the files as the first one found them.
#include "checkpoint/files/journal.h"

#include "checkpoint/files/lease.h"
#include "checkpoint/files/notes.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/folder.h"

#include <filesystem>

namespace hpcm::checkpoint::files {

namespace {

std::string scratchFolder() { return journalFolder() + "/scratch"; }

} // namespace

void Journal::removeScratchFiles() {
  requireLease();
  std::error_code ignored;
  std::filesystem::remove_all(scratchFolder(), ignored);
}

void Journal::survey() {
  const Turn turn(*this);
  for (const auto &[path, file] : history.files)
    if (const std::optional<Note> now = file.isOfLoop() ? describe(path) : std::nullopt)
      if (now->isPrefix())
        surveyed[path] = *now;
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
      if (file->second.isOfLoop() || now->kind == Note::Kind::folder || isInScratchFolder(path)) {
        scratch = history.run + "-" + std::to_string(history.prepared.size());
        std::filesystem::create_directories(scratchFolder());
        if (use != Use::replace || first.kind == Note::Kind::folder)
          putBack(path, first, scratchFolder() + "/" + scratch);
        else if (first.kind != Note::Kind::absent)
          putBack(path, {Note::Kind::copy, first.mode, 0, ""}, scratchFolder() + "/" + scratch);
      } else {
        clearFor(path, first);
        takeFromAbandoned(path, first);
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
  if (use == Use::read && now->kind == Note::Kind::folder && std::filesystem::is_directory(scratch))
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

} // namespace hpcm::checkpoint::files
