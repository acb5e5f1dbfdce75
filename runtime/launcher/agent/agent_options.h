// The command line of `hpcm-run --agent`.
#pragma once

#include "launcher/link/messages.h"
#include "launcher/link/sockets.h"

namespace hpcm::launcher {

struct AgentOptions {
  /// From the arguments after the command's name. Throws LaunchError.
  explicit AgentOptions(const std::vector<std::string> &arguments);

  Endpoint coordinator;
  std::vector<Slot> slots;
  std::string name, host, scratch;
  bool rejoins = false;
  bool isPrivate = false;
};

} // namespace hpcm::launcher
