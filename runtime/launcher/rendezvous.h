// The launcher's side of bootstrap/wire.h, and its judgement of when a job has failed. It touches
// no process or socket, so it serves wherever the ranks run.
#ifndef HPCM_LAUNCHER_RENDEZVOUS_H
#define HPCM_LAUNCHER_RENDEZVOUS_H

#include "bootstrap/wire.h"

#include <optional>
#include <string>
#include <vector>

namespace hpcm::launcher {

struct Failure {
  int rank;
  /// The job's exit status, never 0.
  int status;
  /// Completes "rank 3 ...".
  std::string cause;
  /// False if the other ranks no longer depend on this one, and may finish.
  bool stopsJob = true;
  /// The rank was killed, frozen or cut off, through no fault of the program.
  bool isLoss = false;
};

class Rendezvous {
public:
  explicit Rendezvous(int ranks) : members(ranks) {}

  /// Returns the bytes to send to every rank: none until this frame completes a round.
  std::string heard(int rank, const bootstrap::Frame &frame);
  /// `waitStatus` is as waitpid() gives it.
  void exited(int rank, int waitStatus);
  void fail(Failure failure);

  /// The first failure that stops the job, or else the first of any kind.
  const std::optional<Failure> &failure() const { return firstFailure; }

private:
  enum class Stage { Started, Joined, Left };
  struct Member {
    Stage stage = Stage::Started;
    bool gone = false;
    std::optional<std::string> contribution;
  };

  void failIfWaitingForTheGone();

  std::vector<Member> members;
  size_t waiting = 0;
  std::optional<Failure> firstFailure;
};

} // namespace hpcm::launcher

#endif
