// The names in a checkpoint folder that both the launcher and the ranks use.
#pragma once

#include <cstdint>
#include <string>

namespace hpcm::checkpoint {

inline constexpr const char *journalName = "hpcm-journal";
/// Within the journal's folder. The second is there from when a run is given up whose ranks may
/// still live, until the program's files have been taken back.
inline constexpr const char *logName = "log";
inline constexpr const char *abandonedName = "abandoned";
/// The number of a run follows. Its ranks on other hosts may use the folder while this exists.
inline constexpr const char *leasePrefix = "hpcm-lease-";
/// Within a checkpoint.
inline constexpr const char *manifestName = "manifest";
/// A number follows each. Parts are written in a partial folder, which becomes a checkpoint.
inline constexpr const char *partialPrefix = "hpcm-partial-";
inline constexpr const char *checkpointPrefix = "hpcm-checkpoint-";

inline std::string numberedFolder(const std::string &root, const char *prefix,
                                  std::uint64_t number) {
  return root + "/" + prefix + std::to_string(number);
}

inline std::string partName(int rank) { return "rank-" + std::to_string(rank) + ".part"; }

} // namespace hpcm::checkpoint
