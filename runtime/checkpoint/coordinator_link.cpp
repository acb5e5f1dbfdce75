#include "checkpoint/coordinator_link.h"

#include "bootstrap/launcher_link.h"
#include "checkpoint/format/disk_file.h"
#include "checkpoint/heap.h"
#include "checkpoint/protocol.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

namespace hpcm::checkpoint {
namespace {

using bootstrap::Kind;

int terminations = -1;
pid_t rankProcess = 0;

void dieOfTermination() {
  std::signal(SIGTERM, SIG_DFL);
  kill(getpid(), SIGTERM);
}

void onTermination(int) {
  const int error = errno;
  // A child of the rank has this handler too.
  if (getpid() != rankProcess || eventfd_write(terminations, 1) != 0)
    dieOfTermination();
  errno = error;
}

bool terminationGoesTo(void (*handler)(int)) {
  struct sigaction action{};
  sigaction(SIGTERM, nullptr, &action);
  return action.sa_handler == handler;
}

void catchTermination() {
  if (!terminationGoesTo(SIG_DFL))
    return;
  terminations = moveOutOfTheWay(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  rankProcess = getpid();
  struct sigaction action{};
  action.sa_handler = onTermination;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
}

} // namespace

CoordinatorLink::CoordinatorLink(int socket, Counter &counter) : socket(socket), counter(counter) {
  catchTermination();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  // The new thread inherits this mask, and so never takes one of the program's signals.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread(&CoordinatorLink::tend, this);
  pthread_setname_np(thread.native_handle(), bootstrap::checkpointThreadName);
  thread.detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void CoordinatorLink::send(const bootstrap::Frame &frame) {
  const std::lock_guard lock(sending);
  if (bootstrap::sendAll(socket, bootstrap::encode(frame)))
    return;
  if (errno == EBADF || errno == ENOTSOCK)
    std::fputs("hpcm: the program has closed its connection to hpcm-run\n", stderr);
  _exit(1);
}

bool CoordinatorLink::mayProceed(int milliseconds) {
  std::unique_lock lock(mutex);
  const auto isAnswered = [&] { return answers > 0; };
  if (milliseconds < 0)
    answered.wait(lock, isAnswered);
  else if (!answered.wait_for(lock, std::chrono::milliseconds(milliseconds), isAnswered))
    return false;
  --answers;
  return true;
}

std::string CoordinatorLink::answer() {
  const std::lock_guard lock(mutex);
  return lastAnswer;
}

void CoordinatorLink::enterLoop() {
  const std::lock_guard lock(mutex);
  isInLoop = isEntering = true;
  aimAt(target);
}

std::optional<std::int32_t> CoordinatorLink::takeAttempt() {
  const std::lock_guard lock(mutex);
  const std::uint64_t now = counter.iteration, aim = target;
  isEntering = false;
  aimAt(now < aim ? aim : never);
  if (now > aim)
    send({Kind::Missed, attempt, ""});
  return now == aim ? std::optional(attempt.load()) : std::nullopt;
}

void CoordinatorLink::resetPace() {
  const std::lock_guard lock(mutex);
  last = {Clock::now(), counter.iteration};
}

void CoordinatorLink::aimAt(std::uint64_t iteration) {
  target = iteration;
  counter.due = isEntering ? 0 : target;
}

void CoordinatorLink::tend() {
  const heap::Unrecorded guard;
  bootstrap::FrameReader reader;
  for (;;) {
    std::array<pollfd, 2> watches{{{socket, POLLIN, 0}, {terminations, POLLIN, 0}}};
    poll(watches.data(), watches.size(), -1);
    if ((watches[0].revents | watches[1].revents) & POLLNVAL)
      return;
    if (eventfd_t count = 0; watches[1].revents && eventfd_read(terminations, &count) == 0)
      send({Kind::Terminated, 0, ""});
    // Once the launcher has gone, another job may want the folder.
    if (!reader.fill(socket))
      std::raise(SIGKILL);
    while (const auto frame = reader.next())
      heard(*frame);
  }
}

void CoordinatorLink::heard(const bootstrap::Frame &frame) {
  const std::lock_guard lock(mutex);
  switch (frame.kind) {
  case Kind::Proceed:
    ++answers;
    lastAnswer = frame.text;
    answered.notify_one();
    break;
  case Kind::Where:
    tellPosition(std::chrono::microseconds(frame.code));
    break;
  case Kind::Target: {
    attempt = frame.code;
    const std::uint64_t iteration = StringReader(frame.text).number();
    // If the rank passes it just now, its next iteration finds that out.
    const bool isMissed = iteration <= counter.iteration;
    aimAt(isMissed ? never : iteration);
    if (isMissed)
      send({Kind::Missed, frame.code, ""});
    break;
  }
  case Kind::CallOff:
    attempt = 0;
    aimAt(never);
    break;
  case Kind::End:
    if (terminationGoesTo(onTermination))
      dieOfTermination();
    break;
  default:
    break;
  }
}

void CoordinatorLink::tellPosition(std::chrono::microseconds lead) {
  using Seconds = std::chrono::duration<double>;
  const Sample now{Clock::now(), counter.iteration};
  // Over a shorter time, one long iteration that has just ended would look like a fast pace.
  if (now.time - last.time >= lead) {
    pace = static_cast<double>(now.iteration - std::min(last.iteration, now.iteration)) /
           Seconds(now.time - last.time).count();
    last = now;
  }
  const auto margin = static_cast<std::uint64_t>(pace * Seconds(lead).count());
  send({Kind::Position, 0, encodeNumbers({now.iteration, margin, isInLoop})});
}

} // namespace hpcm::checkpoint
