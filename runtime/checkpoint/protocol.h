// What a rank and the launcher's coordinator say to each other. The frames are those of
// bootstrap/wire.h, on a socket of their own. Each `decode` throws a Refusal.
#pragma once

#include "bootstrap/wire.h"
#include "checkpoint/format/encoding.h"
#include "common/messaging_state.h"

#include <vector>

namespace hpcm::checkpoint {

inline constexpr const char *folderVariable = "HPCM_CHECKPOINT_DIR";
// These are private to the launcher and the runtime.
inline constexpr const char *socketVariable = "HPCM_LAUNCHER_CHECKPOINT_SOCKET";
inline constexpr const char *lockVariable = "HPCM_LAUNCHER_CHECKPOINT_LOCK";
/// The number of the checkpoint that the run resumes, or 0.
inline constexpr const char *resumedVariable = "HPCM_LAUNCHER_CHECKPOINT";
/// A number that tells this run of the job from all others.
inline constexpr const char *runVariable = "HPCM_LAUNCHER_RUN";
/// The same number, if the run has a lease.
inline constexpr const char *leaseVariable = "HPCM_LAUNCHER_LEASE";
/// The private working folder, on a host that shares none. Checkpoints then carry its files.
inline constexpr const char *carriedVariable = "HPCM_LAUNCHER_CARRIED";

/// The text of a frame that holds only numbers.
std::string encodeNumbers(std::initializer_list<std::uint64_t> numbers);

/// A rank's Traffic, as the launcher has it.
struct TrafficReport {
  struct Entry {
    std::uint64_t balance = 0;
    std::uint64_t hash = 0;
    std::string call;
  };

  static void write(const Traffic &traffic, Writer &to);
  static TrafficReport read(Reader &from);

  std::array<Entry, std::tuple_size_v<Tallies>> tallies;
  std::string unfinished;
};

/// The first rank's unfinished work; empty if none has any.
std::string unfinishedIn(const std::vector<TrafficReport> &reports);
/// What is in flight across the places where the ranks made these reports; empty if nothing is.
std::string inFlightAcross(const std::vector<TrafficReport> &reports);

} // namespace hpcm::checkpoint
