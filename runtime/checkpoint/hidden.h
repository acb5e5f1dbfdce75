// State that no variable of the program holds.
#pragma once

#include "checkpoint/part.h"

namespace hpcm::checkpoint {

/// Its section is "library": the generators of the C library, the rounding mode, the working
/// folder.
Keeper &libraryKeeper();
/// Its section is "handles": what the loop has made, changed or freed of MPI's objects. Each handle
/// keeps its value, so the program's memory needs no translation. Also the clock of `HPCM_Wtime`.
Keeper &handleKeeper();

} // namespace hpcm::checkpoint
