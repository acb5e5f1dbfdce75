#include "launcher/local_run.h"

#include "bootstrap/job.h"
#include "launcher/deadlock_watch.h"
#include "launcher/freeze_watch.h"
#include "launcher/process_group.h"
#include "launcher/rendezvous.h"
#include "launcher/restart/coordinator.h"

#include <array>
#include <chrono>
#include <cstring>
#include <poll.h>
#include <sstream>
#include <sys/signalfd.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Kind;
using Cause = Ending::Cause;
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

class LocalRun final : RankChannels {
public:
  LocalRun(const Options &options, Console &console, Recovery *recovery)
      : freezes(options.ranks, freezeTimeout(options)), deadlocks(options.ranks),
        signals(console.signals), recovery(recovery),
        group(options, signals.before,
              recovery ? std::optional(recovery->prepareRun()) : std::nullopt),
        readers(options.ranks), checkpointReaders(options.ranks), rendezvous(options.ranks),
        output(console.output), errors(console.errors), running(options.ranks) {
    if (recovery)
      coordinator.emplace(*recovery, static_cast<RankChannels &>(*this));
    for (int rank = 0; rank < options.ranks; ++rank)
      ranks.push_back(group.start(rank));
  }

  Ending run() {
    while (running > 0) {
      serve();
      findFrozenRank();
      stopIfFailed();
      coordinate();
      escalate();
    }
    for (int rank = 0; rank < std::ssize(ranks); ++rank)
      drain(rank);
    stopIfFailed();
    if (const auto &failure = rendezvous.failure())
      stopFor(*failure);
    if (coordinator)
      coordinator->stop();
    return verdict.value_or(Ending());
  }

private:
  struct Step {
    Clock::time_point when;
    int signal;
  };

  static std::string name(int rank) {
    return "rank " + std::to_string(rank) + " on " + bootstrap::hostName();
  }

  /// Waits for events and handles them.
  void serve() {
    std::vector<pollfd> watches;
    for (const RankProcess &rank : ranks)
      for (const Descriptor *descriptor :
           {&rank.output, &rank.errors, &rank.socket, &rank.checkpointSocket})
        watches.push_back({descriptor->get(), POLLIN, 0});
    watches.push_back({signals.descriptor.get(), POLLIN, 0});
    const bool servesInput = recovery && !verdict;
    if (servesInput)
      std::ranges::copy(recovery->input.watches(), std::back_inserter(watches));
    poll(watches.data(), watches.size(), patience());
    if (watches[0].revents || watches[1].revents)
      lastOutput = Clock::now();
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      if (watches[4 * rank].revents)
        relay(rank, ranks[rank].output, output);
      if (watches[4 * rank + 1].revents)
        relay(rank, ranks[rank].errors, errors);
      if (watches[4 * rank + 2].revents || watches[4 * rank + 3].revents)
        listen(rank);
    }
    if (servesInput)
      serveInput(&watches[4 * ranks.size() + 1]);
    if (interactive && Clock::now() - lastOutput >= promptDelay) {
      output.flush(0);
      errors.flush(0);
    }
    signalfd_siginfo signal{};
    while (read(signals.descriptor.get(), &signal, sizeof signal) > 0)
      handle(static_cast<int>(signal.ssi_signo));
  }

  int patience() const {
    bootstrap::Seconds left =
        interactive ? std::min(promptDelay, freezes.interval) : freezes.interval;
    if (nextStep)
      left = nextStep->when - Clock::now();
    else if (coordinator)
      left = std::min(left, coordinator->patience());
    return static_cast<int>(
        std::max(std::chrono::ceil<std::chrono::milliseconds>(left), 0ms).count());
  }

  void serveInput(const pollfd *polled) {
    try {
      recovery->input.serve(polled);
    } catch (const checkpoint::Refusal &reason) {
      stop({Cause::Refused, 1, "error: " + recovery->store.refusal(reason.what())},
           {Clock::now(), SIGKILL});
    }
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

  static void relayAll(int rank, Descriptor &pipe, LineMerger &merger) {
    // Bounded, since something that the rank started may still be writing.
    constexpr int mostReads = 64;
    for (int reads = 0; reads < mostReads && relay(rank, pipe, merger);)
      ++reads;
  }

  void catchUp(int rank) override { relayAll(rank, ranks[rank].output, output); }

  void drain(int rank) {
    catchUp(rank);
    relayAll(rank, ranks[rank].errors, errors);
    // The next run finishes the line.
    if (!verdict || (verdict->cause != Cause::Lost && verdict->cause != Cause::Preempted))
      output.flush(rank);
    errors.flush(rank);
  }

  void send(int rank, const bootstrap::Frame &frame) override {
    bootstrap::sendAll(ranks[rank].checkpointSocket.get(), bootstrap::encode(frame));
  }

  void listen(int rank) {
    if (coordinator)
      listenOn(rank, ranks[rank].checkpointSocket, checkpointReaders[rank],
               [&](const bootstrap::Frame &frame) { coordinator->heard(rank, frame); });
    listenOn(rank, ranks[rank].socket, readers[rank],
             [&](const bootstrap::Frame &frame) { heard(rank, frame); });
  }

  template <class Action>
  void listenOn(int rank, Descriptor &socket, bootstrap::FrameReader &reader, Action action) {
    if (socket && !reader.fill(socket.get()))
      socket.close();
    try {
      while (const auto frame = reader.next())
        action(*frame);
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
    if (coordinator && frame.kind == Kind::Exchange)
      coordinator->initialized(rank);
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
    stop({Cause::Failed, 1, report}, {Clock::now(), SIGTERM});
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
    rendezvous.fail({*rank, 1, cause.str(), true, true});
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
      if (signal != SIGTERM || !preempt())
        interrupt(signal);
    }
  }

  /// Returns false if the job takes no checkpoints.
  bool preempt() {
    if (!coordinator || recovery->isUnmigrated())
      return false;
    output.terminate();
    errors.terminate();
    coordinator->preempt();
    return true;
  }

  void interrupt(int signal) {
    output.hurry();
    errors.hurry();
    signalRanks(verdict ? SIGKILL : signal);
    if (verdict && verdict->cause == Cause::Lost)
      verdict.reset();
    if (recovery && !verdict)
      recovery->ledger.trustAll();
    stop({Cause::Interrupted, 128 + signal, std::string("stopped the job: ") + strsignal(signal)},
         {Clock::now() + timeAfterInterrupt, SIGKILL});
  }

  void signalRanks(int signal) {
    group.signal(signal);
    // A rank that takes checkpoints would take SIGTERM for a preemption.
    for (int rank = 0; coordinator && signal == SIGTERM && rank < std::ssize(ranks); ++rank)
      send(rank, {Kind::End, 0, ""});
  }

  void coordinate() {
    if (!coordinator)
      return;
    coordinator->pass();
    if (const auto &ending = coordinator->ending())
      stopAtOnce(*ending);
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
      if (coordinator && status == 0)
        coordinator->finished(rank);
      rendezvous.exited(rank, status);
    }
  }

  void stopIfFailed() {
    const Step terminate{Clock::now() + timeToExplain, SIGTERM};
    if (const auto &failure = rendezvous.failure(); failure && failure->stopsJob)
      stopFor(*failure);
    else if (output.error() == EPIPE)
      stop({Cause::Interrupted, 128 + SIGPIPE, ""}, terminate);
    else if (output.error() != 0)
      stop({Cause::Interrupted, 1,
            std::string("cannot write the output: ") + std::strerror(output.error())},
           terminate);
  }

  void stopFor(const Failure &failure) {
    const std::string message = name(failure.rank) + " " + failure.cause;
    if (!failure.isLoss || !recovery || recovery->isUnmigrated())
      stop({Cause::Failed, failure.status, message}, {Clock::now() + timeToExplain, SIGTERM});
    else if (failure.status == 128 + SIGTERM)
      stopAtOnce({Cause::Preempted, preemptedStatus, message});
    else
      stopAtOnce({Cause::Lost, failure.status, message});
  }

  /// What the ranks would print of their end, no later run prints again.
  void stopAtOnce(const Ending &reason) { stop(reason, {Clock::now(), SIGKILL}); }

  void stop(Ending reason, Step step) {
    if (verdict)
      return;
    verdict = std::move(reason);
    nextStep = step;
    if (coordinator)
      coordinator->stop();
  }

  void escalate() {
    if (!nextStep || Clock::now() < nextStep->when)
      return;
    signalRanks(nextStep->signal);
    // A rank may have left the group.
    for (const RankProcess &rank : ranks)
      if (rank.id != 0 && nextStep->signal == SIGKILL)
        kill(rank.id, SIGKILL);
    nextStep = Step{Clock::now() + timeToTerminate, SIGKILL};
  }

  FreezeWatch freezes;
  DeadlockWatch deadlocks;
  const Signals &signals;
  Recovery *const recovery;
  std::optional<Coordinator> coordinator;
  ProcessGroup group;
  std::vector<RankProcess> ranks;
  std::vector<bootstrap::FrameReader> readers;
  std::vector<bootstrap::FrameReader> checkpointReaders;
  Rendezvous rendezvous;
  LineMerger &output;
  LineMerger &errors;
  int running;
  const bool interactive = isatty(STDIN_FILENO) != 0;
  Clock::time_point lastOutput;
  Clock::time_point lastPass = Clock::now();
  std::optional<Ending> verdict;
  std::optional<Step> nextStep;
};

} // namespace

Ending runRanks(const Options &options, Console &console, Recovery *recovery) {
  return LocalRun(options, console, recovery).run();
}

} // namespace hpcm::launcher
