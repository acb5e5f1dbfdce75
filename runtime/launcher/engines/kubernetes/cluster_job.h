#pragma once

#include "launcher/engines/kubernetes/plan.h"

namespace hpcm::launcher::kubernetes {

/// Creates the job, passes on its output, deletes it, and returns its exit status.
int runInCluster(const Plan &plan);

} // namespace hpcm::launcher::kubernetes
