// A job that a launcher with PMIx has started: `srun --mpi=pmix`, or Open MPI's `mpirun`.
#pragma once

#include "bootstrap/job.h"

namespace hpcm::bootstrap {

/// Set for its processes by every launcher that serves PMIx.
inline constexpr const char *pmixVariable = "PMIX_NAMESPACE";

/// Throws std::runtime_error, also if the runtime was built without PMIx.
std::unique_ptr<Job> joinPmixJob();

} // namespace hpcm::bootstrap
