// NVML's queries. The driver's library is loaded on demand, so a build needs no part of NVML.
#include "device/backend.h"

#include <hpcm/nvml.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <dlfcn.h>
#include <fstream>
#include <sched.h>
#include <string>

namespace {

namespace backend = hpcm::device::backend;
using Result = hpcmNvmlReturn_t;
using Device = hpcmNvmlDevice_t;

#ifdef HPCM_DEVICE_CUDA
constexpr bool hasDriver = true;
#else
constexpr bool hasDriver = false;
#endif

std::atomic<int> initializations = 0;

void *driverFunction(const char *name) {
  static void *const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return library ? dlsym(library, name) : nullptr;
}

template <class... Arguments>
Result askDriver(const char *name, Arguments... arguments) {
  if (void *function = driverFunction(name))
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  return driverFunction("nvmlShutdown") ? HPCM_NVML_ERROR_FUNCTION_NOT_FOUND
                                        : HPCM_NVML_ERROR_DRIVER_NOT_LOADED;
}

template <class T>
bool isNull(T argument) {
  if constexpr (std::is_pointer_v<T>)
    return !argument;
  return false;
}

// Calls the driver's function of this name, or else `own` once the arguments have been checked.
template <class Own, class... Arguments>
Result query(const char *name, Own own, Arguments... arguments) {
  if (hasDriver)
    return askDriver(name, arguments...);
  if (initializations == 0)
    return HPCM_NVML_ERROR_UNINITIALIZED;
  return (isNull(arguments) || ...) ? HPCM_NVML_ERROR_INVALID_ARGUMENT : own();
}

// Our own handle is the device's number plus one.
int numberOf(Device device) { return int(reinterpret_cast<std::uintptr_t>(device)) - 1; }

int deviceCount() {
  int count = 0;
  return backend::getDeviceCount(&count) == hpcmSuccess ? count : 0;
}

// As query, where `own` takes the device's properties.
template <class Own, class... Arguments>
Result queryDevice(const char *name, Own own, Device device, Arguments... arguments) {
  auto withProperties = [&] {
    hpcmDeviceProp properties;
    if (unsigned(numberOf(device)) >= unsigned(deviceCount()))
      return HPCM_NVML_ERROR_INVALID_ARGUMENT;
    return hpcmGetDeviceProperties(&properties, numberOf(device)) == hpcmSuccess
               ? own(properties)
               : HPCM_NVML_ERROR_UNKNOWN;
  };
  return query(name, withProperties, device, arguments...);
}

Result noSensor(const hpcmDeviceProp &) { return HPCM_NVML_ERROR_NOT_SUPPORTED; }

template <class T, class Value>
Result give(T *place, Value value) {
  *place = T(value);
  return HPCM_NVML_SUCCESS;
}

Result giveText(char *text, unsigned length, const std::string &value) {
  if (value.size() >= length)
    return HPCM_NVML_ERROR_INSUFFICIENT_SIZE;
  text[value.copy(text, length)] = '\0';
  return HPCM_NVML_SUCCESS;
}

Result giveHandle(Device *device, int number) {
  *device = reinterpret_cast<Device>(std::uintptr_t(number) + 1);
  return HPCM_NVML_SUCCESS;
}

hpcmNvmlPciInfo_t busOf(const hpcmDeviceProp &properties) {
  hpcmNvmlPciInfo_t bus = {};
  bus.domain = properties.pciDomainID;
  bus.bus = properties.pciBusID;
  bus.device = properties.pciDeviceID;
  std::snprintf(bus.busIdLegacy, sizeof bus.busIdLegacy, "%04x:%02x:%02x.0", bus.domain & 0xffff,
                bus.bus & 0xff, bus.device & 0xff);
  std::snprintf(bus.busId, sizeof bus.busId, "%08X:%02X:%02X.0", bus.domain, bus.bus, bus.device);
  return bus;
}

// Those of the process's cores that are nearest to the device; all of them, if none is.
cpu_set_t coresNear(const hpcmDeviceProp &properties) {
  cpu_set_t allowed = {}, near = {};
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (properties.pciBusID == 0)
    return allowed;
  std::ifstream list(std::string("/sys/bus/pci/devices/") + busOf(properties).busIdLegacy +
                     "/local_cpulist");
  for (unsigned first = 0, last = 0; list >> first; list.get()) {
    last = first;
    if (list.peek() == '-')
      list.ignore() >> last;
    for (; first <= last && first < CPU_SETSIZE; ++first)
      if (CPU_ISSET(first, &allowed))
        CPU_SET(first, &near);
  }
  return CPU_COUNT(&near) != 0 ? near : allowed;
}

} // namespace

Result hpcmNvmlInit() {
  if (hasDriver)
    return askDriver("nvmlInit_v2");
  ++initializations;
  return HPCM_NVML_SUCCESS;
}

Result hpcmNvmlShutdown() {
  return query("nvmlShutdown", [] {
    --initializations;
    return HPCM_NVML_SUCCESS;
  });
}

const char *hpcmNvmlErrorString(Result result) {
  if (void *function = hasDriver ? driverFunction("nvmlErrorString") : nullptr)
    return reinterpret_cast<const char *(*)(Result)>(function)(result);
  switch (result) {
  case HPCM_NVML_SUCCESS:
    return "Success";
  case HPCM_NVML_ERROR_UNINITIALIZED:
    return "Uninitialized";
  case HPCM_NVML_ERROR_INVALID_ARGUMENT:
    return "Invalid Argument";
  case HPCM_NVML_ERROR_NOT_SUPPORTED:
    return "Not Supported";
  case HPCM_NVML_ERROR_NOT_FOUND:
    return "Not Found";
  case HPCM_NVML_ERROR_INSUFFICIENT_SIZE:
    return "Insufficient Size";
  case HPCM_NVML_ERROR_DRIVER_NOT_LOADED:
    return "Driver Not Loaded";
  default:
    return "Unknown Error";
  }
}

// The driver that the runtime stands in for is the first of CUDA 12.
Result hpcmNvmlSystemGetDriverVersion(char *text, unsigned length) {
  auto own = [&] { return giveText(text, length, "525.0"); };
  return query("nvmlSystemGetDriverVersion", own, text, length);
}

Result hpcmNvmlSystemGetNVMLVersion(char *text, unsigned length) {
  auto own = [&] { return giveText(text, length, "12.525.0"); };
  return query("nvmlSystemGetNVMLVersion", own, text, length);
}

Result hpcmNvmlSystemGetCudaDriverVersion(int *version) {
  auto own = [&] { return give(version, HPCM_CUDA_VERSION); };
  return query("nvmlSystemGetCudaDriverVersion", own, version);
}

Result hpcmNvmlDeviceGetCount(unsigned *count) {
  return query("nvmlDeviceGetCount_v2", [&] { return give(count, deviceCount()); }, count);
}

Result hpcmNvmlDeviceGetHandleByIndex(unsigned index, Device *device) {
  auto own = [&] {
    return index < unsigned(deviceCount()) ? giveHandle(device, int(index))
                                           : HPCM_NVML_ERROR_INVALID_ARGUMENT;
  };
  return query("nvmlDeviceGetHandleByIndex_v2", own, index, device);
}

Result hpcmNvmlDeviceGetHandleByPciBusId(const char *text, Device *device) {
  auto own = [&] {
    const bool hadError = hpcmPeekAtLastError() != hpcmSuccess;
    int number = 0;
    if (hpcmDeviceGetByPCIBusId(&number, text) == hpcmSuccess)
      return giveHandle(device, number);
    // The program did not make that call, so it must not see the error.
    if (!hadError)
      hpcmGetLastError();
    return HPCM_NVML_ERROR_NOT_FOUND;
  };
  return query("nvmlDeviceGetHandleByPciBusId_v2", own, text, device);
}

Result hpcmNvmlInit_v2() { return hpcmNvmlInit(); }

Result hpcmNvmlDeviceGetCount_v2(unsigned *count) { return hpcmNvmlDeviceGetCount(count); }

Result hpcmNvmlDeviceGetHandleByIndex_v2(unsigned index, Device *device) {
  return hpcmNvmlDeviceGetHandleByIndex(index, device);
}

Result hpcmNvmlDeviceGetHandleByPciBusId_v2(const char *text, Device *device) {
  return hpcmNvmlDeviceGetHandleByPciBusId(text, device);
}

Result hpcmNvmlDeviceGetIndex(Device device, unsigned *index) {
  auto own = [&](const hpcmDeviceProp &) { return give(index, numberOf(device)); };
  return queryDevice("nvmlDeviceGetIndex", own, device, index);
}

Result hpcmNvmlDeviceGetName(Device device, char *text, unsigned length) {
  auto own = [&](const hpcmDeviceProp &has) { return giveText(text, length, has.name); };
  return queryDevice("nvmlDeviceGetName", own, device, text, length);
}

Result hpcmNvmlDeviceGetUUID(Device device, char *text, unsigned length) {
  auto own = [&](const hpcmDeviceProp &has) {
    constexpr char digits[] = "0123456789abcdef";
    std::string uuid = "GPU";
    for (unsigned at = 0; const unsigned char byte : has.uuid.bytes) {
      if (at == 0 || (at >= 4 && at <= 10 && at % 2 == 0))
        uuid += '-';
      uuid += {digits[byte / 16], digits[byte % 16]};
      ++at;
    }
    return giveText(text, length, uuid);
  };
  return queryDevice("nvmlDeviceGetUUID", own, device, text, length);
}

Result hpcmNvmlDeviceGetPciInfo(Device device, hpcmNvmlPciInfo_t *bus) {
  auto own = [&](const hpcmDeviceProp &has) { return give(bus, busOf(has)); };
  return queryDevice("nvmlDeviceGetPciInfo_v3", own, device, bus);
}

Result hpcmNvmlDeviceGetMemoryInfo(Device device, hpcmNvmlMemory_t *memory) {
  auto own = [&](const hpcmDeviceProp &) {
    int current = 0;
    size_t available = 0, total = 0;
    if (backend::getDevice(&current) || backend::setDevice(numberOf(device)))
      return HPCM_NVML_ERROR_UNKNOWN;
    const hpcmError_t error = backend::memGetInfo(&available, &total);
    backend::setDevice(current);
    return error ? HPCM_NVML_ERROR_UNKNOWN
                 : give(memory, hpcmNvmlMemory_t{total, available, total - available});
  };
  return queryDevice("nvmlDeviceGetMemoryInfo", own, device, memory);
}

Result hpcmNvmlDeviceGetCudaComputeCapability(Device device, int *major, int *minor) {
  auto own = [&](const hpcmDeviceProp &has) {
    *major = has.major;
    return give(minor, has.minor);
  };
  return queryDevice("nvmlDeviceGetCudaComputeCapability", own, device, major, minor);
}

Result hpcmNvmlDeviceGetComputeMode(Device device, hpcmNvmlComputeMode_t *mode) {
  auto own = [&](const hpcmDeviceProp &has) { return give(mode, has.computeMode); };
  return queryDevice("nvmlDeviceGetComputeMode", own, device, mode);
}

Result hpcmNvmlDeviceGetMaxClockInfo(Device device, hpcmNvmlClockType_t type, unsigned *megahertz) {
  auto own = [&](const hpcmDeviceProp &has) {
    const int kilohertz = type == HPCM_NVML_CLOCK_MEM ? has.memoryClockRate : has.clockRate;
    return type >= HPCM_NVML_CLOCK_VIDEO ? noSensor(has) : give(megahertz, kilohertz / 1000);
  };
  return queryDevice("nvmlDeviceGetMaxClockInfo", own, device, type, megahertz);
}

Result hpcmNvmlDeviceGetCpuAffinity(Device device, unsigned words, unsigned long *cores) {
  auto own = [&](const hpcmDeviceProp &has) {
    constexpr size_t bits = sizeof *cores * CHAR_BIT;
    const cpu_set_t near = coresNear(has);
    std::fill_n(cores, words, 0);
    for (size_t core = 0; core < std::min<size_t>(words * bits, CPU_SETSIZE); ++core)
      if (CPU_ISSET(core, &near))
        cores[core / bits] |= 1UL << core % bits;
    return words == 0 ? HPCM_NVML_ERROR_INVALID_ARGUMENT : HPCM_NVML_SUCCESS;
  };
  return queryDevice("nvmlDeviceGetCpuAffinity", own, device, words, cores);
}

Result hpcmNvmlDeviceSetCpuAffinity(Device device) {
  auto own = [](const hpcmDeviceProp &has) {
    const cpu_set_t near = coresNear(has);
    return sched_setaffinity(0, sizeof near, &near) == 0 ? HPCM_NVML_SUCCESS
                                                         : HPCM_NVML_ERROR_UNKNOWN;
  };
  return queryDevice("nvmlDeviceSetCpuAffinity", own, device);
}

Result hpcmNvmlDeviceGetSerial(Device device, char *text, unsigned length) {
  return queryDevice("nvmlDeviceGetSerial", noSensor, device, text, length);
}

Result hpcmNvmlDeviceGetClockInfo(Device device, hpcmNvmlClockType_t type, unsigned *megahertz) {
  // Programs stop if this fails, though they only print it. The nominal rate stands in.
  auto own = [&](const hpcmDeviceProp &) {
    return hpcmNvmlDeviceGetMaxClockInfo(device, type, megahertz);
  };
  return queryDevice("nvmlDeviceGetClockInfo", own, device, type, megahertz);
}

Result hpcmNvmlDeviceGetTemperature(Device device, hpcmNvmlTemperatureSensors_t sensor,
                                    unsigned *degrees) {
  return queryDevice("nvmlDeviceGetTemperature", noSensor, device, sensor, degrees);
}

Result hpcmNvmlDeviceGetFanSpeed(Device device, unsigned *percent) {
  return queryDevice("nvmlDeviceGetFanSpeed", noSensor, device, percent);
}

Result hpcmNvmlDeviceGetPowerUsage(Device device, unsigned *milliwatts) {
  return queryDevice("nvmlDeviceGetPowerUsage", noSensor, device, milliwatts);
}

Result hpcmNvmlDeviceGetPowerManagementLimit(Device device, unsigned *milliwatts) {
  return queryDevice("nvmlDeviceGetPowerManagementLimit", noSensor, device, milliwatts);
}

Result hpcmNvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long *millijoules) {
  return queryDevice("nvmlDeviceGetTotalEnergyConsumption", noSensor, device, millijoules);
}

Result hpcmNvmlDeviceGetUtilizationRates(Device device, hpcmNvmlUtilization_t *rates) {
  return queryDevice("nvmlDeviceGetUtilizationRates", noSensor, device, rates);
}
