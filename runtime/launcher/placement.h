// Divides a host's processors among its ranks.
#ifndef HPCM_LAUNCHER_PLACEMENT_H
#define HPCM_LAUNCHER_PLACEMENT_H

#include <vector>

namespace hpcm::launcher {

/// Processors, as the kernel numbers them.
using Processors = std::vector<int>;

/// The hardware threads of each core that this process may use, neighbouring cores together.
std::vector<Processors> usableCores();

/// Each rank's share: whole cores while there are enough, then hardware threads. With more ranks
/// than those, each gets one, so that its thread pools have one thread.
std::vector<Processors> shareCores(const std::vector<Processors> &cores, int ranks);

} // namespace hpcm::launcher

#endif
