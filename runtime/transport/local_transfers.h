// Carries messages between the ranks of one host, and sees the long ones through.
#ifndef HPCM_TRANSPORT_LOCAL_TRANSFERS_H
#define HPCM_TRANSPORT_LOCAL_TRANSFERS_H

#include "transport/copy_choice.h"
#include "transport/shared_rings.h"
#include "transport/ucx_worker.h"

#include <chrono>
#include <map>

namespace hpcm::transport {

/// Transport documents the methods.
class LocalTransfers final : PieceListener {
public:
  /// A rank sleeps on UCX's descriptor, so it is woken through `ucx`.
  LocalTransfers(int ranks, Listener &listener, UcxWorker &ucx)
      : rings(ranks, listener, *this), ucx(ucx) {}

  const SharedRings::Address &address() const { return rings.address(); }
  void setPeer(int peer, const SharedRings::Address &address) { rings.setPeer(peer, address); }

  // These two return false if the message must go another way.
  bool sendAtOnce(int peer, const Header &header, const Data &data);
  bool offer(int peer, const Header &header, const Data &data, Completion &completion);

  bool owns(Offer *offer) const { return rings.handoverBehind(offer) != nullptr; }
  void fetch(Offer *offer, const Data &destination, Completion &completion);

  void decline(Offer *offer);

  bool progress() {
    const bool received = rings.progress();
    return (!(outgoing.empty() && incoming.empty()) && advance()) || received;
  }
  void linger() const {
    if (outgoing.empty())
      rings.linger();
  }
  bool prepareToSleep();

private:
  using Clock = std::chrono::steady_clock;

  struct Transfer {
    bool isDone() const {
      return handover->isAccepted() ? throughRing + handover->bytesCopied() == data.size
                                    : handover->isDeclined();
    }

    Handover *handover;
    int peer;
    Data data;
    Completion *completion;
    std::size_t throughRing = 0;
  };
  struct Incoming : Transfer {
    /// The sender's process, if this rank could read the message out of it.
    int source = 0;
    /// Whether the sender may write to this rank.
    bool joint = false;
    /// Unlike Handover::bytesCopied(), this costs the sender no cache line.
    std::size_t pulled = 0;
    /// Since when no piece has come; empty just after one has.
    Clock::time_point silentSince{};
    /// If it is being timed: for which choice, since when, and whether it was read at once.
    CopyChoice *choice = nullptr;
    Clock::time_point started{};
    bool isRead = false;
  };

  void pieceArrived(Handover &handover, Handover::Claim place, const void *bytes,
                    std::span<std::byte> lane) noexcept override;
  bool advance();
  bool canPush(const Transfer &transfer);
  void push(Transfer &transfer);
  bool pull(Incoming &transfer, Clock::time_point &now);
  static void read(Incoming &transfer, std::size_t most);
  void wake(int peer);

  SharedRings rings;
  UcxWorker &ucx;
  std::vector<Transfer> outgoing;
  std::vector<Incoming> incoming;
  /// By sender, and by the number of bits in the size.
  std::map<std::pair<int, int>, CopyChoice> choices;
};

} // namespace hpcm::transport

#endif
