// `hpcm-run --agent`: runs ranks on this host for a coordinator.
#pragma once

#include <string>
#include <vector>

namespace hpcm::launcher {

/// Takes the arguments after the command's name, and returns the exit status. Throws LaunchError.
int runAgent(const std::vector<std::string> &arguments);

} // namespace hpcm::launcher
