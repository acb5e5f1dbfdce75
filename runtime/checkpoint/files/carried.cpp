#include "checkpoint/files/carried.h"

#include "checkpoint/files/notes.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <ranges>

namespace hpcm::checkpoint::files {
namespace {

namespace fs = std::filesystem;
using Kind = Note::Kind;

constexpr std::uint64_t chunkSize = 1 << 20;

bool isWithin(const std::string &path, const std::string &folder) {
  return path == folder || path.starts_with(folder + "/");
}

std::string pathOf(const std::string &name) { return privateFolder() + "/" + name; }

/// Calls `move` with each range of the file, and a buffer for it.
template <class Move>
void inChunks(const std::string &name, std::uint64_t size, int flags, Move move) {
  try {
    const DiskFile file(pathOf(name), flags);
    std::vector<char> buffer(std::min(size, chunkSize));
    for (std::uint64_t done = 0; done < size; done += chunkSize)
      move(file, done, buffer.data(), std::min(size - done, chunkSize));
  } catch (const Refusal &reason) {
    throw Refusal("cannot carry " + name + ": " + reason.what());
  }
}

} // namespace

bool isCarried() { return !privateFolder().empty(); }

void requireInPrivateFolder(const std::string &path, Use use) {
  if (use <= Use::read || isWithin(path, privateFolder()))
    return;
  // Making a folder that is there changes nothing.
  const std::optional<Note> now = describe(path);
  if (!now || (now->kind == Kind::folder && use == Use::append) ||
      Journal::instance().hasChanged(path))
    return;
  std::fprintf(stderr,
               "hpcm: error: rank %d is about to change %s, which a restart on another host could "
               "not make whole; write within the working folder, or put that and the checkpoint "
               "folder on a file system that all hosts share\n",
               rankInJob(), path.c_str());
  _exit(1);
}

CarriedFiles CarriedFiles::now() {
  CarriedFiles files;
  for (const std::string &path : Journal::instance().filesOfLoop()) {
    const std::optional<Note> note = describe(path);
    if (!note || path == privateFolder())
      continue;
    if (isWithin(path, privateFolder()))
      files.notes[path.substr(privateFolder().size() + 1)] = *note;
    else if (note->isPrefix())
      throw Refusal(path + " is not in the working folder, and the hosts share no other");
  }
  return files;
}

CarriedFiles CarriedFiles::read(Reader &section) {
  CarriedFiles files;
  for (std::uint64_t left = section.count(); left > 0; --left) {
    const fs::path name = section.text();
    if (name.empty() || name.is_absolute() || *name.lexically_normal().begin() == "..")
      throw Refusal("the checkpoint names a file outside the working folder");
    files.notes[name] = {static_cast<Kind>(section.numberBelow(static_cast<int>(Kind::prefix) + 1)),
                         section.number(), section.number(), section.text()};
  }
  return files;
}

void CarriedFiles::write(Writer &section) const {
  section.number(notes.size());
  for (const auto &[name, note] : notes) {
    section.text(name);
    for (const std::uint64_t number : {static_cast<std::uint64_t>(note.kind), note.mode, note.size})
      section.number(number);
    section.text(note.text);
  }
}

void CarriedFiles::writeContents(Writer &section) const {
  for (const auto &[name, note] : notes)
    if (note.isPrefix())
      inChunks(name, note.size, O_RDONLY,
               [&](const DiskFile &file, std::uint64_t offset, char *bytes, std::size_t size) {
                 file.read(offset, bytes, size);
                 section.bytes(bytes, size);
               });
  // Another rank may have begun to write one meanwhile.
  Journal::instance().filesOfLoop();
}

void CarriedFiles::restoreContents(Reader &section) const {
  for (const auto &[name, note] : std::views::reverse(notes))
    clearFor(pathOf(name), note);
  for (const auto &[name, note] : notes) {
    const std::string path = pathOf(name);
    if (!note.isPrefix()) {
      putBack(path, note, path);
      continue;
    }
    fs::create_directories(parentOf(path));
    chmod(path.c_str(), note.mode | S_IWUSR);
    inChunks(name, note.size, O_WRONLY | O_CREAT | O_TRUNC,
             [&](const DiskFile &file, std::uint64_t offset, char *bytes, std::size_t size) {
               section.bytes(bytes, size);
               file.write(offset, bytes, size);
             });
    chmod(path.c_str(), note.mode);
  }
}

void CarriedFiles::claim() const {
  for (const auto &[name, note] : notes)
    Journal::instance().claim(pathOf(name), note.isPrefix());
}

void relocate(OpenState &state, const std::string &from, const std::string &to) {
  for (Descriptor &each : state.descriptors)
    if (isWithin(each.path, from))
      each.path.replace(0, from.size(), to);
}

} // namespace hpcm::checkpoint::files
