// Finding what a rank has open, and its place in a section.
#include "checkpoint/files/descriptors.h"

#include "checkpoint/files/paths.h"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the C library's.
extern "C" {
extern std::FILE *_IO_list_all;
void _IO_list_lock();
void _IO_list_unlock();
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace hpcm::checkpoint::files {
namespace {

// Bits of FILE::_flags.
constexpr int isUnbuffered = 0x2, isInPushBack = 0x100;

bool isSameFile(int one, int other) {
  struct stat first = {}, second = {};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool isInherited(int descriptor) {
  return isSameFile(descriptor, STDIN_FILENO) || isSameFile(descriptor, STDOUT_FILENO) ||
         isSameFile(descriptor, STDERR_FILENO);
}

/// Descriptors that share a position share their flags too.
bool areTwins(int one, int other) {
  const int flags = fcntl(one, F_GETFL);
  if (flags != fcntl(other, F_GETFL) || fcntl(one, F_SETFL, flags ^ O_NONBLOCK) != 0)
    return false;
  const bool hasFollowed = fcntl(other, F_GETFL) != flags;
  fcntl(one, F_SETFL, flags);
  return hasFollowed;
}

void requireName(int descriptor) {
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0 || isInherited(descriptor))
    return;
  const bool isRemoved = S_ISREG(facts.st_mode) && facts.st_nlink == 0;
  if (isRemoved || S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode))
    throw Refusal(nameOfDescriptor(descriptor) + " is open, and " +
                  (isRemoved ? "has no name to open it by again"
                             : "what has passed through it cannot be taken back"));
}

/// This finds those of `popen`, `tmpfile` and `fmemopen` too.
void requireNamesOfStreams() {
  std::vector<int> descriptors;
  _IO_list_lock();
  for (std::FILE *file = _IO_list_all; file; file = file->_chain)
    descriptors.push_back(file->_fileno);
  _IO_list_unlock();
  for (const int descriptor : descriptors) {
    if (descriptor < 0)
      throw Refusal("a FILE from fmemopen or fopencookie is open");
    requireName(descriptor);
  }
}

Descriptor describe(int number, const std::vector<Descriptor> &earlier) {
  struct stat facts = {};
  fstat(number, &facts);
  const int flags = fcntl(number, F_GETFL), access = flags & O_ACCMODE;
  Descriptor found;
  found.number = number;
  found.path = nameOfDescriptor(number);
  found.flags = (access != O_WRONLY ? Descriptor::reading : 0) |
                (access != O_RDONLY ? Descriptor::writing : 0) |
                (flags & O_APPEND ? Descriptor::appending : 0) |
                (fcntl(number, F_GETFD) & FD_CLOEXEC ? Descriptor::closedOnExec : 0);
  if (!S_ISREG(facts.st_mode))
    return found;
  found.flags |= Descriptor::regular;
  found.position = std::max<off_t>(lseek(number, 0, SEEK_CUR), 0);
  found.size = facts.st_size;
  for (std::size_t index = 0; index < earlier.size() && !found.twin; ++index)
    if (earlier[index].path == found.path && earlier[index].position == found.position &&
        areTwins(earlier[index].number, number))
      found.twin = index;
  return found;
}

/// After this the descriptor's position is the stream's, whether it reads or writes.
void settle(std::FILE *file, bool mustRestore) {
  if (file->_flags & isInPushBack) {
    if (mustRestore)
      throw Refusal(nameOfDescriptor(fileno(file)) + " holds a character from ungetc");
    return;
  }
  if (std::fflush(file) != 0 && mustRestore)
    refuseFile("write", nameOfDescriptor(fileno(file)));
}

unsigned flagsOf(std::FILE *file) {
  return (std::feof(file) ? Stream::atEnd : 0) | (std::ferror(file) ? Stream::failed : 0) |
         (__flbf(file) ? Stream::lineBuffered : 0) |
         (file->_flags & isUnbuffered ? Stream::unbuffered : 0);
}

void writeIndex(Writer &section, std::optional<std::uint64_t> index) {
  section.number(index ? *index + 1 : 0);
}

std::optional<std::uint64_t> readIndex(Reader &section, std::uint64_t size) {
  const std::uint64_t number = section.numberBelow(size + 1);
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

} // namespace

OpenState OpenState::now(bool mustRestore) {
  if (mustRestore)
    requireNamesOfStreams();
  OpenState state;
  OpenFiles &open = OpenFiles::instance();
  const std::vector<int> numbers = open.descriptors();
  std::set<int> onlyOfStreams;
  for (const auto &[file, number, place, isOnPlain] : open.streams()) {
    Stream stream{number, place, std::nullopt, flagsOf(file)};
    if (const auto found = std::ranges::find(numbers, fileno(file)); found != numbers.end()) {
      stream.descriptor = found - numbers.begin();
      settle(file, mustRestore);
      if (!isOnPlain && *found > STDERR_FILENO)
        onlyOfStreams.insert(*found);
    } else if (__fwriting(file)) {
      std::fflush(file);
    }
    if (!stream.descriptor && !place && mustRestore)
      throw Refusal("the loop has opened a FILE on " + nameOfDescriptor(fileno(file)));
    state.streams.push_back(stream);
  }
  for (const int number : numbers) {
    if (mustRestore)
      requireName(number);
    state.descriptors.push_back(describe(number, state.descriptors));
    if (!onlyOfStreams.contains(number))
      state.descriptors.back().flags |= Descriptor::plain;
  }
  state.nextStreamNumber = open.nextNumber();
  return state;
}

void OpenState::write(Writer &section) const {
  section.number(descriptors.size());
  for (const Descriptor &each : descriptors) {
    section.number(each.number);
    section.text(each.path);
    section.number(each.flags);
    section.number(each.position);
    section.number(each.size);
    writeIndex(section, each.twin);
  }
  section.number(streams.size());
  for (const Stream &each : streams) {
    section.number(each.number);
    writeIndex(section, each.placeInSetUp);
    writeIndex(section, each.descriptor);
    section.number(each.flags);
  }
  section.number(nextStreamNumber);
}

OpenState OpenState::read(Reader &section) {
  OpenState state;
  for (std::uint64_t index = 0, count = section.count(); index < count; ++index)
    state.descriptors.push_back({static_cast<int>(section.numberBelow(INT_MAX)), section.text(),
                                 static_cast<unsigned>(section.number()), section.number(),
                                 section.number(), readIndex(section, index)});
  for (std::uint64_t left = section.count(); left > 0; --left)
    state.streams.push_back({section.number(), readIndex(section, INT_MAX),
                             readIndex(section, state.descriptors.size()),
                             static_cast<unsigned>(section.number())});
  state.nextStreamNumber = section.number();
  return state;
}

HeldFiles OpenState::held() const {
  HeldFiles files;
  for (const Descriptor &each : descriptors)
    if (each.flags & Descriptor::regular)
      files[each.path] |= (each.flags & Descriptor::reading ? reads : 0) |
                          (!(each.flags & Descriptor::writing)  ? 0
                           : each.flags & Descriptor::appending ? appends
                                                                : overwrites);
  return files;
}

std::vector<int> OpenState::plainNumbers() const {
  std::vector<int> numbers;
  for (const Descriptor &each : descriptors)
    if (each.flags & Descriptor::plain)
      numbers.push_back(each.number);
  return numbers;
}

} // namespace hpcm::checkpoint::files
