// What a rank reports when it can do nothing more until another rank acts.
#ifndef HPCM_BOOTSTRAP_STALL_H
#define HPCM_BOOTSTRAP_STALL_H

#include <cstdint>
#include <string>

namespace hpcm::bootstrap {

struct Stall {
  /// Throws std::runtime_error.
  static Stall decode(const std::string &text);
  std::string encode() const;

  /// The events that this rank has set off, less those that it has seen. Over all ranks, the sum is
  /// the number still under way.
  std::int64_t balance = 0;
  /// It has lasted for the deadlock timeout.
  bool overdue = false;
  /// The rank could let a sender go on, by taking a message that it has not asked for.
  bool canBuffer = false;
  /// The call, with its line, that waits for a send which buffering would end. Empty if none does.
  std::string sendingCall;
  /// Completes "rank 3 ...".
  std::string description;
};

/// `calls` reads "rank 3 in HPCM_Send at halo.c:52".
std::string bufferingWarning(const std::string &calls);

} // namespace hpcm::bootstrap

#endif
