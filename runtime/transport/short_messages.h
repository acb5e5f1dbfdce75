// Carries short messages over TCP, as UCX's tagged messages.
//
// UCX writes an active message to its socket in several parts, and a short tagged one in one. That
// is a twentieth of the latency on the loopback device.
#ifndef HPCM_TRANSPORT_SHORT_MESSAGES_H
#define HPCM_TRANSPORT_SHORT_MESSAGES_H

#include "transport/message.h"

#include <array>

struct ucp_worker;
struct ucp_ep;

namespace hpcm::transport {

/// It must outlive the worker, which holds its receive.
class ShortMessages {
public:
  /// With the header, the most that UCX writes in one part.
  static constexpr std::size_t longest = 2048 - sizeof(Header);

  explicit ShortMessages(Listener &listener) : listener(listener) {}
  ShortMessages(const ShortMessages &) = delete;

  /// Returns false, having sent nothing, if the connection is not ready or is full.
  static bool send(ucp_ep *endpoint, const Header &header, const Data &data);

  /// Whether the next message will be delivered as it comes. If not, UCX keeps it until listen().
  bool isListening() const { return receive != nullptr; }
  /// Delivers what UCX has kept, and returns whether there was any. This is left to the round of
  /// progress after a message, by when the rank has had its chance to reply.
  bool listen(ucp_worker *worker);
  void stopListening(ucp_worker *worker);

private:
  struct Message {
    Header header;
    std::array<std::byte, longest> bytes;
  };

  Listener &listener;
  void *receive = nullptr;
  bool hasCome = false;
  Message inbox{};
};

} // namespace hpcm::transport

#endif
