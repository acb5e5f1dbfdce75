// How many workers this process should have.
#pragma once

#include <filesystem>
#include <optional>

namespace hpcm::cpu {

// The tightest CPU quota of the process's cgroups, in cores. `root` holds proc/ and sys/.
std::optional<double> quotaInCores(const std::filesystem::path &root);

// HPCM_CPU_THREADS if it is set; else the cores of the affinity mask, within the quota.
unsigned workerCount();

} // namespace hpcm::cpu
