#include "checkpoint/progress.h"

#include "checkpoint/coordinator_link.h"
#include "checkpoint/files.h"
#include "checkpoint/folder.h"
#include "checkpoint/format/layout.h"
#include "checkpoint/format/manifest.h"
#include "checkpoint/heap.h"
#include "checkpoint/launch.h"
#include "checkpoint/protocol.h"
#include "checkpoint/standard_input.h"
#include "optimize/window.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <ranges>
#include <thread>
#include <utility>

namespace hpcm::checkpoint {
namespace {

using bootstrap::Kind;
using Keepers = std::span<Keeper *const>;

constexpr std::string_view sectionName = "progress";

constinit Counter counter;
std::span<char *> arguments;

// The C library passes a constructor what it passes `main`.
[[gnu::constructor]] void noteStart(int count, char **words) {
  if (count > 0)
    arguments = {words + 1, words + count};
  talliesMessages = isEnabled();
}

Traffic currentTraffic() { return messagingState ? messagingState->traffic() : Traffic(); }

void flushOutput() {
  // Through the buffers, so that the state of the streams stays as it is.
  if (std::streambuf *buffer = std::cout.rdbuf())
    buffer->pubsync();
  if (std::wstreambuf *buffer = std::wcout.rdbuf())
    buffer->pubsync();
  std::fflush(stdout);
}

/// The contents of the section "progress".
struct Place {
  /// From 1.
  std::uint64_t visit = 0;
  /// The first of that visit.
  std::uint64_t firstIteration = 0;
  std::uint64_t iteration = 0;
};

class Progress {
public:
  explicit Progress(std::string_view fingerprint) : link(launch().socket, counter) {
    StringWriter text;
    Command{std::string(fingerprint), {arguments.begin(), arguments.end()}}.write(text);
    link.send({Kind::Announce, 0, text.written});
    link.mayProceed();
    if (launch().resumed != 0)
      refuseIfFails([&] {
        const auto section = resumedSection(rankInJob(), sectionName);
        resumed = {section->number(), section->number(), section->number()};
      });
  }

  void enterLoop() {
    requireRestored();
    ++visit;
    isEntering = true;
    link.enterLoop();
  }

  void leaveLoop() {
    requireRestored();
    link.leaveLoop();
  }

  bool act(Keepers keepers) {
    // Without --optimize, the program would have waited for these before now.
    optimize::finishAll();
    const std::optional<std::int32_t> attempt = link.takeAttempt();
    if (std::exchange(isEntering, false)) {
      enter(keepers);
      if (resumed && resumed->visit == visit) {
        refuseIfFails([&] { resume(keepers); });
        return true;
      }
    }
    if (attempt)
      save(*attempt, keepers);
    return false;
  }

  [[noreturn]] void refuse(const char *reason) {
    link.send({Kind::Refused, 0, reason});
    // The launcher ends the job. An exit could be taken for the cause of that.
    for (;;)
      pause();
  }

  bool isSaveWanted() { return link.isWanted(saving); }

private:
  void enter(Keepers keepers) {
    firstIteration = counter.iteration;
    trafficAtEntry = currentTraffic();
    failureAtEntry.reset();
    try {
      for (Keeper *keeper : keepers)
        keeper->enter();
    } catch (const std::exception &error) {
      failureAtEntry = error.what();
    }
    if (firstIteration == 1)
      link.resetPace();
  }

  void save(std::int32_t attempt, Keepers keepers) {
    flushOutput();
    const Traffic traffic = currentTraffic();
    StringWriter report;
    TrafficReport::write(trafficAtEntry, report);
    TrafficReport::write(traffic, report);
    report.number(input.buffered());
    // It goes first, so that the coordinator can call off the saves of a cut that is no good.
    link.send({Kind::Reached, attempt, report.written});
    if (traffic.unfinished.empty() && trafficAtEntry.unfinished.empty()) {
      try {
        const PartSummary part = writePart(attempt, keepers);
        link.send({Kind::Saved, attempt, encodeNumbers({part.size, part.checksum})});
      } catch (const std::exception &error) {
        link.send({Kind::SaveFailed, attempt, error.what()});
      }
    }
    // Nothing more may be printed until the launcher has noted where the output stands.
    link.mayProceed();
    link.resetPace();
  }

  PartSummary writePart(std::int32_t attempt, Keepers keepers) {
    if (failureAtEntry)
      throw Refusal(*failureAtEntry);
    saving = attempt;
    PartWriter part(numberedFolder(launch().folder, partialPrefix, attempt) + "/" +
                        partName(rankInJob()),
                    [&] { return link.isWanted(attempt); });
    part.startSection(sectionName);
    for (const std::uint64_t number : {visit, firstIteration, counter.iteration.load()})
      part.number(number);
    for (Keeper *keeper : keepers) {
      part.startSection(keeper->name());
      keeper->save(part);
    }
    return part.finish();
  }

  void resume(Keepers keepers) {
    if (failureAtEntry)
      throw Refusal(*failureAtEntry);
    if (firstIteration != resumed->firstIteration)
      throw Refusal("its earlier visits to the loop took " + std::to_string(firstIteration - 1) +
                    " iterations, and in the saved run " +
                    std::to_string(resumed->firstIteration - 1));
    flushOutput();
    for (Keeper *keeper : keepers)
      keeper->check(*resumedSection(rankInJob(), keeper->name()));
    StringWriter report;
    TrafficReport::write(trafficAtEntry, report);
    waitForAll({Kind::Checked, 0, report.written});
    for (Keeper *keeper : std::views::reverse(keepers))
      keeper->restore(*resumedSection(rankInJob(), keeper->name()));
    counter.iteration = std::exchange(resumed, std::nullopt)->iteration;
    flushOutput();
    // Another rank may still be rolling back a file that this one writes.
    waitForAll({Kind::Restored, 0, encodeNumbers({input.buffered()})});
    if (rankInJob() == 0)
      input.skip(StringReader(link.answer()).number());
    link.resetPace();
  }

  void waitForAll(const bootstrap::Frame &frame) {
    link.send(frame);
    if (messagingState)
      messagingState->waitUntil("the restart at the top of the loop",
                                [&](int milliseconds) { return link.mayProceed(milliseconds); });
    else
      link.mayProceed();
  }

  /// What follows the loop would work on a state that was never restored.
  void requireRestored() {
    if (resumed && resumed->visit == visit)
      refuse("its loop ended without an iteration");
  }

  template <class Action>
  void refuseIfFails(Action action) {
    try {
      action();
    } catch (const std::exception &error) {
      refuse(error.what());
    }
  }

  CoordinatorLink link;
  const StandardInput input;
  /// Where the checkpoint was saved, until it has been restored.
  std::optional<Place> resumed;
  std::uint64_t visit = 0;
  std::uint64_t firstIteration = 0;
  bool isEntering = false;
  /// The attempt that the keepers are saving for.
  std::int32_t saving = 0;
  Traffic trafficAtEntry;
  std::optional<std::string> failureAtEntry;
};

/// Null unless the job has a folder. It is never destroyed, since its thread outlives `main`.
Progress *progress = nullptr;

} // namespace

bool isEnabled() { return launch().socket >= 0; }

void announce(std::string_view fingerprint) {
  if (!isEnabled() || progress)
    return;
  const heap::Unrecorded guard;
  if (struct stat file{}; fstat(launch().socket, &file) != 0 || !S_ISSOCK(file.st_mode)) {
    std::fputs("hpcm: the connection to hpcm-run is closed; a command that stands between hpcm-run "
               "and the program must leave inherited descriptors open\n",
               stderr);
    _exit(1);
  }
  // A program that this rank starts is not a rank of this job.
  unsetenv(socketVariable);
  for (const int descriptor : {launch().socket, launch().lock})
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  progress = new Progress(fingerprint);
  startKeepingFiles();
}

void enterLoop() {
  if (progress)
    progress->enterLoop();
}

bool isDue() {
  const std::uint64_t iteration = counter.iteration.load(std::memory_order_relaxed) + 1;
  counter.iteration.store(iteration, std::memory_order_relaxed);
  return iteration >= counter.due.load(std::memory_order_relaxed);
}

bool act(Keepers keepers) {
  if (!progress)
    return false;
  const heap::Unrecorded guard;
  const int error = errno;
  const bool hasRestored = progress->act(keepers);
  errno = error;
  return hasRestored;
}

void leaveLoop() {
  if (progress)
    progress->leaveLoop();
}

std::uint64_t currentIteration() { return counter.iteration; }

bool waitInSave(const std::function<bool()> &isDone,
                std::chrono::steady_clock::time_point deadline) {
  using namespace std::chrono_literals;
  while (!isDone()) {
    const auto now = std::chrono::steady_clock::now();
    if (now >= deadline || !progress->isSaveWanted())
      return false;
    // Each wait is too short to be taken for a deadlock.
    const auto isOver = [&](int milliseconds) {
      std::this_thread::sleep_for(milliseconds * 200us);
      return std::chrono::steady_clock::now() >= now + 1ms;
    };
    if (messagingState)
      messagingState->waitUntil("a checkpoint", isOver);
    else
      std::this_thread::sleep_for(1ms);
  }
  return true;
}

void refuseRestart(const char *reason) {
  if (progress)
    progress->refuse(reason);
  std::fprintf(stderr, "hpcm: error: cannot resume: %s\n", reason);
  _exit(1);
}

} // namespace hpcm::checkpoint
