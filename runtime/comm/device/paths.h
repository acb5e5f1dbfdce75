// The ways that device memory can take in a message, and the log of which it took.
#ifndef HPCM_COMM_DEVICE_PATHS_H
#define HPCM_COMM_DEVICE_PATHS_H

#include "comm/call.h"

#include <cstddef>

namespace hpcm::comm {

/// docs/device-buffers.md describes the variables. A way that is forced but closed is passed over.
struct DevicePaths {
  enum class Route { Auto, Network, Ipc, Shared, Staged };
  enum class Packing { Auto, Strided, Kernel, Blocks };
  enum class Reducing { Auto, Device, Host };

  /// Throws Error for a value that it does not know.
  static DevicePaths fromEnvironment();

  bool allows(Route wanted) const { return route == Route::Auto || route == wanted; }

  Route route = Route::Auto;
  Packing packing = Packing::Auto;
  Reducing reducing = Reducing::Auto;
  bool logs = false;
};

const DevicePaths &devicePaths();

/// With HPCM_DEVICE_LOG, prints a line the first time that this call takes this path.
void logPath(const Call &call, const char *step, const char *path, std::size_t size);

} // namespace hpcm::comm

#endif
