// No lock shows that the ranks of a silent host are gone: it may thaw. So ranks that share the
// checkpoint folder from other hosts use it under a lease, which a later run revokes.
#pragma once

#include <cstdint>
#include <string>

namespace hpcm::launcher {

class Lease {
public:
  Lease(const std::string &folder, std::uint64_t run);
  Lease(const Lease &) = delete;
  ~Lease();

  /// False if the disk has refused it.
  bool isGranted() const { return !path.empty(); }

  /// While ranks may be alive, it outlasts this object, for the next run to find.
  bool isInUse = false;

private:
  std::string path;
};

/// Before each run: shuts out the ranks of all earlier ones. Throws a checkpoint::Refusal.
void revokeLeases(const std::string &folder);

} // namespace hpcm::launcher
