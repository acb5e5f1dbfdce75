#ifndef HPCM_COMM_SETTINGS_H
#define HPCM_COMM_SETTINGS_H

#include "bootstrap/timeouts.h"
#include "comm/device/paths.h"

#include <cstddef>

namespace hpcm::comm {

/// What the environment asks of the runtime. docs/messaging.md describes the variables.
struct Settings {
  enum class MinusOne { Error, Nobody, Anybody };

  /// Throws Error for a value that it does not know.
  static Settings fromEnvironment(bool oneHost);

  bool tcpOnly = false;
  /// A shorter message is sent without waiting for its receive.
  std::size_t eagerLimit = 0;
  /// The most bytes of longer messages that a rank buffers for senders that would be stuck.
  std::size_t bufferLimit = std::size_t(256) << 20;
  bootstrap::Seconds deadlockTimeout{};
  MinusOne rankMinusOne = MinusOne::Error;
  DevicePaths devicePaths = DevicePaths::fromEnvironment();
};

} // namespace hpcm::comm

#endif
