// What the engines share that hand the whole command to a cluster, and wait for its outcome.
#pragma once

#include "launcher/engines/batch/child.h"
#include "launcher/options.h"

#include <csignal>

namespace hpcm::launcher::batch {

/// The engine option by which hpcm-run knows that an earlier hpcm-run has had it started.
inline constexpr const char *roleOption = "role";

/// The last value of `--engine-option NAME=`.
std::optional<std::string> engineOption(const Options &options, std::string_view name);
int engineNumber(const Options &options, const std::string &name, int least, int most, int usual);

/// The seconds that a job with checkpoints has between SIGTERM and its end.
int graceSeconds(const Options &options);

/// The user's arguments for the hpcm-run that the cluster starts: with `added`, less --dry-run.
Words argumentsAgain(const Options &options, const Words &added);

/// The program's name in lower-case letters, digits and dashes. It starts with a letter.
std::string plainName(const Options &options);

/// The user's side of a submitted job. While it exists, the signals that stop a job are held back.
class Vigil {
public:
  explicit Vigil(const Options &options);
  Vigil(const Vigil &) = delete;

  /// Waits a moment, or until `descriptor` can be read.
  void pause(int descriptor = -1);
  /// Whether to ask the cluster again. The longer a job has taken, the less often that is.
  bool isTimeToAsk();
  /// Starts over with frequent questions.
  void askSoon() { began = nextQuestion = Clock::now(); }
  /// Throws LaunchError once the cluster has failed to answer for minutes.
  void note(const Answer &answer);

  void write(int stream, std::string_view text);
  void say(const std::string &message);

  /// The exit status, once the user has asked to stop or the output cannot be written.
  std::optional<int> stopStatus() const { return stopped; }
  /// After a second signal the user will not wait for the job's last words.
  bool isImpatient() const { return signalsSeen > 1; }
  bool hasLostOutput() const { return lostOutput; }

private:
  using Clock = std::chrono::steady_clock;

  const bool hasCheckpoints;
  sigset_t held{};
  Clock::time_point began = Clock::now();
  Clock::time_point nextQuestion = began;
  std::optional<Clock::time_point> failingSince;
  std::optional<int> stopped;
  int signalsSeen = 0;
  bool lostOutput = false;
};

} // namespace hpcm::launcher::batch
