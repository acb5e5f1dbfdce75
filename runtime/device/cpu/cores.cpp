#include "device/cpu/cores.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sched.h>
#include <string>
#include <vector>

namespace hpcm::cpu {
namespace {

namespace fs = std::filesystem;

constexpr unsigned mostWorkers = 4096;

// No quota is written "max" in cgroup v2 and -1 in v1.
std::optional<double> quotaOf(const fs::path &group) {
  double quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

unsigned coresInAffinityMask() {
  std::vector<cpu_set_t> mask(mostWorkers * 2 / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  return sched_getaffinity(0, bytes, mask.data()) == 0 ? CPU_COUNT_S(bytes, mask.data()) : 1;
}

std::optional<unsigned> requestedWorkers() {
  const char *setting = std::getenv("HPCM_CPU_THREADS");
  if (!setting || !*setting)
    return std::nullopt;
  const std::string_view text = setting;
  unsigned count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr == text.end() && count >= 1 &&
      count <= mostWorkers)
    return count;
  std::fprintf(stderr, "hpcm: warning: ignoring HPCM_CPU_THREADS=%s: it must be from 1 to %u\n",
               setting, mostWorkers);
  return std::nullopt;
}

} // namespace

std::optional<double> quotaInCores(const fs::path &root) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, with no controllers under cgroup v2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    // An ancestor's quota binds too, and a container may see its own group as the top.
    const fs::path top = root / "sys/fs/cgroup" / controllers;
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const std::optional<double> quota = quotaOf(top / group))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty())
        break;
    }
  }
  return tightest;
}

unsigned workerCount() {
  static const unsigned count = [] {
    if (const std::optional<unsigned> requested = requestedWorkers())
      return *requested;
    const double cores = coresInAffinityMask();
    return unsigned(std::clamp(std::ceil(quotaInCores("/").value_or(cores)), 1.0, cores));
  }();
  return count;
}

} // namespace hpcm::cpu
