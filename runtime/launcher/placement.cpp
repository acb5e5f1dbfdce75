#include "launcher/placement.h"

#include "device/cpu/cores.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <sched.h>
#include <string>

namespace hpcm::launcher {
namespace {

int topologyNumber(int processor, const char *name, int fallback) {
  std::ifstream file("/sys/devices/system/cpu/cpu" + std::to_string(processor) + "/topology/" +
                     name);
  int value = 0;
  return file >> value ? value : fallback;
}

} // namespace

std::vector<Processors> usableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return {};
  // A core is known by its package and its first hardware thread.
  std::map<std::pair<int, int>, Processors> byPlace;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor)
    if (CPU_ISSET(processor, &allowed))
      byPlace[{topologyNumber(processor, "physical_package_id", 0),
               topologyNumber(processor, "thread_siblings_list", processor)}]
          .push_back(processor);
  std::vector<Processors> cores;
  cores.reserve(byPlace.size());
  for (auto &[place, threads] : byPlace)
    cores.push_back(std::move(threads));
  return cores;
}

std::vector<Processors> shareCores(const std::vector<Processors> &cores, int ranks) {
  std::vector<Processors> units;
  if (ranks <= std::ssize(cores))
    units = cores;
  else
    for (const Processors &core : cores)
      for (const int thread : core)
        units.push_back({thread});

  std::vector<Processors> shares(ranks);
  const auto count = std::ssize(units);
  for (int rank = 0; rank < ranks && count > 0; ++rank) {
    const auto first = rank * count / ranks;
    const auto last = std::max(first + 1, (rank + 1) * count / ranks);
    for (auto unit = first; unit < last; ++unit)
      shares[rank].insert(shares[rank].end(), units[unit].begin(), units[unit].end());
  }
  return shares;
}

Seating seatHere(int ranks) {
  const std::vector<Processors> cores = usableCores();
  int processors = 0;
  for (const Processors &core : cores)
    processors += static_cast<int>(core.size());
  // Under a CPU quota, a rank that spins uses up the time of those that have work.
  Seating seating{
      {}, ranks, ranks > processors || ranks > cpu::quotaInCores("/").value_or(processors)};
  for (int rank = 0; Processors &share : shareCores(cores, ranks)) {
    seating.seats.push_back({rank, rank, std::move(share), std::nullopt});
    ++rank;
  }
  return seating;
}

} // namespace hpcm::launcher
