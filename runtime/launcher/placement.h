// Divides a host's processors among its ranks.
#ifndef HPCM_LAUNCHER_PLACEMENT_H
#define HPCM_LAUNCHER_PLACEMENT_H

#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace hpcm::launcher {

/// Processors, as the kernel numbers them.
using Processors = std::vector<int>;

/// The hardware threads of each core that this process may use, neighbouring cores together.
std::vector<Processors> usableCores();

/// Each rank's share: whole cores while there are enough, then hardware threads. With more ranks
/// than those, each gets one, so that its thread pools have one thread.
std::vector<Processors> shareCores(const std::vector<Processors> &cores, int ranks);

/// Where one rank runs.
struct Seat {
  static auto fields(auto &self) {
    return std::tie(self.rank, self.localRank, self.processors, self.gpus);
  }

  int rank = 0;
  int localRank = 0;
  Processors processors;
  /// The only ones that it sees, as a list for `gpuVariables`.
  std::optional<std::string> gpus;
};

inline constexpr const char *gpuVariables[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};

/// The ranks that one process starts.
struct Seating {
  static auto fields(auto &self) { return std::tie(self.seats, self.localSize, self.isCrowded); }

  std::vector<Seat> seats;
  /// Both are of the whole host.
  int localSize = 0;
  bool isCrowded = false;
};

/// For a job that has this host to itself.
Seating seatHere(int ranks);

} // namespace hpcm::launcher

#endif
