// What every way of moving a message has in common.
#ifndef HPCM_TRANSPORT_MESSAGE_H
#define HPCM_TRANSPORT_MESSAGE_H

#include <cstddef>
#include <cstdint>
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
  /// Gives credit back. It has no place in the sequence.
  Credit,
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
};

} // namespace hpcm::transport

#endif
