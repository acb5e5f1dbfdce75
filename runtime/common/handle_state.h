// How checkpoints reach MPI's handles without linking a messaging library.
#pragma once

#include "checkpoint/part.h"

namespace hpcm {

/// Our messaging library sets it when it is loaded. Null in a program without that library.
extern checkpoint::Keeper *handleState;

} // namespace hpcm
