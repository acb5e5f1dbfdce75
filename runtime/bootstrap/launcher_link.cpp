#include "bootstrap/launcher_link.h"

#include <csignal>
#include <poll.h>
#include <thread>

namespace hpcm::bootstrap {

LauncherLink::LauncherLink(int socket, std::chrono::milliseconds heartbeatInterval)
    : socket(socket) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  // The new thread inherits this mask, and so never takes one of the program's signals.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread(&LauncherLink::tend, this, heartbeatInterval);
  pthread_setname_np(thread.native_handle(), backgroundThreadName);
  thread.detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool LauncherLink::send(const Frame &frame) {
  const std::lock_guard lock(sending);
  return sendAll(socket, encode(frame));
}

bool LauncherLink::trySend(const Frame &frame) {
  pollfd watch{socket, POLLOUT, 0};
  return poll(&watch, 1, 0) > 0 && send(frame);
}

void LauncherLink::tend(std::chrono::milliseconds heartbeatInterval) {
  pollfd watch{socket, POLLRDHUP, 0};
  while (poll(&watch, 1, beating ? static_cast<int>(heartbeatInterval.count()) : -1) <= 0)
    if (beating)
      trySend({Kind::Heartbeat, 0, ""});
  // Covers a rank that a wrapper command has moved out of the launcher's process group.
  if (!(watch.revents & POLLNVAL))
    std::raise(SIGKILL);
}

} // namespace hpcm::bootstrap
