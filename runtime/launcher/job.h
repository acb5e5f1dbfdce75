// A whole job: its engine, its runs and its profile.
#pragma once

#include "launcher/options.h"

namespace hpcm::launcher {

/// Returns the exit status. Throws LaunchError if the job cannot start.
int runJob(const Options &given);

/// Call first: one of our own descriptors would take the number of a closed standard stream.
void openStandardStreams();

} // namespace hpcm::launcher
