#include "common/device_memory.h"

const hpcm::DeviceMemory *hpcm::deviceMemory = nullptr;
