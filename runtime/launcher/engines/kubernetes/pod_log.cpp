#include "launcher/engines/kubernetes/pod_log.h"

#include "launcher/signals.h"

#include <array>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

namespace hpcm::launcher::kubernetes {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view errorMark = "[hpcm stderr] ";

/// Reads once, and hands over the lines that are now whole. Returns what read() did.
template <class Action>
ssize_t readLines(const Descriptor &pipe, std::string &unfinished, Action action) {
  std::array<char, 65536> chunk;
  const ssize_t length = read(pipe.get(), chunk.data(), chunk.size());
  if (length <= 0)
    return length;
  size_t start = 0;
  size_t end = unfinished.size();
  unfinished.append(chunk.data(), length);
  for (; (end = unfinished.find('\n', end)) != std::string::npos; start = ++end)
    action(std::string_view(unfinished).substr(start, end + 1 - start));
  unfinished.erase(0, start);
  return length;
}

void writeMarked(std::string_view line) {
  const std::string text = std::string(errorMark).append(line);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

} // namespace

int runWithMarkedErrors(const batch::Words &command) {
  const Signals signals;
  auto [errors, childErrors] = batch::openPipe();
  batch::Child child(command, {.errors = childErrors.get()});
  childErrors.close();
  std::string unfinished;
  while (!child.wait()) {
    std::array<pollfd, 2> watched{
        {{errors.get(), POLLIN, 0}, {signals.descriptor.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (watched[0].revents && readLines(errors, unfinished, writeMarked) == 0)
      errors.close();
    signalfd_siginfo signal{};
    if (watched[1].revents && read(signals.descriptor.get(), &signal, sizeof signal) > 0 &&
        signal.ssi_signo != SIGCHLD)
      child.signal(static_cast<int>(signal.ssi_signo));
  }
  while (readLines(errors, unfinished, writeMarked) > 0)
    continue;
  if (!unfinished.empty())
    writeMarked(unfinished + '\n');
  return *child.wait();
}

void PodLog::connect(bool podHasEnded) {
  if (complete || pipe)
    return;
  batch::Words words = command;
  batch::append(words, {"--follow", "--timestamps"});
  if (!lastTime.empty())
    words.push_back("--since-time=" + lastTime);
  auto [ours, theirs] = batch::openPipe();
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // Why a log cannot be read is worth telling only when it is the last word.
  const bool tells = podHasEnded && failuresAfterEnd == 2;
  reader.emplace(words, batch::Child::Setting{.output = theirs.get(),
                                              .errors = tells ? STDERR_FILENO : nowhere.get()});
  pipe = std::move(ours);
  repeats = linesAtLastTime;
  isLastConnection = podHasEnded;
}

void PodLog::relay() {
  if (pipe && readLines(pipe, unfinished, [this](std::string_view line) { pass(line); }) == 0)
    disconnected();
}

void PodLog::disconnected() {
  const bool succeeded = reader->wait(5s) == 0;
  pipe.close();
  reader.reset();
  // A line without an end is the pod's last, or else the next connection brings it whole.
  if (isLastConnection && succeeded && !unfinished.empty())
    pass(unfinished);
  unfinished.clear();
  complete = isLastConnection && (succeeded || ++failuresAfterEnd == 3);
  if (succeeded && !complete)
    vigil.askSoon();
}

void PodLog::pass(std::string_view line) {
  // The times have a fixed width, so they compare as text.
  const std::string_view time = line.substr(0, line.find(' '));
  if (time.size() == line.size() || !std::isdigit(static_cast<unsigned char>(line[0]))) {
    vigil.write(STDERR_FILENO, line);
    return;
  }
  if (repeats > 0 && time <= lastTime) {
    repeats -= time == lastTime ? 1 : 0;
    return;
  }
  repeats = 0;
  linesAtLastTime = time == lastTime ? linesAtLastTime + 1 : 1;
  lastTime = time;
  line.remove_prefix(time.size() + 1);
  // The mark may follow a part of a line of standard output.
  const size_t mark = line.find(errorMark);
  vigil.write(STDOUT_FILENO, line.substr(0, mark));
  if (mark != std::string_view::npos)
    vigil.write(STDERR_FILENO, line.substr(mark + errorMark.size()));
}

} // namespace hpcm::launcher::kubernetes
