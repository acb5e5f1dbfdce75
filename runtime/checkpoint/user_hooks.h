// The state that the program saves by itself, through `hpcm_checkpoint_hook`.
#pragma once

#include "checkpoint/part.h"

namespace hpcm::checkpoint {

/// Its section is "hooks".
Keeper &hookKeeper();

} // namespace hpcm::checkpoint
