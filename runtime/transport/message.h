// What every way of moving a message has in common.
#ifndef HPCM_TRANSPORT_MESSAGE_H
#define HPCM_TRANSPORT_MESSAGE_H

#include "common/device_memory.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>

namespace hpcm::transport {

/// What the layer above makes of a message. The transport only carries this.
enum class Kind : std::uint32_t {
  /// To the sender's own rank.
  Local,
  /// Paid for with credit.
  Eager,
  /// An offer, because the sender had no credit.
  Throttled,
  /// An offer, because of its length.
  Long,
  /// An offer that only a receive may fetch.
  Synchronous,
  /// Several eager messages of collectives.
  Bundle,
  /// Gives credit back. This and the rest are notes, which have no place in the sequence.
  Credit,
  /// Asks for a message to be dropped; one of the next two is the answer.
  Recall,
  Recalled,
  TooLate,
};

/// With 16 bytes here, an 8-byte message fits one cache line of a shared-memory queue.
struct Header {
  std::uint32_t context;
  std::int32_t tag;
  std::int32_t sender : 28;
  Kind kind : 4;
  std::uint32_t sequence;
};
static_assert(sizeof(Header) == 16);

/// Data that is still at its sender. It must be fetched or declined, once.
struct Offer;

/// A message's data: either `offer`, or `data`, which lasts only until the listener returns.
struct Payload {
  std::size_t size = 0;
  const void *data = nullptr;
  Offer *offer = nullptr;
};

/// Data with gaps, which is copied a piece at a time. Offsets count the data alone.
class Scattered {
public:
  /// Needed only for data that is sent.
  virtual void pack(std::size_t offset, void *to, std::size_t size) noexcept {}
  virtual void unpack(std::size_t offset, const void *from, std::size_t size) noexcept = 0;
  virtual std::size_t size() const noexcept = 0;

protected:
  ~Scattered() = default;
};

/// Data on a device. Within a host it has two quicker ways than pieces of the usual size.
class DeviceData : public Scattered {
public:
  /// The sender offers to have its memory read by the receiver's device. Each may say no.
  virtual bool describe(Passport &passport) noexcept = 0;
  virtual bool copyFrom(const Passport &passport) noexcept = 0;
  /// Else long pieces go through a lane: memory that both ranks map, and that each may pin.
  virtual bool wantsLane() const noexcept = 0;
  virtual void willUse(std::span<std::byte> lane) noexcept = 0;

protected:
  ~DeviceData() = default;
};

/// Where a message comes from or goes to: `scattered`, or if that is null, `block`.
struct Data {
  Data(const void *block, std::size_t size) : size(size), block(const_cast<void *>(block)) {}
  explicit Data(Scattered &scattered) : size(scattered.size()), scattered(&scattered) {}
  explicit Data(DeviceData &device) : size(device.size()), scattered(&device), device(&device) {}
  /// A block of device memory that UCX carries itself.
  Data(void *block, std::size_t size, DeviceMemory::Vendor vendor)
      : size(size), block(block), vendor(vendor) {}

  void pack(std::size_t offset, void *to, std::size_t length) const {
    if (scattered)
      scattered->pack(offset, to, length);
    else if (length != 0)
      std::memcpy(to, static_cast<const std::byte *>(block) + offset, length);
  }
  void unpack(std::size_t offset, const void *from, std::size_t length) const {
    if (scattered)
      scattered->unpack(offset, from, length);
    else if (length != 0)
      std::memcpy(static_cast<std::byte *>(block) + offset, from, length);
  }

  std::size_t size;
  void *block = nullptr;
  Scattered *scattered = nullptr;
  DeviceData *device = nullptr;
  std::optional<DeviceMemory::Vendor> vendor;
};

enum class Protocol {
  /// The data travels with the header.
  Eager,
  /// The receiver gets an offer, and the send completes only once that has been fetched.
  Rendezvous,
};

class Completion {
public:
  /// Called once, perhaps before the call that started the transfer returns.
  virtual void transferred() noexcept = 0;

protected:
  ~Completion() = default;
};

class Listener {
public:
  virtual void arrived(const Header &header, const Payload &payload) noexcept = 0;

protected:
  ~Listener() = default;
};

struct Settings {
  int ranks = 1;
  /// Whether the whole job is on this host, and so needs no outside address.
  bool oneHost = true;
  bool tcpOnly = false;
  /// Ends the job when a message is lost. It must not return.
  void (*fail)(const std::string &reason) = nullptr;
  /// Whether UCX should load its support for GPUs even in a job of one host.
  bool carriesDeviceMemory = false;
  /// How many of the ranks are on this host.
  int localRanks = 1;
};

} // namespace hpcm::transport

#endif
