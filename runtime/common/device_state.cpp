#include "common/device_state.h"

namespace hpcm {

DeviceState *deviceState = nullptr;
bool clearsDeviceMemory = false;

} // namespace hpcm
