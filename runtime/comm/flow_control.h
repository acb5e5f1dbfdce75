// Bounds the eager messages that a rank holds unreceived. Each sender has a window of credit with
// each receiver, which gives it back as it receives. A sender with none left makes offers instead,
// so every message can still be matched.
#ifndef HPCM_COMM_FLOW_CONTROL_H
#define HPCM_COMM_FLOW_CONTROL_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hpcm::comm {

class FlowControl {
public:
  FlowControl(int ranks, std::size_t eagerLimit);

  /// What holding a message takes, with its bookkeeping.
  static std::int64_t cost(std::size_t size) { return static_cast<std::int64_t>(size) + 160; }

  bool hasCredit(int receiver) const { return peers[receiver].credit > 0; }
  /// Pays for an eager message, or returns false, and then awaits offerTaken(). Not for use inside
  /// the transport's callbacks.
  bool spend(int receiver, std::size_t size) {
    if (!hasCredit(receiver) && !raiseCredit(receiver, size))
      return false;
    peers[receiver].credit -= cost(size);
    return true;
  }
  void offerTaken(int receiver) { --peers[receiver].offers; }
  void credited(int receiver, std::int64_t bytes) { peers[receiver].credit += bytes; }

  /// An eager message has met its receive.
  void received(int sender, std::size_t size) { owe(sender, cost(size)); }
  /// Enlarges a sender's window for good, and returns by how much.
  std::int64_t widen(int sender, bool boldly);
  /// Sends the credit that has built up. Not for use inside the transport's callbacks.
  void settle() {
    if (!creditors.empty())
      repay();
  }

private:
  struct Peer {
    /// Of this rank with the peer.
    std::int64_t credit;
    /// Of the peer with this rank.
    std::int64_t window;
    std::int64_t owed = 0;
    /// Sends to the peer that found no credit, and are still pending.
    std::int64_t offers = 0;
    int overdraftsSinceOffer = 0;
  };

  void owe(int sender, std::int64_t bytes) {
    std::int64_t &owed = peers[sender].owed;
    if (owed < instalment && owed + bytes >= instalment)
      creditors.push_back(sender);
    owed += bytes;
  }
  bool raiseCredit(int receiver, std::size_t size);
  void repay();

  std::int64_t instalment;
  std::vector<Peer> peers;
  /// The senders that are owed an instalment or more.
  std::vector<int> creditors;
};

} // namespace hpcm::comm

#endif
