// The TCP sockets between a coordinator and its agents. None of them blocks.
#pragma once

#include "bootstrap/timeouts.h"
#include "launcher/descriptor.h"

#include <string>

namespace hpcm::launcher {

struct Endpoint {
  /// From HOST:PORT, with an IPv6 address in brackets. Throws LaunchError, which names the option.
  static Endpoint parse(const std::string &option, const std::string &text);

  std::string host;
  int port = 0;
};

/// An empty host is every address, and a port of 0 is replaced by a free one. Throws LaunchError.
Descriptor listenAt(Endpoint &endpoint);
/// None if nobody is waiting.
Descriptor acceptFrom(const Descriptor &listener);
/// Tries each of the host's addresses for a moment. Throws std::runtime_error.
Descriptor connectTo(const Endpoint &endpoint);

/// Whether the other host has acknowledged nothing for that long. A peer that is only stopped, or
/// behind with its reading, is not cut off.
bool isCutOff(int socket, bootstrap::Seconds timeout);
/// The network device that the connection uses; empty for the loopback device.
std::string deviceOf(int socket);

} // namespace hpcm::launcher
