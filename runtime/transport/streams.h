// Carries long messages over TCP, as pieces that are each an eager message.
//
// UCX's own rendezvous takes five one-way trips there before the receiver has the data. Here the
// first pieces, the head start, are the offer, and travel while the receiver's answer does. So a
// message takes one trip, and a long one keeps the link busy from the start.
#ifndef HPCM_TRANSPORT_STREAMS_H
#define HPCM_TRANSPORT_STREAMS_H

#include "transport/message.h"

#include <deque>
#include <list>
#include <map>
#include <set>
#include <vector>

namespace hpcm::transport {

struct PieceHeader {
  enum class Role : std::uint32_t { Data, Accept, Decline };

  /// That of the whole message. An answer sets only `stream` and `role`.
  Header header;
  std::uint64_t size;
  std::uint64_t offset;
  /// Tells the streams of one sender apart.
  std::uint64_t stream;
  /// How much is sent whatever the answer.
  std::uint32_t headStart;
  Role role;
};

/// Delivers each piece to Streams::arrived at its peer, in any order.
class PieceCarrier {
public:
  /// `header` and what `data` points to last until the completion.
  virtual void sendPiece(int peer, const PieceHeader &header, const Data &data,
                         Completion &completion) = 0;

protected:
  ~PieceCarrier() = default;
};

/// Transport documents the methods.
class Streams {
public:
  /// The most data in one piece, in a job of that size.
  static std::size_t longestPiece(int ranks);

  Streams(int ranks, Listener &listener, PieceCarrier &carrier);

  void offer(int peer, const Header &header, const Data &data, Completion &completion);
  bool owns(Offer *offer) const { return unanswered.contains(offer); }
  void fetch(Offer *offer, const Data &destination, Completion &completion);
  void decline(Offer *offer);

  void arrived(const PieceHeader &piece, const void *bytes, std::size_t size) noexcept;
  bool progress() { return !ready.empty() && advance(); }
  bool hasWork() const { return !ready.empty(); }

private:
  struct Outgoing final : Completion, Scattered {
    Outgoing(Streams &streams, int peer, const Data &data, Completion &completion)
        : streams(streams), peer(peer), data(data), completion(completion) {}

    void transferred() noexcept override;
    // As a Scattered, it is the piece that is under way.
    void pack(std::size_t offset, void *to, std::size_t size) noexcept override {
      data.pack(piece.offset + offset, to, size);
    }
    void unpack(std::size_t, const void *, std::size_t) noexcept override {}
    std::size_t size() const noexcept override { return sent - piece.offset; }

    Streams &streams;
    int peer;
    Data data;
    Completion &completion;
    PieceHeader piece{};
    std::size_t sent = 0;
    /// How much may be sent by now.
    std::size_t due = 0;
    /// Whether `due` is final.
    bool isSettled = false;
    bool isUnderWay = false;
    bool isReady = false;
  };

  /// A piece that came before its message was fetched.
  struct EarlyPiece {
    std::size_t offset;
    std::vector<std::byte> bytes;
  };
  struct Incoming final : Completion {
    Incoming(Streams &streams, const PieceHeader &piece)
        : streams(streams), peer(piece.header.sender), due(piece.headStart) {
      answer.stream = piece.stream;
    }

    /// The answer has left. A fetch waits for that, or the sender would be kept waiting for as long
    /// as the receiver then computes.
    void transferred() noexcept override;
    bool isAnswered() const { return answer.role != PieceHeader::Role::Data; }

    Streams &streams;
    int peer;
    /// How much will come, as far as is known, and how much has.
    std::size_t due;
    std::size_t received = 0;
    std::vector<EarlyPiece> early;
    std::optional<Data> destination;
    Completion *completion = nullptr;
    PieceHeader answer{};
    bool hasAnswerLeft = false;
    /// A caller further up has yet to put a piece away, and will end the stream if it is whole.
    bool isInUse = false;
  };

  struct Peer {
    /// How much more may go to it as head starts before it answers one.
    std::size_t allowance;
    /// The accepted streams with more to send. They go one after the other, so each ends soonest.
    std::list<Outgoing *> line{};
  };

  void sendNextPiece(Outgoing &stream);
  void makeReady(Outgoing &stream);
  void serveFirst(Peer &peer);
  bool advance();
  void answered(const PieceHeader &answer);
  void answer(Offer *offer, PieceHeader::Role role);
  void finishIfWhole(Incoming &stream);

  Listener &listener;
  PieceCarrier &carrier;
  std::size_t pieceSize;

  std::uint64_t streamsStarted = 0;
  std::map<std::uint64_t, Outgoing> outgoing;
  /// Those that can send a piece or end.
  std::deque<Outgoing *> ready;
  std::vector<Peer> peers;

  /// By peer and stream.
  std::map<std::pair<int, std::uint64_t>, Incoming> incoming;
  /// An offer is the address of its Incoming.
  std::set<Offer *> unanswered;
};

} // namespace hpcm::transport

#endif
