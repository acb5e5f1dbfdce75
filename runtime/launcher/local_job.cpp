#include "launcher/local_job.h"

#include "bootstrap/job.h"
#include "launcher/line_merger.h"
#include "launcher/process_group.h"
#include "launcher/rendezvous.h"

#include <array>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Ranks often fail together, and the one that prints the reason need not be the first.
constexpr auto timeToExplain = 100ms;
constexpr auto timeToTerminate = 500ms;
/// After Ctrl-C, a program may have a handler that saves its work.
constexpr auto timeAfterInterrupt = 3s;
constexpr auto promptDelay = 200ms;

/// Routes signals to a descriptor, and keeps the mask that was in force.
struct Signals {
  Signals() {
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

  sigset_t before{};
  Descriptor descriptor;
};

class LocalJob {
public:
  explicit LocalJob(const Options &options)
      : group(options, signals.before), readers(options.ranks), rendezvous(options.ranks),
        output(STDOUT_FILENO, options.ranks), errors(STDERR_FILENO, options.ranks),
        running(options.ranks) {
    for (int rank = 0; rank < options.ranks; ++rank)
      ranks.push_back(group.start(rank));
  }

  int run() {
    while (running > 0) {
      serve();
      stopIfFailed();
      escalate();
    }
    for (int rank = 0; rank < std::ssize(ranks); ++rank)
      drain(rank);
    stopIfFailed();
    if (const auto &failure = rendezvous.failure(); failure && !verdict)
      verdict = describe(*failure);
    if (!verdict)
      return 0;
    if (!verdict->message.empty())
      errors.say("hpcm-run: " + verdict->message);
    return verdict->status;
  }

private:
  struct Verdict {
    int status;
    std::string message;
  };
  struct Step {
    Clock::time_point when;
    int signal;
  };

  static Verdict describe(const Failure &failure) {
    return {failure.status, "rank " + std::to_string(failure.rank) + " on " +
                                bootstrap::hostName() + " " + failure.cause};
  }

  /// Waits for events and handles them.
  void serve() {
    std::vector<pollfd> watches;
    for (const RankProcess &rank : ranks)
      for (const Descriptor *descriptor : {&rank.output, &rank.errors, &rank.socket})
        watches.push_back({descriptor->get(), POLLIN, 0});
    watches.push_back({signals.descriptor.get(), POLLIN, 0});
    const bool quiet = poll(watches.data(), watches.size(), patience()) == 0;
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      if (watches[3 * rank].revents)
        relay(rank, ranks[rank].output, output);
      if (watches[3 * rank + 1].revents)
        relay(rank, ranks[rank].errors, errors);
      if (watches[3 * rank + 2].revents)
        listen(rank);
    }
    if (quiet && interactive) {
      output.flush(0);
      errors.flush(0);
    }
    signalfd_siginfo signal{};
    while (read(signals.descriptor.get(), &signal, sizeof signal) > 0)
      handle(static_cast<int>(signal.ssi_signo));
  }

  int patience() const {
    if (!nextStep)
      return interactive ? promptDelay.count() : -1;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(nextStep->when - Clock::now());
    return static_cast<int>(std::max(left, 0ms).count());
  }

  /// One read takes all that a pipe of the default size can hold. Returns whether it may hold more.
  static bool relay(int rank, Descriptor &pipe, LineMerger &merger) {
    std::array<char, 65536> chunk;
    const ssize_t length = pipe ? read(pipe.get(), chunk.data(), chunk.size()) : -1;
    if (length > 0)
      merger.add(rank, {chunk.data(), static_cast<size_t>(length)});
    if (length == 0)
      pipe.close();
    return length == std::ssize(chunk);
  }

  void drain(int rank) {
    // Bounded, since something that the rank started may still be writing.
    constexpr int mostReads = 64;
    for (int reads = 0; reads < mostReads && relay(rank, ranks[rank].output, output);)
      ++reads;
    for (int reads = 0; reads < mostReads && relay(rank, ranks[rank].errors, errors);)
      ++reads;
    output.flush(rank);
    errors.flush(rank);
  }

  void listen(int rank) {
    Descriptor &socket = ranks[rank].socket;
    if (socket && !readers[rank].fill(socket.get()))
      socket.close();
    try {
      while (const auto frame = readers[rank].next())
        if (const std::string answers = rendezvous.heard(rank, *frame); !answers.empty())
          for (const RankProcess &each : ranks)
            bootstrap::sendAll(each.socket.get(), answers);
    } catch (const std::runtime_error &error) {
      rendezvous.fail({rank, 1, std::string("failed: ") + error.what()});
      socket.close();
    }
  }

  void handle(int signal) {
    switch (signal) {
    case SIGCHLD:
      reap();
      break;
    case SIGPIPE:
      break;
    case SIGUSR1:
    case SIGUSR2:
      group.signal(signal);
      break;
    case SIGTSTP:
      group.signal(SIGTSTP);
      std::raise(SIGSTOP);
      group.signal(SIGCONT);
      break;
    default:
      output.hurry();
      errors.hurry();
      group.signal(verdict ? SIGKILL : signal);
      stop({128 + signal, std::string("stopped the job: ") + strsignal(signal)},
           {Clock::now() + timeAfterInterrupt, SIGKILL});
    }
  }

  void reap() {
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      int status = 0;
      if (ranks[rank].id == 0 || waitpid(ranks[rank].id, &status, WNOHANG) <= 0)
        continue;
      ranks[rank].id = 0;
      --running;
      // An abort is announced just before the exit, and explains it.
      listen(rank);
      rendezvous.exited(rank, status);
    }
  }

  void stopIfFailed() {
    const Step terminate{Clock::now() + timeToExplain, SIGTERM};
    if (const auto &failure = rendezvous.failure(); failure && failure->stopsJob)
      stop(describe(*failure), terminate);
    else if (output.error() == EPIPE)
      stop({128 + SIGPIPE, ""}, terminate);
    else if (output.error() != 0)
      stop({1, std::string("cannot write the output: ") + std::strerror(output.error())},
           terminate);
  }

  void stop(Verdict reason, Step step) {
    if (verdict)
      return;
    verdict = std::move(reason);
    nextStep = step;
  }

  void escalate() {
    if (!nextStep || Clock::now() < nextStep->when)
      return;
    group.signal(nextStep->signal);
    // A rank may have left the group.
    for (const RankProcess &rank : ranks)
      if (rank.id != 0 && nextStep->signal == SIGKILL)
        kill(rank.id, SIGKILL);
    nextStep = Step{Clock::now() + timeToTerminate, SIGKILL};
  }

  Signals signals;
  ProcessGroup group;
  std::vector<RankProcess> ranks;
  std::vector<bootstrap::FrameReader> readers;
  Rendezvous rendezvous;
  LineMerger output;
  LineMerger errors;
  int running;
  const bool interactive = isatty(STDIN_FILENO) != 0;
  std::optional<Verdict> verdict;
  std::optional<Step> nextStep;
};

/// Otherwise one of our own descriptors would take the number of a closed standard stream.
void openStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

} // namespace

int runLocally(const Options &options) {
  openStandardStreams();
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0)
    throw LaunchError("cannot enter '" + options.folder + "': " + std::strerror(errno));
  return LocalJob(options).run();
}

} // namespace hpcm::launcher
