// How checkpoints learn whether messages are in flight, without linking a messaging library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

namespace hpcm {

/// Each message has a hash of its source, destination, context and tag, which also picks its tally.
/// No message is in flight where each tally's balances cancel over all ranks.
struct Tally {
  /// The hashes of the messages sent, less those of the messages that a receive has matched.
  std::uint64_t balance = 0;
  /// Of the last one sent. They let a warning name the call.
  std::uint64_t hash = 0;
  const char *function = nullptr;
  const char *site = nullptr;
};

/// Messages are spread over several, so that one in flight is often alone in its tally.
using Tallies = std::array<Tally, 32>;

struct Traffic {
  Tallies tallies;
  /// What the rank has started and not completed. It completes "rank 3 ...", or is empty.
  std::string unfinished;
};

class MessagingState {
public:
  virtual Traffic traffic() = 0;
  /// Serves the other ranks until `hasEnded`, which may sleep for the milliseconds that it is
  /// given. A deadlock report calls the wait `name`.
  virtual void waitUntil(const char *name, const std::function<bool(int)> &hasEnded) = 0;

protected:
  ~MessagingState() = default;
};

/// Null except from HPCM_Init to HPCM_Finalize, under our own messaging.
extern MessagingState *messagingState;
/// Set before HPCM_Init, if the tallies are to be kept.
extern bool talliesMessages;

} // namespace hpcm
