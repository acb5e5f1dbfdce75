#include "device/cpu/streams.h"

#include <hpcm/cpu/sides.h>

bool hpcm::cpu::onDevice() { return inKernel(); }
