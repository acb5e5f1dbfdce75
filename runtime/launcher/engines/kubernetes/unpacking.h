#pragma once

#include "launcher/engines/kubernetes/plan.h"

namespace hpcm::launcher::kubernetes {

/// In pod 0, puts what `packInputs` has sent into the working folder. It replaces a file of the
/// image, but none on the volume. Throws LaunchError.
void unpackInputs(const Plan &plan);

} // namespace hpcm::launcher::kubernetes
