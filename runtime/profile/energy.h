#ifndef HPCM_PROFILE_ENERGY_H
#define HPCM_PROFILE_ENERGY_H

#include "profile/profile.h"

namespace hpcm::profile {

/// The counters of this host's GPUs that NVML or ROCm SMI can read. Each only ever rises.
std::vector<Energy> readEnergyCounters();

} // namespace hpcm::profile

#endif
