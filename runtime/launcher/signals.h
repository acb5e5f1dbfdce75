#ifndef HPCM_LAUNCHER_SIGNALS_H
#define HPCM_LAUNCHER_SIGNALS_H

#include "launcher/descriptor.h"

#include <csignal>

namespace hpcm::launcher {

/// Routes signals to a descriptor, and keeps the mask that was in force.
struct Signals {
  /// Throws LaunchError.
  Signals();

  sigset_t before{};
  Descriptor descriptor;
};

} // namespace hpcm::launcher

#endif
