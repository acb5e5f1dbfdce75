#include "common/device_memory.h"

hpcm::DeviceMemory *hpcm::deviceMemory = nullptr;
