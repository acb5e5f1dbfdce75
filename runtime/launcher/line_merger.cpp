#include "launcher/line_merger.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <poll.h>
#include <unistd.h>

namespace hpcm::launcher {
namespace {

bool isPending(std::initializer_list<int> signals) {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(signals,
                             [&](int signal) { return sigismember(&pending, signal) == 1; });
}

} // namespace

void LineMerger::add(int rank, std::string_view text) {
  constexpr size_t longestLine = 1 << 20;
  std::string &held = unfinished[rank];
  if (const size_t newline = text.rfind('\n'); newline != std::string_view::npos) {
    held += text.substr(0, newline + 1);
    flush(rank);
    text.remove_prefix(newline + 1);
  }
  held += text;
  if (held.size() > longestLine || unfinished.size() == 1)
    flush(rank);
}

void LineMerger::flush(int rank) {
  emit(rank, unfinished[rank]);
  unfinished[rank].clear();
}

void LineMerger::say(const std::string &line) { emit(nobody, line + '\n'); }

void LineMerger::emit(int writer, std::string_view text) {
  const bool isFiltered = filter && writer != nobody;
  if (isFiltered)
    text = filter->unseen(writer, text);
  if (text.empty())
    return;
  if (midLine != nobody && midLine != writer)
    writeAll("\n");
  const std::string_view written = writeAll(text);
  if (isFiltered)
    filter->passed(writer, written);
  midLine = text.back() == '\n' ? nobody : writer;
}

std::string_view LineMerger::writeAll(std::string_view whole) {
  std::string_view text = whole;
  Seconds stalled{};
  while (!text.empty() && failure == 0) {
    // A write that blocked would leave the launcher deaf to Ctrl-C, so it waits in poll().
    constexpr int milliseconds = 200;
    pollfd watch{descriptor, POLLOUT, 0};
    if (poll(&watch, 1, milliseconds) == 0) {
      stalled += std::chrono::milliseconds(milliseconds);
      if (hurried || isPending({SIGINT, SIGHUP, SIGQUIT}) ||
          (stalled >= patience && (terminated || isPending({SIGTERM}))))
        failure = EINTR;
      continue;
    }
    const ssize_t written = write(descriptor, text.data(), std::min<size_t>(text.size(), PIPE_BUF));
    if (written >= 0)
      text.remove_prefix(written);
    else if (errno != EINTR && errno != EAGAIN)
      failure = errno;
  }
  return whole.substr(0, whole.size() - text.size());
}

} // namespace hpcm::launcher
