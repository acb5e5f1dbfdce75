#include "checkpoint/files/notes.h"

#include "checkpoint/files/lease.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/folder.h"
#include "checkpoint/format/disk_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <filesystem>
#include <tuple>
#include <vector>

namespace hpcm::checkpoint::files {
namespace {

namespace fs = std::filesystem;
using Kind = Note::Kind;

constexpr std::string_view copyPrefix = "copy-";

template <class Action>
auto explained(const std::string &failure, Action action) {
  try {
    return action();
  } catch (const std::runtime_error &reason) {
    throw Refusal(failure + ": " + reason.what());
  }
}

/// Returns the checksum of the first `size` bytes. `to` may be null.
std::uint64_t transfer(const DiskFile &from, std::uint64_t size, const DiskFile *to) {
  std::vector<char> buffer(std::min<std::uint64_t>(size, 1 << 20));
  XXH3_state_t checksum;
  XXH3_64bits_reset(&checksum);
  for (std::uint64_t done = 0; done < size; done += buffer.size()) {
    const std::size_t step = std::min<std::uint64_t>(buffer.size(), size - done);
    from.read(done, buffer.data(), step);
    XXH3_64bits_update(&checksum, buffer.data(), step);
    if (to)
      to->write(done, buffer.data(), step);
  }
  return XXH3_64bits_digest(&checksum);
}

std::string copyOf(const Note &note) { return journalFolder() + "/" + note.text; }

void putBackFile(const std::string &path, const Note &note, const std::string &target) {
  if (note.kind == Kind::copy || target != path) {
    // The program may have made it read-only since.
    chmod(target.c_str(), note.mode | S_IWUSR);
    const DiskFile to(target, O_WRONLY | O_CREAT);
    if (note.size != 0)
      transfer(DiskFile(note.kind == Kind::copy ? copyOf(note) : path, O_RDONLY), note.size, &to);
  }
  if (fs::file_size(target) != note.size) {
    chmod(target.c_str(), note.mode | S_IWUSR);
    fs::resize_file(target, note.size);
  }
  chmod(target.c_str(), note.mode);
}

void syncIfThere(const std::string &path) {
  int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0 && errno == EACCES)
    descriptor = open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0)
    return;
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  errno = error;
  if (error != 0 && error != EINVAL && error != EROFS)
    refuseFile("store", path);
}

} // namespace

std::optional<Note> describe(const std::string &path) {
  struct stat facts = {};
  if (lstat(path.c_str(), &facts) != 0)
    return errno == ENOENT || errno == ENOTDIR ? std::optional(Note()) : std::nullopt;
  Note note;
  note.mode = facts.st_mode & ALLPERMS;
  if (S_ISREG(facts.st_mode)) {
    note.kind = Kind::prefix;
    note.size = facts.st_size;
  } else if (S_ISDIR(facts.st_mode)) {
    note.kind = Kind::folder;
  } else if (S_ISLNK(facts.st_mode)) {
    note.kind = Kind::link;
    note.text = explained("cannot read " + path, [&] { return fs::read_symlink(path); });
  } else {
    return std::nullopt;
  }
  return note;
}

Note copyAside(const std::string &path, Note prefix) {
  prefix.kind = Kind::copy;
  if (prefix.size == 0)
    return prefix;
  // It is readable by its owner alone, whoever may read the folder.
  std::string name = journalFolder() + "/" + std::string(copyPrefix) + "XXXXXX";
  const int made = mkostemp(name.data(), O_CLOEXEC);
  if (made < 0)
    refuseFile("keep a copy of", path);
  close(made);
  prefix.text = fs::path(name).filename();
  try {
    const DiskFile to(name, O_WRONLY);
    prefix.checksum = transfer(DiskFile(path, O_RDONLY), prefix.size, &to);
    to.sync();
    syncFolder(journalFolder());
  } catch (const Refusal &reason) {
    unlink(name.c_str());
    throw Refusal("cannot keep a copy of " + path + ": " + reason.what());
  }
  return prefix;
}

void removeCopiesExcept(const std::set<std::string> &needed) {
  std::error_code ignored;
  for (const fs::directory_entry &entry : fs::directory_iterator(journalFolder(), ignored))
    if (const std::string name = entry.path().filename();
        name.starts_with(copyPrefix) && !needed.contains(name)) {
      // On a host that has just thawed, it may be a copy of a later run.
      requireLease();
      unlink(entry.path().c_str());
    }
}

void checkSource(const std::string &path, const Note &note) {
  if (note.isPrefix()) {
    const std::optional<Note> now = describe(path);
    if (!now || !now->isPrefix())
      throw Refusal(path + " is missing");
    if (now->size < note.size)
      throw Refusal(path + " has " + std::to_string(now->size) + " bytes, and had " +
                    std::to_string(note.size));
  } else if (note.kind == Kind::copy && note.size != 0) {
    explained("cannot read the journal's copy of " + path, [&] {
      const DiskFile copy(copyOf(note), O_RDONLY);
      if (transfer(copy, copy.size(), nullptr) != note.checksum)
        throw Refusal("it is damaged");
    });
  }
}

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

void renew(const std::string &path, const Note &note) {
  struct stat facts = {};
  if (lstat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_nlink > 1 ||
      (!note.isPrefix() && note.kind != Kind::copy))
    return;
  // After a kill, the next restart takes the same name.
  const std::string fresh = parentOf(path) + "/.hpcm-" + std::to_string(checksumOf(path));
  unlink(fresh.c_str());
  try {
    const DiskFile to(fresh, O_WRONLY | O_CREAT | O_EXCL);
    chmod(fresh.c_str(), facts.st_mode & ALLPERMS);
    std::ignore = chown(fresh.c_str(), facts.st_uid, facts.st_gid);
    if (note.isPrefix())
      transfer(DiskFile(path, O_RDONLY), note.size, &to);
    to.sync();
    if (rename(fresh.c_str(), path.c_str()) != 0)
      refuseFile("replace", path);
  } catch (const Refusal &) {
    unlink(fresh.c_str());
    throw;
  }
}

void clearFor(const std::string &path, const Note &note) {
  const std::optional<Note> now = describe(path);
  if (!now || now->kind == Kind::absent)
    return;
  if (now->kind == Kind::folder) {
    if (note.kind != Kind::folder)
      rmdir(path.c_str());
    return;
  }
  const bool staysAFile = now->isPrefix() && (note.isPrefix() || note.kind == Kind::copy);
  if (!staysAFile && unlink(path.c_str()) != 0)
    refuseFile("remove", path);
}

void putBack(const std::string &path, const Note &note, const std::string &target) {
  if (note.kind == Kind::absent)
    return;
  explained("cannot put back " + path, [&] {
    fs::create_directories(parentOf(target));
    if (note.kind == Kind::link)
      fs::create_symlink(note.text, target);
    else if (note.kind != Kind::folder)
      putBackFile(path, note, target);
    else if (fs::create_directory(target))
      chmod(target.c_str(), note.mode);
  });
}

void makeDurable(const std::set<std::string> &paths) {
  std::set<std::string> all = paths;
  for (const std::string &path : paths)
    all.insert(parentOf(path));
  for (const std::string &path : all)
    syncIfThere(path);
}

} // namespace hpcm::checkpoint::files
