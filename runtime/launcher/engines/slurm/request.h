// The user's options in Slurm's words.
#pragma once

#include "launcher/engines/batch/submission.h"

namespace hpcm::launcher::slurm {

/// Throws LaunchError for what Slurm cannot be asked for.
void checkOptions(const Options &options);

/// The options of srun for a step with one task a rank.
batch::Words stepOptions(const Options &options, int ranks);

/// A script for sbatch that runs the same command inside its allocation.
std::string batchScript(const Options &options);

/// The job's standard output and error, in the folder of its submission. `job` may be "%j".
std::string outputFile(const std::string &job);
std::string errorFile(const std::string &job);

} // namespace hpcm::launcher::slurm
