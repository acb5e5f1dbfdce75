#include "launcher/run.h"

#include "launcher/deadlock_watch.h"
#include "launcher/freeze_watch.h"
#include "launcher/rendezvous.h"
#include "launcher/restart/coordinator.h"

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

class Run final : RankChannels, RankEvents {
public:
  Run(const Options &options, Console &console, Recovery *recovery, Ranks &ranks)
      : size(options.ranks), freezes(size, freezeTimeout(options)), deadlocks(size),
        console(console), recovery(recovery), ranks(ranks), rendezvous(size),
        output(console.output), errors(console.errors), hasEnded(size), running(size) {
    if (recovery)
      coordinator.emplace(*recovery, static_cast<RankChannels &>(*this));
    ranks.start(*this);
  }

  Ending run() {
    while (running > 0 && !isAbandoned()) {
      serve();
      findFrozenRank();
      stopIfFailed();
      coordinate();
      escalate();
    }
    conclude();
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

  std::string name(int rank) const {
    return "rank " + std::to_string(rank) + " on " + ranks.hostOf(rank);
  }

  bool isAbandoned() const { return lastMoment && Clock::now() >= *lastMoment; }

  void conclude() {
    ranks.conclude(!verdict || !verdict->isToBeResumed());
    while (!ranks.hasConcluded() && !isAbandoned()) {
      nextStep.reset();
      serve();
      stopIfFailed();
    }
    for (int rank = 0; rank < size; ++rank) {
      // The next run finishes the line. After a refusal, that is the next command's.
      if (!verdict || !(verdict->isToBeResumed() || verdict->cause == Cause::Refused))
        output.flush(rank);
      errors.flush(rank);
    }
  }

  /// Waits for events and handles them.
  void serve() {
    const int signals = console.signals.descriptor.get();
    std::vector<pollfd> watches;
    ranks.watch(watches);
    const std::size_t ofRanks = watches.size();
    watches.push_back({signals, POLLIN, 0});
    const bool servesInput = recovery && !verdict;
    if (servesInput)
      std::ranges::copy(recovery->input.watches(), std::back_inserter(watches));
    poll(watches.data(), watches.size(), patience());
    ranks.serve(std::span(watches).first(ofRanks));
    if (servesInput)
      serveInput(&watches[ofRanks + 1]);
    if (interactive && Clock::now() - lastOutput >= promptDelay) {
      output.flush(0);
      errors.flush(0);
    }
    signalfd_siginfo signal{};
    while (read(signals, &signal, sizeof signal) > 0)
      handle(static_cast<int>(signal.ssi_signo));
  }

  int patience() const {
    bootstrap::Seconds left =
        interactive ? std::min(promptDelay, freezes.interval) : freezes.interval;
    if (nextStep)
      left = nextStep->when - Clock::now();
    else if (coordinator && running > 0)
      left = std::min(left, coordinator->patience());
    left = std::min(left, ranks.patience());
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

  void wrote(int rank, Stream stream, std::string_view text) override {
    if (rank == 0)
      lastOutput = Clock::now();
    (stream == Stream::Output ? output : errors).add(rank, text);
  }

  void catchUp(int rank) override { ranks.catchUp(rank); }
  std::uint64_t inputUnderWay() const override { return ranks.inputUnderWay(); }

  void send(int rank, const bootstrap::Frame &frame) override {
    ranks.send(rank, Channel::Checkpoints, bootstrap::encode(frame));
  }

  void garbled(int rank, const std::string &reason) override {
    rendezvous.fail({rank, 1, "failed: " + reason});
  }

  void heard(int rank, Channel channel, const bootstrap::Frame &frame) override {
    if (channel == Channel::Checkpoints) {
      coordinator.value().heard(rank, frame);
      return;
    }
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
    ranks.sendToAll(answers);
    if (frame.kind != Kind::Leave)
      return;
    deadlocks.reset();
    for (int each = 0; each < size; ++each)
      freezes.forget(each);
  }

  void act(const DeadlockWatch::Outcome &outcome) {
    for (const auto &[rank, frame] : outcome.frames)
      ranks.send(rank, Channel::Job, bootstrap::encode(frame));
    if (!outcome.warning.empty())
      errors.say("hpcm-run: " + outcome.warning);
    if (!outcome.deadlocked)
      return;
    std::string report = "deadlock: every rank is waiting, and no message is under way";
    for (int rank = 0; rank < size; ++rank)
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
      ranks.reap();
      break;
    case SIGPIPE:
      break;
    case SIGUSR1:
    case SIGUSR2:
      ranks.signal(signal);
      break;
    case SIGTSTP:
      ranks.signal(SIGTSTP);
      std::raise(SIGSTOP);
      ranks.signal(SIGCONT);
      break;
    default:
      console.isTerminated = console.isTerminated || signal == SIGTERM;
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
    // An agent that is frozen would never report the end of its ranks.
    if ((verdict || running == 0) && !lastMoment)
      lastMoment = Clock::now() + timeAfterInterrupt;
    if (verdict && verdict->cause == Cause::Lost)
      verdict.reset();
    if (recovery && !verdict)
      recovery->ledger.trustAll();
    stop({Cause::Interrupted, 128 + signal, std::string("stopped the job: ") + strsignal(signal)},
         {Clock::now() + timeAfterInterrupt, SIGKILL});
  }

  void signalRanks(int signal) {
    ranks.signal(signal);
    // A rank that takes checkpoints would take SIGTERM for a preemption.
    for (int rank = 0; coordinator && signal == SIGTERM && rank < size; ++rank)
      send(rank, {Kind::End, 0, ""});
  }

  void coordinate() {
    if (!coordinator)
      return;
    if (ranks.areCramped())
      coordinator->move();
    coordinator->pass();
    if (const auto &ending = coordinator->ending())
      stopAtOnce(*ending);
  }

  void changed(int rank, int status) override {
    if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
      freezes.setStopped(rank, WIFSTOPPED(status));
      return;
    }
    noteEnd(rank);
    if (coordinator && status == 0)
      coordinator->finished(rank);
    rendezvous.exited(rank, status);
  }

  void lost(int rank, const std::string &cause) override {
    noteEnd(rank);
    rendezvous.fail({rank, 1, cause, true, true});
  }

  void leaving(int rank) override {
    if (verdict || (coordinator && coordinator->preempt()))
      return;
    signalRanks(SIGTERM);
    stop({Cause::Interrupted, 128 + SIGTERM,
          "stopped the job: the agent on " + ranks.hostOf(rank) + " was sent SIGTERM"},
         {Clock::now() + timeAfterInterrupt, SIGKILL});
  }

  void noteEnd(int rank) {
    running -= !hasEnded[rank];
    hasEnded[rank] = true;
    freezes.forget(rank);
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
    if (nextStep->signal == SIGKILL)
      ranks.kill();
    nextStep = Step{Clock::now() + timeToTerminate, SIGKILL};
  }

  const int size;
  FreezeWatch freezes;
  DeadlockWatch deadlocks;
  Console &console;
  Recovery *const recovery;
  std::optional<Coordinator> coordinator;
  Ranks &ranks;
  Rendezvous rendezvous;
  LineMerger &output;
  LineMerger &errors;
  std::vector<bool> hasEnded;
  int running;
  const bool interactive = isatty(STDIN_FILENO) != 0;
  Clock::time_point lastOutput;
  Clock::time_point lastPass = Clock::now();
  std::optional<Ending> verdict;
  std::optional<Step> nextStep;
  /// After a second interrupt: when to stop waiting for the ranks.
  std::optional<Clock::time_point> lastMoment;
};

} // namespace

bootstrap::Seconds freezeTimeout(const Options &options) {
  try {
    return bootstrap::freezeTimeout(options.variable(bootstrap::freezeVariable));
  } catch (const std::runtime_error &error) {
    throw LaunchError(error.what(), 1);
  }
}

Ending runRanks(const Options &options, Console &console, Recovery *recovery, Ranks &ranks) {
  return Run(options, console, recovery, ranks).run();
}

} // namespace hpcm::launcher
