#ifndef HPCM_LAUNCHER_LOCAL_JOB_H
#define HPCM_LAUNCHER_LOCAL_JOB_H

#include "launcher/options.h"

namespace hpcm::launcher {

/// Runs the job on this host and returns its exit status. Throws LaunchError if it cannot start.
int runLocally(Options options);

} // namespace hpcm::launcher

#endif
