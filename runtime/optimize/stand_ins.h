// Device memory that stands in for the host buffers of staged messages.
//
// Each byte of such a buffer is in one place: where it was last written, or moved to. So a copy
// after a short message finds in the rest of the buffer just what the original program had there.
#ifndef HPCM_OPTIMIZE_STAND_INS_H
#define HPCM_OPTIMIZE_STAND_INS_H

#include "optimize/region.h"

#include <hpcm/call_site.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace hpcm::optimize {

/// Any thread may use it. `host` is always the program's own address.
class HPCM_EXPORT StandIns {
public:
  struct Piece {
    std::size_t offset, bytes;
    const std::byte *place;
  };

  /// Where to put new bytes, which may be `host` itself. They count from `written` on.
  void *placeToWrite(const void *host, std::size_t bytes);
  /// `place` is in a stand-in, or in host memory.
  void written(const void *place, std::size_t bytes);

  /// Where the bytes are now, in their order.
  std::vector<Piece> piecesOf(const void *host, std::size_t bytes);
  /// Moves them to one place, which may be `host` itself, and returns that.
  void *gather(const void *host, std::size_t bytes);
  /// From now on, every place is the host's. Returns whether a part of `region` is not there yet.
  bool stopFor(Region region);
  /// Saves the bytes from a reset of the device.
  void leaveDevice();

  /// Until there is one, every byte is at its own address.
  static std::atomic<bool> exist;

private:
  using Address = const std::byte *;
  /// `bytes` of host memory, and their place on the device.
  struct Range {
    Address host;
    std::size_t bytes;
    Address place;
  };

  // These need the lock.
  Address placeFor(Address host, std::size_t bytes);
  std::vector<Piece> find(Address host, std::size_t bytes) const;
  void record(Address host, std::size_t bytes, Address place);

  std::mutex mutex;
  /// None is ever freed, since a message or a stream may be using it.
  std::vector<Range> blocks;
  std::vector<std::unique_ptr<std::byte[]>> evacuated;
  std::size_t bytesInBlocks = 0;
  bool isStopped = false;
  /// The bytes that are on the device, by their host address. They do not overlap.
  std::map<Address, Range> held;
};

HPCM_EXPORT StandIns &standIns();

} // namespace hpcm::optimize

#endif
