#pragma once

#include "bootstrap/wire.h"

namespace hpcm::launcher {

/// All that checkpoints need of the ranks, wherever those run.
class RankChannels {
public:
  /// On the rank's socket for checkpoints.
  virtual void send(int rank, const bootstrap::Frame &frame) = 0;
  /// Takes in all the standard output that a waiting rank has written.
  virtual void catchUp(int rank) = 0;
  /// The standard input that has left the launcher, and that a waiting rank 0 has yet to read.
  virtual std::uint64_t inputUnderWay() const = 0;

protected:
  ~RankChannels() = default;
};

} // namespace hpcm::launcher
