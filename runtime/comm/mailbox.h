// Matches the messages that reach this rank with its receives.
#ifndef HPCM_COMM_MAILBOX_H
#define HPCM_COMM_MAILBOX_H

#include "comm/buffer.h"
#include "comm/operation.h"
#include "comm/queue.h"
#include "transport/transport.h"

#include <map>

namespace hpcm::comm {

class Receive;

/// What a receive or a probe asks for. `sender` is a rank of the world.
struct Pattern {
  bool matches(const transport::Header &header) const {
    return header.context == context && (sender == header.sender || sender == HPCM_ANY_SOURCE) &&
           (tag == header.tag || tag == HPCM_ANY_TAG);
  }

  std::uint32_t context = 0;
  int sender = HPCM_ANY_SOURCE;
  int tag = HPCM_ANY_TAG;
};

/// A message that came before its receive.
struct Arrival {
  Arrival(const transport::Header &header, const transport::Payload &payload, Operation *sender);

  transport::Header header;
  transport::Payload payload;
  Bytes copy;
  /// A synchronous send of this same rank, which ends when the message is received.
  Operation *sender;
  Arrival *next = nullptr;
};

class Mailbox final : public transport::Listener {
public:
  explicit Mailbox(int ranks) : expected(ranks) {}

  void arrived(const transport::Header &header,
               const transport::Payload &payload) noexcept override;
  /// Takes a message that is known to be in order. `sender` is as in Arrival.
  void deliver(const transport::Header &header, const transport::Payload &payload,
               Operation *sender = nullptr);

  /// Gives the receive its oldest matching message, now or when one comes.
  void post(Receive &receive);
  /// Returns false if the receive has already been matched.
  bool withdraw(const Receive &receive);
  const Arrival *peek(const Pattern &pattern);
  std::unique_ptr<Arrival> take(const Pattern &pattern);

  /// Drops the messages that nobody received.
  void discard(transport::Transport &transport);

private:
  void admit(Arrival &arrival);

  Queue<Receive> posted;
  Queue<Arrival> unexpected;
  /// Messages that overtook an earlier one from their sender, by sender and sequence number.
  std::map<std::pair<int, std::uint32_t>, std::unique_ptr<Arrival>> premature;
  /// The sequence number due from each rank.
  std::vector<std::uint32_t> expected;
};

} // namespace hpcm::comm

#endif
