// Lets the short messages of several collectives travel to a rank as one. The receiver takes them
// apart before it matches them, so it need not have grouped its own calls in the same way.
#ifndef HPCM_COMM_BUNDLES_H
#define HPCM_COMM_BUNDLES_H

#include "comm/mailbox.h"

#include <memory>
#include <vector>

namespace hpcm::comm {

struct Envelope;

class Bundles {
public:
  /// The longest message that is worth a copy to save a trip.
  static constexpr std::size_t longestPart = 4096;

  Bundles();
  Bundles(const Bundles &) = delete;
  ~Bundles();

  /// Copies the data, and finishes `send` when its bundle has left. Returns false if the message
  /// cannot be eager.
  bool add(const Buffer &data, const Envelope &envelope, Operation &send);
  bool holdsAny() const { return !open.empty(); }
  /// Whether the transport has yet to take some.
  bool areLeaving() const { return leaving != 0; }
  /// Not for use inside the transport's callbacks.
  void sendAll();

  static void unpack(const transport::Header &header, const transport::Payload &payload,
                     Mailbox &mailbox);

private:
  class Bundle;

  Bundle &openTo(int peer, std::size_t size);

  std::vector<std::unique_ptr<Bundle>> all;
  std::vector<Bundle *> open, spare;
  int leaving = 0;
};

} // namespace hpcm::comm

#endif
