// Has the ranks of one run save at the same iteration, with none waiting for another.
//
// It asks where each is and how far it will come in a short time, and names an iteration beyond all
// that. Each rank saves when it gets there. If one had passed it, or a message was in flight, the
// attempt is called off and another follows.
#pragma once

#include "checkpoint/protocol.h"
#include "launcher/restart/rank_channels.h"
#include "launcher/restart/recovery.h"

namespace hpcm::launcher {

class Agreement {
public:
  using Clock = std::chrono::steady_clock;
  using Time = std::chrono::time_point<Clock, bootstrap::Seconds>;

  Agreement(Recovery &recovery, RankChannels &channels);

  /// Throws std::runtime_error if the frame is malformed or not one of the agreement's.
  void heard(int rank, const bootstrap::Frame &frame);
  /// Call by `nextTime`.
  void pass();
  Time nextTime() const { return unanswered == 0 ? nextQuestion : Time::max(); }

  /// The next checkpoint is taken at once, and is the last.
  void preempt();
  /// Likewise, but with no deadline: the run goes on until a checkpoint succeeds.
  void move();
  /// Once a preemption or a move is over: what has come of it.
  const std::optional<std::string> &outcome() const { return result; }
  /// At the end of the run: says so if checkpoints have been tried in vain.
  void finish();

private:
  struct Member {
    bool isAsked = false;
    bool isInLoop = false;
    std::uint64_t iteration = 0;
    /// The first iteration that it is unlikely to pass before it hears of it.
    std::uint64_t aim = 0;
  };
  struct Attempt {
    std::int32_t number = 0;
    checkpoint::Manifest manifest;
    std::vector<checkpoint::TrafficReport> atEntry, atCut;
    std::vector<bool> hasReached, hasSaved;
    int reached = 0, saved = 0;
    Time firstReached;
  };

  void notePosition(int rank, std::string_view text);
  void decide();
  void watch(const Attempt &current, std::uint64_t aim);
  void begin(std::uint64_t iteration);
  void noteReached(Attempt &current, int rank, std::string_view text);
  void noteSaved(Attempt &current, int rank, std::string_view text);
  void callOff(bootstrap::Seconds pause);
  void retryLater(const std::string &reason);
  void fail(const std::string &reason);
  void warnOnce(const std::string &text);
  void sendAll(const bootstrap::Frame &frame);
  bool isOverdue() const { return deadline && Clock::now() >= *deadline; }

  Recovery &recovery;
  RankChannels &channels;
  std::vector<Member> members;
  int unanswered = 0;
  Time lastQuestion, nextQuestion;
  /// How long the last answers took.
  bootstrap::Seconds roundTrip{};
  /// How long a target is expected to take to reach the ranks.
  bootstrap::Seconds lead;
  std::optional<Attempt> attempt;

  /// Since the last checkpoint: the attempts that met a message in flight, and the last such.
  int retries = 0;
  std::string obstacle;
  std::string lastWarning;

  /// Set by a preemption.
  std::optional<Time> deadline;
  int failuresLeft = 3;
  bool isMoving = false;
  std::optional<std::string> result;
};

} // namespace hpcm::launcher
