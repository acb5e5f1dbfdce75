// A buffer that lies in device or managed memory, and the copies that pack and unpack it.
#ifndef HPCM_COMM_DEVICE_SIDE_H
#define HPCM_COMM_DEVICE_SIDE_H

#include "comm/buffer.h"
#include "comm/device/paths.h"

namespace hpcm::comm {

class DeviceSide {
public:
  explicit DeviceSide(Buffer buffer, const Call &origin = Call::current());

  /// For the `size` bytes of data after the first `skip`. `packed` is memory of any kind.
  void start(Direction direction, std::size_t skip, const void *packed, std::size_t size);
  void copy(Direction direction, std::size_t skip, const void *packed, std::size_t size) {
    start(direction, skip, packed, size);
    queue.finish();
  }
  /// The data, if it is one block that never moves, and so may be handed to others; else null.
  void *fixedBlock() const;
  /// Tells a device that looks for missing synchronisation. start() does so itself.
  void noteUse(std::size_t skip, std::size_t size) const;

  const Buffer buffer;
  const DeviceMemory::Location location;
  DeviceQueue &queue;
  const Call origin;

private:
  DevicePaths::Packing choosePacking() const;
  /// Calls `visit(box)` for the parts of the data in order. `merges` allows rows and planes.
  template <class Visit>
  void forEachBox(std::size_t skip, std::size_t size, Buffer::Bookmark &place, bool merges,
                  Visit visit) const;

  DevicePaths::Packing packing = DevicePaths::Packing::Strided;
  Buffer::Bookmark bookmark;
};

/// Buffer::copyFrom, where either of the two is on a device.
void copyWithDevice(const Buffer &source, const Buffer &target);

} // namespace hpcm::comm

#endif
