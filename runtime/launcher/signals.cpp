#include "launcher/signals.h"

#include "launcher/options.h"

#include <cerrno>
#include <cstring>
#include <sys/signalfd.h>

namespace hpcm::launcher {

Signals::Signals() {
  sigset_t handled;
  sigemptyset(&handled);
  // An inherited SIG_IGN would have the kernel discard the ranks' exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  for (const int number :
       {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    // nohup has asked that SIGHUP be ignored.
    if (number != SIGHUP || action.sa_handler != SIG_IGN)
      sigaddset(&handled, number);
  }
  sigprocmask(SIG_BLOCK, &handled, &before);
  descriptor = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor)
    throw LaunchError(std::string("cannot watch for signals: ") + std::strerror(errno), 1);
}

} // namespace hpcm::launcher
