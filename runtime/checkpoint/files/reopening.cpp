// Opening again what a rank had open.
#include "checkpoint/files/descriptors.h"
#include "checkpoint/files/journal.h"
#include "checkpoint/files/notes.h"
#include "checkpoint/files/paths.h"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace hpcm::checkpoint::files {
namespace {

constexpr unsigned accessFlags = Descriptor::reading | Descriptor::writing | Descriptor::appending;
/// A bit of FILE::_flags.
constexpr int isAppending = 0x1000;

bool has(const std::vector<int> &numbers, int number) {
  return std::ranges::count(numbers, number) != 0;
}

int openAgain(const Descriptor &saved) {
  const int access = !(saved.flags & Descriptor::writing) ? O_RDONLY
                     : saved.flags & Descriptor::reading  ? O_RDWR
                                                          : O_WRONLY;
  const int descriptor =
      open(saved.path.c_str(), access | (saved.flags & Descriptor::appending ? O_APPEND : 0));
  if (descriptor >= 0 && (saved.flags & Descriptor::regular))
    lseek(descriptor, static_cast<off_t>(saved.position), SEEK_SET);
  return descriptor;
}

/// Opens each descriptor once, and makes its twins from that.
class Opener {
public:
  explicit Opener(const std::vector<Descriptor> &saved) : saved(saved) {}

  /// It takes the place of `number`, or any free one if that is negative. Returns its number.
  int open(std::size_t index, int number) {
    const Descriptor &each = saved[index];
    const std::size_t first = each.twin.value_or(index);
    const int made = opened.contains(first) ? dup(opened[first]) : openAgain(each);
    if (made < 0 || (number >= 0 && dup2(made, number) < 0))
      refuseFile("open", each.path);
    if (number < 0)
      number = made;
    if (number != made)
      close(made);
    fcntl(number, F_SETFD, each.flags & Descriptor::closedOnExec ? FD_CLOEXEC : 0);
    OpenFiles::instance().addDescriptor(number);
    return opened[first] = number;
  }

private:
  const std::vector<Descriptor> &saved;
  std::map<std::size_t, int> opened;
};

const char *modeOf(const Descriptor &saved) {
  const bool isReading = saved.flags & Descriptor::reading;
  if (saved.flags & Descriptor::appending)
    return isReading ? "a+" : "a";
  return !(saved.flags & Descriptor::writing) ? "r" : isReading ? "r+" : "w";
}

bool hasAccessOf(std::FILE *file, const Descriptor &saved) {
  return (saved.flags & accessFlags) == ((__freadable(file) ? Descriptor::reading : 0) |
                                         (__fwritable(file) ? Descriptor::writing : 0) |
                                         (file->_flags & isAppending ? Descriptor::appending : 0));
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

void setIndicators(std::FILE *file, const Stream &saved) {
  std::clearerr(file);
  file->_flags |= (saved.flags & Stream::atEnd ? _IO_EOF_SEEN : 0) |
                  (saved.flags & Stream::failed ? _IO_ERR_SEEN : 0);
}

} // namespace

void disconnect(std::FILE *file) {
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nothing < 0)
    refuseFile("open", "/dev/null");
  if (file->_fileno >= 0)
    close(file->_fileno);
  file->_fileno = nothing;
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
  const std::vector<int> own = OpenFiles::instance().descriptors();
  for (const int number : plainNumbers())
    if (number > STDERR_FILENO && !has(own, number) && fcntl(number, F_GETFD) >= 0)
      throw Refusal("the descriptor " + std::to_string(number) + ", which " +
                    std::ranges::find(descriptors, number, &Descriptor::number)->path +
                    " had, is taken");
}

void OpenState::reopen() const {
  OpenFiles &open = OpenFiles::instance();
  const OpenState setUp = now(false);
  const std::vector<int> own = setUp.plainNumbers(), wanted = plainNumbers();

  // Plain numbers come first, so that no stream takes one. Those that have one let go of it.
  std::map<std::uint64_t, std::FILE *> ofSetUp;
  for (const auto &[file, number, place, isOnPlain] : open.streams()) {
    ofSetUp[place.value()] = file;
    if (has(own, file->_fileno) || has(wanted, file->_fileno))
      file->_fileno = -1;
  }
  for (const int number : own)
    close(number);
  Opener opener(descriptors);
  for (std::size_t index = 0; index < descriptors.size(); ++index)
    if (has(wanted, descriptors[index].number))
      opener.open(index, descriptors[index].number);

  std::vector<OpenFiles::Stream> restored;
  for (const Stream &each : streams) {
    std::FILE *file =
        each.placeInSetUp ? std::exchange(ofSetUp[*each.placeInSetUp], nullptr) : nullptr;
    if (!file && (each.placeInSetUp || !each.descriptor))
      throw Refusal("the checkpoint holds a file that the set-up has not opened");
    if (each.descriptor) {
      const Descriptor &saved = descriptors[*each.descriptor];
      file = suit(file, each, saved);
      if (!has(wanted, saved.number))
        file->_fileno = opener.open(*each.descriptor, file->_fileno);
      else if (const int spare = std::exchange(file->_fileno, saved.number); spare >= 0)
        close(spare);
      setIndicators(file, each);
    }
    restored.push_back(
        {file, each.number, each.placeInSetUp,
         each.descriptor && (descriptors[*each.descriptor].flags & Descriptor::plain)});
  }
  // The loop has closed the rest.
  for (const Stream &each : setUp.streams)
    if (std::FILE *file = ofSetUp[each.placeInSetUp.value()];
        file && (each.descriptor || file->_fileno < 0))
      disconnect(file);
  open.replaceStreams(restored, nextStreamNumber);
}

} // namespace hpcm::checkpoint::files
