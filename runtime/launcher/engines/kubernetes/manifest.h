#pragma once

#include "launcher/engines/kubernetes/plan.h"

namespace hpcm::launcher::kubernetes {

/// The Secrets, the headless Service and the Indexed Job, in YAML.
std::string manifest(const Plan &plan);

} // namespace hpcm::launcher::kubernetes
