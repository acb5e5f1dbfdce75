#include "launcher/local_job.h"

#include "bootstrap/job.h"
#include "launcher/deadlock_watch.h"
#include "launcher/freeze_watch.h"
#include "launcher/line_merger.h"
#include "launcher/process_group.h"
#include "launcher/rendezvous.h"
#include "launcher/signals.h"
#include "profile/profiler.h"

#include <array>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sstream>
#include <sys/signalfd.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Kind;
using Clock = std::chrono::steady_clock;

/// Ranks often fail together, and the one that prints the reason need not be the first.
constexpr auto timeToExplain = 100ms;
constexpr auto timeToTerminate = 500ms;
/// After Ctrl-C, a program may have a handler that saves its work.
constexpr auto timeAfterInterrupt = 3s;
constexpr auto promptDelay = 200ms;

bootstrap::Seconds freezeTimeout(const Options &options) {
  try {
    return bootstrap::freezeTimeout(options.variable(bootstrap::freezeVariable));
  } catch (const std::runtime_error &error) {
    throw LaunchError(error.what(), 1);
  }
}

class LocalJob {
public:
  explicit LocalJob(const Options &options)
      : freezes(options.ranks, freezeTimeout(options)), deadlocks(options.ranks),
        group(options, signals.before), readers(options.ranks), rendezvous(options.ranks),
        output(STDOUT_FILENO, options.ranks), errors(STDERR_FILENO, options.ranks),
        running(options.ranks) {
    for (int rank = 0; rank < options.ranks; ++rank)
      ranks.push_back(group.start(rank));
  }

  int run() {
    while (running > 0) {
      serve();
      findFrozenRank();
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

  static std::string name(int rank) {
    return "rank " + std::to_string(rank) + " on " + bootstrap::hostName();
  }

  static Verdict describe(const Failure &failure) {
    return {failure.status, name(failure.rank) + " " + failure.cause};
  }

  /// Waits for events and handles them.
  void serve() {
    std::vector<pollfd> watches;
    for (const RankProcess &rank : ranks)
      for (const Descriptor *descriptor : {&rank.output, &rank.errors, &rank.socket})
        watches.push_back({descriptor->get(), POLLIN, 0});
    watches.push_back({signals.descriptor.get(), POLLIN, 0});
    poll(watches.data(), watches.size(), patience());
    if (watches[0].revents || watches[1].revents)
      lastOutput = Clock::now();
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      if (watches[3 * rank].revents)
        relay(rank, ranks[rank].output, output);
      if (watches[3 * rank + 1].revents)
        relay(rank, ranks[rank].errors, errors);
      if (watches[3 * rank + 2].revents)
        listen(rank);
    }
    if (interactive && Clock::now() - lastOutput >= promptDelay) {
      output.flush(0);
      errors.flush(0);
    }
    signalfd_siginfo signal{};
    while (read(signals.descriptor.get(), &signal, sizeof signal) > 0)
      handle(static_cast<int>(signal.ssi_signo));
  }

  int patience() const {
    if (!nextStep)
      return static_cast<int>(
          (interactive ? std::min(promptDelay, freezes.interval) : freezes.interval).count());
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
        heard(rank, *frame);
    } catch (const std::runtime_error &error) {
      rendezvous.fail({rank, 1, std::string("failed: ") + error.what()});
      socket.close();
    }
  }

  void heard(int rank, const bootstrap::Frame &frame) {
    freezes.heard(rank);
    if (frame.kind == Kind::Stalled || frame.kind == Kind::StillStalled)
      act(deadlocks.heard(rank, frame));
    else if (frame.kind != Kind::Heartbeat)
      meet(rank, frame);
  }

  void meet(int rank, const bootstrap::Frame &frame) {
    freezes.watch(rank);
    const std::string answers = rendezvous.heard(rank, frame);
    if (answers.empty())
      return;
    for (const RankProcess &each : ranks)
      bootstrap::sendAll(each.socket.get(), answers);
    if (frame.kind != Kind::Leave)
      return;
    deadlocks.reset();
    for (int each = 0; each < std::ssize(ranks); ++each)
      freezes.forget(each);
  }

  void act(const DeadlockWatch::Outcome &outcome) {
    for (const auto &[rank, frame] : outcome.frames)
      bootstrap::sendAll(ranks[rank].socket.get(), bootstrap::encode(frame));
    if (!outcome.warning.empty())
      errors.say("hpcm-run: " + outcome.warning);
    if (!outcome.deadlocked)
      return;
    std::string report = "deadlock: every rank is waiting, and no message is under way";
    for (int rank = 0; rank < std::ssize(ranks); ++rank)
      report += "\nhpcm-run: " + name(rank) + " " + deadlocks.description(rank);
    stop({1, report}, {Clock::now(), SIGTERM});
  }

  void findFrozenRank() {
    const Clock::time_point now = Clock::now();
    const std::optional<int> rank = freezes.pass(now - std::exchange(lastPass, now));
    if (!rank)
      return;
    freezes.forget(*rank);
    std::ostringstream cause;
    cause << "is frozen: it has not responded for " << freezes.timeout.count()
          << " s; to debug a rank, set " << bootstrap::freezeVariable << "=inf";
    rendezvous.fail({*rank, 1, cause.str()});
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
      if (ranks[rank].id == 0 ||
          waitpid(ranks[rank].id, &status, WNOHANG | WUNTRACED | WCONTINUED) <= 0)
        continue;
      if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
        freezes.setStopped(rank, WIFSTOPPED(status));
        continue;
      }
      ranks[rank].id = 0;
      --running;
      // An abort is announced just before the exit, and explains it.
      listen(rank);
      freezes.forget(rank);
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

  FreezeWatch freezes;
  DeadlockWatch deadlocks;
  Signals signals;
  ProcessGroup group;
  std::vector<RankProcess> ranks;
  std::vector<bootstrap::FrameReader> readers;
  Rendezvous rendezvous;
  LineMerger output;
  LineMerger errors;
  int running;
  const bool interactive = isatty(STDIN_FILENO) != 0;
  Clock::time_point lastOutput;
  Clock::time_point lastPass = Clock::now();
  std::optional<Verdict> verdict;
  std::optional<Step> nextStep;
};

/// Otherwise one of our own descriptors would take the number of a closed standard stream.
void openStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

int finishProfile(profile::Profiler &profiler, const Options &options, int status) {
  std::string command;
  for (const std::string &word : options.command)
    command += (command.empty() ? "" : " ") + word;
  try {
    std::fputs(profiler.finish(command, status).c_str(), stderr);
    return status;
  } catch (const std::runtime_error &error) {
    throw LaunchError(error.what(), status != 0 ? status : 1);
  }
}

} // namespace

int runLocally(Options options) {
  openStandardStreams();
  std::optional<profile::Profiler> profiler;
  // A job that a profiled rank starts is not part of that profile.
  unsetenv(profile::folderVariable);
  if (!options.profile.empty()) {
    profiler.emplace(options.profile, options.ranks);
    options.environment.emplace_back(profile::folderVariable, profiler->recordFolder());
  }
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0)
    throw LaunchError("cannot enter '" + options.folder + "': " + std::strerror(errno));
  const int status = LocalJob(options).run();
  return profiler ? finishProfile(*profiler, options, status) : status;
}

} // namespace hpcm::launcher
