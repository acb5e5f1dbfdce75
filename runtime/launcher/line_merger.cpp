#include "launcher/line_merger.h"

#include <cerrno>
#include <poll.h>
#include <unistd.h>

namespace hpcm::launcher {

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
  if (text.empty())
    return;
  if (midLine != nobody && midLine != writer)
    writeAll("\n");
  writeAll(text);
  midLine = text.back() == '\n' ? nobody : writer;
}

void LineMerger::writeAll(std::string_view text) {
  while (!text.empty() && failure == 0) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd watch{descriptor, POLLOUT, 0};
      poll(&watch, 1, -1);
    } else if (errno != EINTR) {
      failure = errno;
    }
  }
}

} // namespace hpcm::launcher
