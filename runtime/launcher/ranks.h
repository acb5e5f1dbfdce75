// The ranks of one run, wherever they are.
#pragma once

#include "bootstrap/timeouts.h"
#include "bootstrap/wire.h"

#include <poll.h>
#include <span>
#include <vector>

namespace hpcm::launcher {

enum class Stream { Output, Errors };
/// A rank has a socket for each.
enum class Channel { Job, Checkpoints };

class RankEvents {
public:
  virtual void wrote(int rank, Stream stream, std::string_view text) = 0;
  /// It may throw std::runtime_error, which comes back as `garbled`.
  virtual void heard(int rank, Channel channel, const bootstrap::Frame &frame) = 0;
  virtual void garbled(int rank, const std::string &reason) = 0;
  /// `waitStatus` is as waitpid() gives it. All that the rank has said comes first.
  virtual void changed(int rank, int waitStatus) = 0;
  /// The rank's agent is gone. `cause` completes "rank 3 ...".
  virtual void lost(int /*rank*/, const std::string & /*cause*/) {}
  /// The rank's agent has been sent SIGTERM.
  virtual void leaving(int /*rank*/) {}

protected:
  ~RankEvents() = default;
};

/// Members may throw LaunchError.
class Ranks {
public:
  virtual void start(RankEvents &events) = 0;
  /// Adds to the descriptors to poll. `serve` then takes those, and must be called by `patience`.
  virtual void watch(std::vector<pollfd> &watches) = 0;
  virtual void serve(std::span<const pollfd> polled) = 0;
  virtual bootstrap::Seconds patience() const { return bootstrap::Seconds::max(); }
  /// On SIGCHLD.
  virtual void reap() {}

  /// Both take encoded frames.
  virtual void send(int rank, Channel channel, const std::string &bytes) = 0;
  virtual void sendToAll(const std::string &bytes) = 0;
  virtual void signal(int number) = 0;
  /// Even those that have left their process group.
  virtual void kill() = 0;

  /// Takes in all the standard output that a waiting rank has written.
  virtual void catchUp(int /*rank*/) {}
  /// The standard input that has been taken for rank 0, and that it had not read when it last spoke
  /// of checkpoints.
  virtual std::uint64_t inputUnderWay() const { return 0; }
  virtual std::string hostOf(int rank) const = 0;
  /// Whether another run would have more room.
  virtual bool areCramped() const { return false; }

  /// Once all have exited: takes in what they have left. Serve until `hasConcluded`.
  virtual void conclude(bool wantsFiles) = 0;
  virtual bool hasConcluded() const { return true; }

protected:
  ~Ranks() = default;
};

} // namespace hpcm::launcher
