#include "launcher/restart/input_replay.h"

#include "checkpoint/part.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cstring>

namespace hpcm::launcher {
namespace {

using checkpoint::Refusal;

constexpr std::size_t chunkSize = 64 << 10;

} // namespace

bool isInBackgroundOf(int terminal) {
  const pid_t foreground = tcgetpgrp(terminal);
  return foreground > 0 && foreground != getpgrp();
}

InputReplay::InputReplay(std::string path, std::string markPath)
    : path(std::move(path)), markPath(std::move(markPath)), isTerminal(isatty(STDIN_FILENO) != 0) {
  if (struct stat status{}; fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode))
    origin = lseek(STDIN_FILENO, 0, SEEK_CUR);
}

void InputReplay::continueRecord() {
  if (isFile() || access(path.c_str(), F_OK) != 0)
    return;
  saved = file.emplace(path, O_RDWR | O_NOFOLLOW).size();
  isMarked = access(markPath.c_str(), F_OK) == 0;
  // The same command gives the same bytes again, but nobody types them again.
  received = isTerminal ? saved : 0;
}

void InputReplay::startRecording() {
  if (!file) {
    unlink(path.c_str());
    unlink(markPath.c_str());
    isMarked = false;
  }
  isRecording = true;
}

void InputReplay::save() {
  if (!isRecording || unsaved.empty())
    return;
  if (!hasEnded && !isTerminal && !isMarked) {
    checkpoint::writeWhole(markPath, "");
    isMarked = true;
  }
  if (!file)
    file.emplace(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
  file->write(saved, unsaved.data(), unsaved.size());
  saved += std::exchange(unsaved, {}).size();
}

void InputReplay::sync() {
  save();
  if (file)
    file->sync();
  if (hasEnded && received == size() && std::exchange(isMarked, false))
    unlink(markPath.c_str());
}

int InputReplay::startRun() {
  if (isFile()) {
    lseek(STDIN_FILENO, origin, SEEK_SET);
    return STDIN_FILENO;
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Refusal(std::strerror(errno));
  readingEnd = Descriptor(ends[0]);
  writingEnd = Descriptor(ends[1]);
  fcntl(writingEnd.get(), F_SETFL, O_NONBLOCK);
  fed = 0;
  feed();
  return readingEnd.get();
}

std::uint64_t InputReplay::taken() const {
  if (isFile())
    return std::max(lseek(STDIN_FILENO, 0, SEEK_CUR), origin) - origin;
  int waiting = 0;
  ioctl(readingEnd.get(), FIONREAD, &waiting);
  return fed - waiting;
}

std::uint64_t InputReplay::positionBefore(std::uint64_t buffered) const {
  return std::max(taken(), buffered) - buffered;
}

std::array<pollfd, 2> InputReplay::watches() const {
  const bool wantsMore = writingEnd && !hasEnded && (fed == size() || received < size()) &&
                         !(isTerminal && isInBackgroundOf(STDIN_FILENO));
  return {{{wantsMore ? STDIN_FILENO : -1, POLLIN, 0},
           {fed < size() ? writingEnd.get() : -1, POLLOUT, 0}}};
}

void InputReplay::serve(const pollfd *polled) {
  if (polled[0].revents)
    readSource();
  if (polled[0].revents || polled[1].revents)
    feed();
}

void InputReplay::readSource() {
  std::string chunk(chunkSize, '\0');
  const ssize_t length = read(STDIN_FILENO, chunk.data(), chunk.size());
  if (length <= 0) {
    hasEnded = length == 0 || (errno != EAGAIN && errno != EINTR);
    if (hasEnded && isMarked && received < saved)
      throw Refusal("it has only the start of its standard input, so give all of that again");
    return;
  }
  chunk.resize(length);
  std::string known(std::min<std::uint64_t>(length, saved - std::min(saved, received)), '\0');
  if (file)
    file->read(received, known.data(), known.size());
  if (!chunk.starts_with(known)) {
    hasEnded = true;
    throw Refusal("it was made with another standard input");
  }
  received += length;
  unsaved.append(chunk, known.size());
  try {
    save();
  } catch (const Refusal &) {
    // It stays in memory. The next checkpoint tries again, and reports the failure.
    return;
  }
}

void InputReplay::feed() {
  std::string chunk(std::min<std::uint64_t>(chunkSize, (fed < saved ? saved : size()) - fed), '\0');
  if (file && fed < saved)
    file->read(fed, chunk.data(), chunk.size());
  else
    unsaved.copy(chunk.data(), chunk.size(), fed - saved);
  fed += std::max<ssize_t>(write(writingEnd.get(), chunk.data(), chunk.size()), 0);
  if (hasEnded && fed == size())
    writingEnd.close();
}

} // namespace hpcm::launcher
