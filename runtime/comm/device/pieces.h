// One end of a message whose buffer is on a device, as the transport sees it.
#ifndef HPCM_COMM_DEVICE_PIECES_H
#define HPCM_COMM_DEVICE_PIECES_H

#include "comm/device/side.h"
#include "transport/message.h"

#include <span>

namespace hpcm::comm {

/// What lies beyond the end of the buffer is dropped.
class DevicePieces final : public transport::DeviceData {
public:
  /// `origin` is the call that gave the buffer.
  DevicePieces(Buffer buffer, std::size_t size, const Call &origin);
  DevicePieces(const DevicePieces &) = delete;
  /// Only now has all that was unpacked reached the device.
  ~DevicePieces();

  /// What to hand to the transport. `mayUseNetwork` if UCX will carry it, as a rendezvous.
  transport::Data forTransport(Direction direction, int peer, bool mayUseNetwork);

  void pack(std::size_t offset, void *to, std::size_t size) noexcept override;
  void unpack(std::size_t offset, const void *from, std::size_t size) noexcept override;
  std::size_t size() const noexcept override { return length; }
  bool describe(Passport &passport) noexcept override;
  bool copyFrom(const Passport &passport) noexcept override;
  bool wantsLane() const noexcept override;
  void willUse(std::span<std::byte> lane) noexcept override;

private:
  /// A pinned chunk, which holds the data from `begin` to `end` once its ticket is done.
  struct Slot {
    std::byte *bytes = nullptr;
    std::size_t begin = 0, end = 0;
    DeviceQueue::Ticket ticket = 0;
  };

  /// Copies the piece at once if it needs no staging, or there is no room for that.
  bool copiedDirectly(Direction direction, std::size_t offset, const void *place, std::size_t size);
  void load(Slot &slot, std::size_t begin);
  void await(Slot &slot);
  void flush();
  void log(Direction direction, const char *path);

  DeviceSide side;
  std::size_t length;
  std::span<std::byte> lane;
  /// While the transport works on one, the device works on the other.
  std::array<Slot, 2> slots;
  std::size_t filling = 0, unpacked = 0;
  const char *logged = nullptr;
};

} // namespace hpcm::comm

#endif
