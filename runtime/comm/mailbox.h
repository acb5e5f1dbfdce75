// Matches the messages that reach this rank with its receives.
#ifndef HPCM_COMM_MAILBOX_H
#define HPCM_COMM_MAILBOX_H

#include "comm/buffer.h"
#include "comm/operation.h"
#include "comm/queue.h"
#include "comm/recycled.h"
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
struct Arrival final : Listed, transport::Completion, Recycled {
  Arrival(const transport::Header &header, const transport::Payload &payload, Operation *sender);
  Arrival(const Arrival &) = delete;
  ~Arrival();

  /// Starts to turn an offer into a copy of its data.
  void fetch();
  void transferred() noexcept override;

  transport::Header header;
  transport::Payload payload;
  Bytes copy;
  /// A synchronous send of this same rank, which ends when the message is received.
  Operation *sender;
  Arrival *next = nullptr;
  /// A receive that matched during the fetch. Until that ends, the arrival owns itself.
  Receive *heir = nullptr;
  bool fetching = false;
  /// Whether Buffering has passed it over once.
  bool old = false;
};

/// Counts the events of messages between ranks: a header arrives, a send ends, a fetch ends. The
/// rank that makes one inevitable counts it as caused, and the rank where it happens as seen.
struct Ledger {
  bool operator==(const Ledger &) const = default;

  std::int64_t caused = 0;
  std::int64_t seen = 0;
};

class Mailbox final : public transport::Listener {
public:
  explicit Mailbox(int ranks) : expected(ranks) {}

  void arrived(const transport::Header &header,
               const transport::Payload &payload) noexcept override;
  /// Takes a message that is known to be in order. `sender` is as in Arrival.
  void deliver(const transport::Header &header, const transport::Payload &payload,
               Operation *sender = nullptr);

  /// Takes the oldest receive that matches, or null.
  Receive *takePosted(const transport::Header &header);
  /// Gives the receive its oldest matching message, now or when one comes.
  void post(Receive &receive);
  /// Returns false if the receive has already been matched.
  bool withdraw(const Receive &receive);
  const Arrival *peek(const Pattern &pattern);
  std::unique_ptr<Arrival> take(const Pattern &pattern);
  /// The oldest receive that waits for a message and passes `test`, or null.
  template <class Test>
  const Receive *findPosted(Test test) {
    return posted.find(test);
  }

  bool hasSeen(int sender, std::uint32_t sequence) const {
    return static_cast<std::int32_t>(expected[sender] - sequence) > 0;
  }
  /// Drops a message, and ends its send. Returns false if it has been matched, or is being fetched.
  bool drop(int sender, std::uint32_t sequence);
  /// Drops the messages that nobody received.
  void discard(transport::Transport &transport);

private:
  void admit(Arrival &arrival);
  void keep(Arrival &arrival);

  Queue<Receive> posted;
  Queue<Arrival> unexpected;
  /// Messages that overtook an earlier one from their sender, by sender and sequence number.
  std::map<std::pair<int, std::uint32_t>, std::unique_ptr<Arrival>> premature;
  /// The sequence number due from each rank.
  std::vector<std::uint32_t> expected;
};

} // namespace hpcm::comm

#endif
