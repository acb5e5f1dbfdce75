#pragma once

#include "launcher/options.h"

namespace hpcm::launcher::slurm {

/// Submits the command with sbatch, passes on the job's output, and returns its exit status.
int runAsBatchJob(const Options &options);

} // namespace hpcm::launcher::slurm
