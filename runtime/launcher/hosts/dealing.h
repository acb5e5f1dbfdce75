// Deals a job's ranks to its agents. It touches no process or socket.
#pragma once

#include "launcher/link/messages.h"
#include "launcher/options.h"

namespace hpcm::launcher {

struct Hand {
  /// It differs between any two hosts, even if they have the same name.
  std::string host;
  /// An agent that is to spare has no seats.
  Seating seating;
};

/// One hand for each offer. If they have too little room, they take more in proportion to it.
std::vector<Hand> deal(const std::vector<Offer> &offers, const Options &options);

} // namespace hpcm::launcher
