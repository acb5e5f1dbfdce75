// A rank's socket to its launcher, and the background thread that tends it.
#ifndef HPCM_BOOTSTRAP_LAUNCHER_LINK_H
#define HPCM_BOOTSTRAP_LAUNCHER_LINK_H

#include "bootstrap/wire.h"

#include <atomic>
#include <chrono>
#include <mutex>

namespace hpcm::bootstrap {

inline constexpr const char *backgroundThreadName = "hpcm-heartbeat";
/// Of the thread that agrees on checkpoints, which starts before `main`.
inline constexpr const char *checkpointThreadName = "hpcm-checkpoint";

/// The thread sends heartbeats, and kills the process when the launcher goes. It runs until the
/// process ends, so a link is never destroyed.
class LauncherLink {
public:
  LauncherLink(int socket, std::chrono::milliseconds heartbeatInterval);

  /// From any thread. Returns false if the launcher has gone.
  bool send(const Frame &frame);
  /// The same, but also gives up if the launcher is behind with its reading.
  bool trySend(const Frame &frame);
  /// After this the socket may serve another program that the rank's script starts.
  void stopHeartbeats() { beating = false; }

  const int socket;

private:
  void tend(std::chrono::milliseconds heartbeatInterval);

  std::mutex sending;
  std::atomic<bool> beating = true;
};

} // namespace hpcm::bootstrap

#endif
