#include "checkpoint/progress.h"

#include <cstdlib>

namespace hpcm::checkpoint {

bool isEnabled() { return std::getenv("HPCM_CHECKPOINT_DIR") != nullptr; }

} // namespace hpcm::checkpoint
