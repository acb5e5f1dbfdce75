// The code that saves a program's state is right only for the sources that were analysed.
#pragma once

#include "wrapper/steps.h"

namespace hpcm::wrapper {

/// Stops the build if an input lies in a tree that has checkpoints, and a source of it has changed.
void refuseChangedCheckpointSources(const CommandLine &line);

} // namespace hpcm::wrapper
