// A job under `ray job submit --working-dir` starts in a copy of that folder, in a cache of Ray's.
#pragma once

#include "launcher/options.h"

namespace hpcm::launcher {

/// Tells the user of each thing that the job would leave in such a copy.
void warnOfUploadedFolders(const Options &options);

/// Older releases of Ray, and archives made without modes, unpack the program as a plain file.
void makeUploadedProgramExecutable(const Options &options);

} // namespace hpcm::launcher
