// A rank's side of the agreement: its socket to the coordinator, and the thread that answers there
// while the program computes.
#pragma once

#include "bootstrap/wire.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace hpcm::checkpoint {

/// All that an ordinary iteration touches.
struct alignas(64) Counter {
  /// How many iterations have begun, over all visits to the loop.
  std::atomic<std::uint64_t> iteration = 0;
  /// From this one on, there is something to do.
  std::atomic<std::uint64_t> due = UINT64_MAX;
};

/// Its thread runs until the process ends, so a link is never destroyed.
class CoordinatorLink {
public:
  /// Also takes over SIGTERM, unless the program handles or ignores that.
  CoordinatorLink(int socket, Counter &counter);

  void send(const bootstrap::Frame &frame);
  /// Waits for the `Proceed` that answers a frame, at most for `milliseconds` unless that is -1.
  bool mayProceed(int milliseconds = -1);
  /// The text of the last of those.
  std::string answer();

  /// The next iteration is due, whatever the coordinator has asked for.
  void enterLoop();
  void leaveLoop() { isInLoop = false; }
  /// Where an iteration is due: the attempt that is to be saved at it, if any.
  std::optional<std::int32_t> takeAttempt();
  bool isWanted(std::int32_t number) const { return attempt == number; }
  /// The time and the iterations so far say nothing of the loop's pace.
  void resetPace();

private:
  using Clock = std::chrono::steady_clock;
  struct Sample {
    Clock::time_point time;
    std::uint64_t iteration = 0;
  };
  static constexpr std::uint64_t never = UINT64_MAX;

  void tend();
  void heard(const bootstrap::Frame &frame);
  void tellPosition(std::chrono::microseconds lead);
  void aimAt(std::uint64_t iteration);

  const int socket;
  Counter &counter;
  std::mutex sending;
  std::atomic<std::int32_t> attempt = 0;
  std::atomic<bool> isInLoop = false;

  /// Guards the rest.
  std::mutex mutex;
  std::condition_variable answered;
  int answers = 0;
  std::string lastAnswer;
  bool isEntering = false;
  std::uint64_t target = never;
  Sample last;
  /// In iterations a second.
  double pace = 0;
};

} // namespace hpcm::checkpoint
