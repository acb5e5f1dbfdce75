// Opening again what a rank had open.
#include "checkpoint/files/descriptors.h"
#include "checkpoint/files/journal.h"
#include "checkpoint/files/notes.h"
#include "checkpoint/files/paths.h"
#include "checkpoint/format/disk_file.h"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace hpcm::checkpoint::files {
namespace {

constexpr unsigned accessFlags = Descriptor::reading | Descriptor::writing | Descriptor::appending;

/// It lies out of the way of the numbers that are to be filled.
int openAgain(const Descriptor &saved) {
  const int access = !(saved.flags & Descriptor::writing) ? O_RDONLY
                     : saved.flags & Descriptor::reading  ? O_RDWR
                                                          : O_WRONLY;
  const int descriptor =
      open(saved.path.c_str(), access | (saved.flags & Descriptor::appending ? O_APPEND : 0));
  if (descriptor < 0)
    refuseFile("open", saved.path);
  return moveOutOfTheWay(descriptor);
}

void place(int descriptor, int number, const Descriptor &saved) {
  if (dup3(descriptor, number, saved.flags & Descriptor::closedOnExec ? O_CLOEXEC : 0) < 0)
    refuseFile("open", saved.path);
}

const char *modeOf(const Descriptor &saved) {
  const bool isReading = saved.flags & Descriptor::reading;
  if (saved.flags & Descriptor::appending)
    return isReading ? "a+" : "a";
  return !(saved.flags & Descriptor::writing) ? "r" : isReading ? "r+" : "w";
}

bool hasAccessOf(std::FILE *file, const Descriptor &saved) {
  return (saved.flags & accessFlags) ==
         ((__freadable(file) ? Descriptor::reading : 0) |
          (__fwritable(file) ? Descriptor::writing : 0) |
          (fcntl(fileno(file), F_GETFL) & O_APPEND ? Descriptor::appending : 0));
}

/// A stream with the right access, whose descriptor is yet to be replaced. `file` may be null.
std::FILE *suit(std::FILE *file, const Stream &stream, const Descriptor &saved) {
  if (file && hasAccessOf(file, saved)) {
    __fpurge(file);
    return file;
  }
  file = file ? std::freopen("/dev/null", modeOf(saved), file)
              : std::fopen("/dev/null", modeOf(saved));
  if (!file)
    refuseFile("open", saved.path);
  // The stream must not trust what it remembers of its position.
  std::fflush(file);
  if (stream.flags & (Stream::lineBuffered | Stream::unbuffered))
    std::setvbuf(file, nullptr, stream.flags & Stream::unbuffered ? _IONBF : _IOLBF, BUFSIZ);
  return file;
}

} // namespace

void disconnect(std::FILE *file) {
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nothing < 0)
    refuseFile("open", "/dev/null");
  if (fileno(file) >= firstPlainDescriptor) {
    close(file->_fileno);
    file->_fileno = nothing;
    return;
  }
  dup2(nothing, fileno(file));
  close(nothing);
}

void OpenState::check() const {
  for (const Descriptor &each : descriptors) {
    if (!(each.flags & Descriptor::regular) || Journal::instance().hasChanged(each.path))
      continue;
    const std::optional<Note> now = describe(each.path);
    if (!now || !now->isPrefix())
      throw Refusal(each.path + " is missing");
    if (now->size != each.size)
      throw Refusal(each.path + " has " + std::to_string(now->size) + " bytes, and had " +
                    std::to_string(each.size));
  }
  const std::vector<int> own = OpenState::now(false).plainNumbers(), wanted = plainNumbers();
  for (const Descriptor &each : descriptors)
    if (each.number > STDERR_FILENO && std::ranges::count(wanted, each.number) != 0 &&
        std::ranges::count(own, each.number) == 0 && fcntl(each.number, F_GETFD) >= 0)
      throw Refusal("the descriptor " + std::to_string(each.number) + ", which " + each.path +
                    " had, is taken");
}

void OpenState::reopen() const {
  OpenFiles &open = OpenFiles::instance();
  const OpenState setUp = now(false);
  std::vector<int> opened;
  opened.reserve(descriptors.size());
  for (const Descriptor &each : descriptors)
    opened.push_back(each.twin ? opened[*each.twin] : openAgain(each));

  std::map<std::uint64_t, std::FILE *> byPlace;
  for (const Stream &each : setUp.streams) {
    std::FILE *file = open.streamWith(each.number);
    if (std::ranges::count(streams, each.placeInSetUp, &Stream::placeInSetUp) != 0)
      byPlace[each.placeInSetUp.value()] = file;
    else if (each.descriptor)
      disconnect(file);
  }
  const std::vector<int> wanted = plainNumbers();
  for (const int number : setUp.plainNumbers())
    if (std::ranges::count(wanted, number) == 0)
      close(number);
  // These come first, so that no new stream takes one of their numbers.
  const auto placePlain = [&](std::size_t index) {
    const bool isPlain = std::ranges::count(wanted, descriptors[index].number) != 0;
    if (isPlain)
      place(opened[index], descriptors[index].number, descriptors[index]);
    return isPlain;
  };
  std::vector<OpenFiles::Stream> restored;
  for (std::size_t index = 0; index < descriptors.size(); ++index)
    if (fcntl(descriptors[index].number, F_GETFD) < 0)
      placePlain(index);

  for (const Stream &each : streams) {
    std::FILE *file = each.placeInSetUp ? byPlace[*each.placeInSetUp] : nullptr;
    if (!file && (each.placeInSetUp || !each.descriptor))
      throw Refusal("the checkpoint holds a file that the set-up has not opened");
    if (each.descriptor) {
      const Descriptor &saved = descriptors[*each.descriptor];
      file = suit(file, each, saved);
      if (!placePlain(*each.descriptor))
        place(opened[*each.descriptor], fileno(file), saved);
      else if (fileno(file) != saved.number)
        close(std::exchange(file->_fileno, saved.number));
      std::clearerr(file);
      file->_flags |= (each.flags & Stream::atEnd ? _IO_EOF_SEEN : 0) |
                      (each.flags & Stream::failed ? _IO_ERR_SEEN : 0);
    }
    restored.push_back({file, each.number, each.placeInSetUp});
  }
  open.replaceStreams(restored, nextStreamNumber);

  for (std::size_t index = 0; index < descriptors.size(); ++index) {
    placePlain(index);
    open.addDescriptor(opened[index]);
  }
  for (std::size_t index = 0; index < descriptors.size(); ++index)
    if (const Descriptor &each = descriptors[index]; !each.twin) {
      if (each.flags & Descriptor::regular)
        lseek(opened[index], static_cast<off_t>(each.position), SEEK_SET);
      close(opened[index]);
    }
}

} // namespace hpcm::checkpoint::files
