#include "transport/streams.h"

#include <algorithm>
#include <utility>

namespace hpcm::transport {
namespace {

using Role = PieceHeader::Role;

/// Every offset is a multiple of this, so that no piece ends within a number.
constexpr std::size_t grain = 128;
/// With its headers, this fits in the 64 KiB that Linux hands to a device at a time. The first
/// piece is no longer, so that the answer leaves early.
constexpr std::size_t packet = 510 * grain;

/// A mebibyte is about what a fast network carries in a millisecond's round trip. A rank may have
/// to hold that much from each of its peers, so in a large job it is less.
std::size_t allowanceAmong(int ranks) {
  constexpr std::size_t mebibyte = 1 << 20;
  return std::clamp(16 * mebibyte / std::max(ranks - 1, 1), mebibyte / 4, mebibyte);
}

} // namespace

// Where TCP uses BBR, two ranks that write longer pieces to each other are paced, and lose a fifth.
std::size_t Streams::longestPiece(int ranks) {
  return std::min<std::size_t>(allowanceAmong(ranks) / 2 / packet, 4) * packet;
}

Streams::Streams(int ranks, Listener &listener, PieceCarrier &carrier)
    : listener(listener), carrier(carrier), pieceSize(longestPiece(ranks)),
      peers(ranks, {allowanceAmong(ranks)}) {}

void Streams::offer(int peer, const Header &header, const Data &data, Completion &completion) {
  const std::uint64_t number = streamsStarted++;
  Outgoing &stream = outgoing.try_emplace(number, *this, peer, data, completion).first->second;
  std::size_t &allowance = peers[peer].allowance;
  stream.due = data.size <= allowance ? data.size : allowance / grain * grain;
  allowance -= stream.due;
  stream.piece = {header, data.size, 0, number, static_cast<std::uint32_t>(stream.due), Role::Data};
  // The program may now compute for long, and the kernel can send meanwhile.
  do
    sendNextPiece(stream);
  while (!stream.isUnderWay && stream.sent < stream.due);
}

void Streams::sendNextPiece(Outgoing &stream) {
  const std::size_t offset = stream.piece.offset = stream.sent;
  const std::size_t size = std::min(stream.due - offset, offset == 0 ? packet : pieceSize);
  stream.sent += size;
  stream.isUnderWay = true;
  const Data piece = size == 0 ? Data(nullptr, 0)
                     : stream.data.scattered
                         ? Data(stream)
                         : Data(static_cast<std::byte *>(stream.data.block) + offset, size);
  carrier.sendPiece(stream.peer, stream.piece, piece, stream);
}

void Streams::Outgoing::transferred() noexcept {
  isUnderWay = false;
  streams.makeReady(*this);
}

void Streams::makeReady(Outgoing &stream) {
  if (!stream.isUnderWay && !std::exchange(stream.isReady, true))
    ready.push_back(&stream);
}

bool Streams::advance() {
  // One piece of each a round, so that a rank that also receives keeps both directions going.
  for (std::size_t left = ready.size(); left > 0 && !ready.empty(); --left) {
    Outgoing &stream = *ready.front();
    ready.pop_front();
    stream.isReady = false;
    if (stream.isUnderWay)
      continue;
    if (stream.sent < stream.due) {
      sendNextPiece(stream);
      if (Peer &peer = peers[stream.peer];
          stream.sent == stream.data.size && !peer.line.empty() && peer.line.front() == &stream) {
        peer.line.pop_front();
        serveFirst(peer);
      }
    } else if (stream.isSettled) {
      Completion &completion = stream.completion;
      outgoing.erase(std::uint64_t{stream.piece.stream});
      completion.transferred();
    }
  }
  return true;
}

void Streams::answered(const PieceHeader &answer) {
  Outgoing &stream = outgoing.at(answer.stream);
  Peer &peer = peers[stream.peer];
  peer.allowance += stream.piece.headStart;
  if (answer.role == Role::Accept && stream.due < stream.data.size) {
    peer.line.push_back(&stream);
    serveFirst(peer);
  } else {
    stream.isSettled = true;
    makeReady(stream);
  }
}

void Streams::serveFirst(Peer &peer) {
  if (peer.line.empty())
    return;
  Outgoing &stream = *peer.line.front();
  stream.due = stream.data.size;
  stream.isSettled = true;
  makeReady(stream);
}

void Streams::arrived(const PieceHeader &piece, const void *bytes, std::size_t size) noexcept {
  if (piece.role != Role::Data) {
    answered(piece);
    return;
  }
  const auto [entry, isNew] =
      incoming.try_emplace({int{piece.header.sender}, piece.stream}, *this, piece);
  Incoming &stream = entry->second;
  if (isNew) {
    auto *offer = reinterpret_cast<Offer *>(&stream);
    unanswered.insert(offer);
    stream.isInUse = true;
    listener.arrived(piece.header, {piece.size, nullptr, offer});
    stream.isInUse = false;
  }
  if (const auto *first = static_cast<const std::byte *>(bytes); size != 0 && !stream.isAnswered())
    stream.early.push_back({piece.offset, {first, first + size}});
  else if (size != 0 && stream.destination)
    stream.destination->unpack(piece.offset, bytes, size);
  stream.received += size;
  finishIfWhole(stream);
}

void Streams::fetch(Offer *offer, const Data &destination, Completion &completion) {
  Incoming &stream = *reinterpret_cast<Incoming *>(offer);
  stream.due = destination.size;
  stream.destination = destination;
  stream.completion = &completion;
  const bool wasInUse = std::exchange(stream.isInUse, true);
  answer(offer, Role::Accept);
  for (const auto &[offset, bytes] : std::exchange(stream.early, {}))
    destination.unpack(offset, bytes.data(), bytes.size());
  stream.isInUse = wasInUse;
  finishIfWhole(stream);
}

void Streams::decline(Offer *offer) { answer(offer, Role::Decline); }

void Streams::answer(Offer *offer, Role role) {
  Incoming &stream = *reinterpret_cast<Incoming *>(offer);
  unanswered.erase(offer);
  stream.answer.role = role;
  carrier.sendPiece(stream.peer, stream.answer, {nullptr, 0}, stream);
}

void Streams::Incoming::transferred() noexcept {
  hasAnswerLeft = true;
  streams.finishIfWhole(*this);
}

void Streams::finishIfWhole(Incoming &stream) {
  if (stream.isInUse || !stream.hasAnswerLeft || stream.received != stream.due)
    return;
  Completion *completion = stream.completion;
  incoming.erase({stream.peer, stream.answer.stream});
  if (completion)
    completion->transferred();
}

} // namespace hpcm::transport
