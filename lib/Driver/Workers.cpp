#include "Workers.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace hpcm {
namespace {

constexpr rlim_t maxSeconds = 300, maxBytes = rlim_t(8) << 30;
/// Exit statuses of a worker. With `failed`, its output is the message.
constexpr int failed = 3, outOfMemory = 4;

struct Worker {
  pid_t process;
  int pipe;
  size_t index;
  std::string output;
};

/// The user's own limit holds if it is lower.
rlimit limitFor(int resource, rlim_t most) {
  rlimit limit = {};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  return limit;
}

void lowerLimit(int resource, rlim_t most) {
  const rlimit limit = limitFor(resource, most);
  setrlimit(resource, &limit);
}

[[noreturn]] void work(function_ref<Expected<std::string>(size_t)> job, size_t index, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent reports a crash, so LLVM's handlers and messages are not wanted.
  for (int signal : {SIGSEGV, SIGABRT, SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGXCPU})
    std::signal(signal, SIG_DFL);
  if (int nothing = open("/dev/null", O_WRONLY); nothing >= 0)
    dup2(nothing, STDERR_FILENO);
  install_bad_alloc_error_handler([](void *, const char *, bool) { _exit(outOfMemory); });
  lowerLimit(RLIMIT_CORE, 0);
  lowerLimit(RLIMIT_CPU, maxSeconds);
  lowerLimit(RLIMIT_DATA, maxBytes);

  Expected<std::string> result = job(index);
  raw_fd_ostream stream(pipe, /*shouldClose=*/false, /*unbuffered=*/true);
  int status = result ? 0 : failed;
  stream << (result ? *result : toString(result.takeError()));
  _exit(stream.has_error() ? 1 : status);
}

Expected<std::string> resultOf(Worker &worker) {
  close(worker.pipe);
  int status = 0;
  waitpid(worker.process, &status, 0);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
    return createStringError("it took more than " +
                             Twine(limitFor(RLIMIT_CPU, maxSeconds).rlim_cur) + " seconds");
  if (WIFSIGNALED(status))
    return createStringError(Twine(strsignal(WTERMSIG(status))));
  switch (WEXITSTATUS(status)) {
  case 0:
    return std::move(worker.output);
  case failed:
    return createStringError(worker.output);
  case outOfMemory:
    return createStringError("it ran out of memory, of which it may use " +
                             Twine(limitFor(RLIMIT_DATA, maxBytes).rlim_cur >> 20) + " MiB");
  default:
    return createStringError("exit status " + Twine(WEXITSTATUS(status)));
  }
}

/// False at the end of its output.
bool readMore(Worker &worker) {
  char block[1 << 16];
  ssize_t count = read(worker.pipe, block, sizeof block);
  if (count > 0)
    worker.output.append(block, count);
  return count > 0 || (count < 0 && errno == EINTR);
}

} // namespace

Error runInWorkers(size_t count, unsigned parallel, function_ref<Expected<std::string>(size_t)> job,
                   function_ref<void(size_t, Expected<std::string>)> finished) {
  std::vector<Worker> workers;
  for (size_t next = 0; next < count || !workers.empty();) {
    while (next < count && workers.size() < parallel) {
      int ends[2] = {-1, -1};
      pid_t process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
      if (process == 0)
        work(job, next, ends[1]);
      int error = errno;
      close(ends[1]);
      if (process < 0) {
        close(ends[0]);
        if (workers.empty())
          return createStringError(Twine("cannot start a process: ") + std::strerror(error));
        break;
      }
      workers.push_back({process, ends[0], next++, {}});
    }
    std::vector<pollfd> pipes;
    pipes.reserve(workers.size());
    for (const Worker &worker : workers)
      pipes.push_back({worker.pipe, POLLIN, 0});
    poll(pipes.data(), pipes.size(), -1);
    for (size_t at = workers.size(); at-- > 0;) {
      if (!pipes[at].revents || readMore(workers[at]))
        continue;
      finished(workers[at].index, resultOf(workers[at]));
      workers.erase(workers.begin() + ptrdiff_t(at));
    }
  }
  return Error::success();
}

} // namespace hpcm
