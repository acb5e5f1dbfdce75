// The vendors' libraries are loaded on demand, so a build needs no part of them.
#include "profile/energy.h"

#include <csignal>
#include <dlfcn.h>

namespace hpcm::profile {
namespace {

class Library {
public:
  Library(std::initializer_list<const char *> files) {
    for (const char *file : files)
      if (!handle)
        handle = dlopen(file, RTLD_NOW);
  }

  /// Both libraries return 0 for success.
  template <class... Arguments>
  bool call(const char *name, Arguments... arguments) const {
    void *function = handle ? dlsym(handle, name) : nullptr;
    return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

private:
  void *handle = nullptr;
};

using Name = std::array<char, 128>;

std::string describe(const char *vendor, unsigned index, const Name &name) {
  return vendor + (" GPU " + std::to_string(index)) +
         (name[0] ? " (" + std::string(name.data()) + ")" : "");
}

void readNvidia(std::vector<Energy> &counters) {
  const Library nvml{"libnvidia-ml.so.1"};
  if (!nvml.call("nvmlInit_v2"))
    return;
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void *device = nullptr;
    unsigned long long millijoules = 0;
    if (!nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) ||
        !nvml.call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules))
      continue;
    Name name{};
    nvml.call("nvmlDeviceGetName", device, name.data(), static_cast<unsigned>(name.size() - 1));
    counters.push_back({describe("NVIDIA", index, name), static_cast<double>(millijoules) * 1e-3});
  }
  nvml.call("nvmlShutdown");
}

void readAmd(std::vector<Energy> &counters) {
  const Library smi{"librocm_smi64.so.1", "librocm_smi64.so", "/opt/rocm/lib/librocm_smi64.so"};
  if (!smi.call("rsmi_init", std::uint64_t{0}))
    return;
  std::uint32_t count = 0;
  smi.call("rsmi_num_monitor_devices", &count);
  for (std::uint32_t index = 0; index < count; ++index) {
    std::uint64_t ticks = 0, time = 0;
    float microjoulesPerTick = 0;
    if (!smi.call("rsmi_dev_energy_count_get", index, &ticks, &microjoulesPerTick, &time))
      continue;
    Name name{};
    smi.call("rsmi_dev_name_get", index, name.data(), name.size() - 1);
    counters.push_back(
        {describe("AMD", index, name), static_cast<double>(ticks) * microjoulesPerTick * 1e-6});
  }
  smi.call("rsmi_shut_down");
}

} // namespace

std::vector<Energy> readEnergyCounters() {
  // A thread that a library starts must not take the signals that the launcher waits for.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::vector<Energy> counters;
  readNvidia(counters);
  readAmd(counters);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return counters;
}

} // namespace hpcm::profile
