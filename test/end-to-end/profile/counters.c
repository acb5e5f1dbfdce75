/* Stands in for both NVML and ROCm SMI. The second GPU of each has no energy counter. */
#include <stdint.h>
#include <stdio.h>

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) {
  *count = 2;
  return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
  *device = index == 0 ? device : NULL;
  return 0;
}
int nvmlDeviceGetName(void *device, char *name, unsigned length) {
  return snprintf(name, length, "Mock") < 0;
}
int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules) {
  static unsigned long long total = 1000000;
  if (!device)
    return 3;
  *millijoules = total += 2500;
  return 0;
}

int rsmi_init(uint64_t flags) { return 0; }
int rsmi_shut_down(void) { return 0; }
int rsmi_num_monitor_devices(uint32_t *count) { return nvmlDeviceGetCount_v2(count); }
int rsmi_dev_energy_count_get(uint32_t index, uint64_t *ticks, float *microjoules, uint64_t *time) {
  static uint64_t total = 0;
  if (index != 0)
    return 2;
  *ticks = total += 500000;
  *microjoules = 16;
  *time = 0;
  return 0;
}
