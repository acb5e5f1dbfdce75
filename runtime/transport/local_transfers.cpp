#include "transport/local_transfers.h"

#include "transport/loss.h"

#include <algorithm>
#include <bit>
#include <cerrno>

namespace hpcm::transport {
namespace {

/// Several times what a sender that is in the runtime takes over a piece.
constexpr std::chrono::microseconds longestSilence(4);
/// Large beside the cost of a system call, yet a sender that comes back soon takes over again.
constexpr std::size_t longestCopy = 256 * 1024;
constexpr std::size_t shortestJointCopy = 2 * longestCopy;

} // namespace

bool LocalTransfers::sendAtOnce(int peer, const Header &header, const Data &data) {
  if (!rings.send(peer, header, data))
    return false;
  wake(peer);
  return true;
}

bool LocalTransfers::offer(int peer, const Header &header, const Data &data,
                           Completion &completion) {
  Handover *handover = rings.offer(peer, header, data);
  if (!handover)
    return false;
  outgoing.push_back({handover, peer, data, &completion});
  wake(peer);
  return true;
}

void LocalTransfers::fetch(Offer *offer, const Data &destination, Completion &completion) {
  Handover *handover = rings.handoverBehind(offer);
  const int peer = handover->senderRank();
  const bool gapless = handover->block() != 0 && !destination.scattered;
  const int source = gapless ? rings.accessibleProcess(peer) : 0;
  const bool joint = source != 0 && destination.size >= shortestJointCopy;
  const bool isCopied = destination.device && handover->passport() &&
                        destination.device->copyFrom(*handover->passport());
  const std::size_t copied = isCopied ? handover->claim(destination.size).size : 0;
  if (isCopied)
    handover->noteCopied(copied);
  incoming.push_back({{handover, peer, destination, &completion}, source, joint, copied});
  if (Incoming &transfer = incoming.back(); source != 0 && !joint && destination.size != 0) {
    transfer.choice = &choices[{peer, static_cast<int>(std::bit_width(destination.size))}];
    transfer.started = Clock::now();
    transfer.isRead = transfer.choice->nextReads();
    if (transfer.isRead)
      read(transfer, destination.size);
  }
  handover->accept(joint ? destination.block : nullptr,
                   destination.device && destination.device->wantsLane());
  wake(peer);
}

void LocalTransfers::decline(Offer *offer) {
  Handover &handover = *rings.handoverBehind(offer);
  const int peer = handover.senderRank();
  handover.decline();
  handover.leave();
  wake(peer);
}

void LocalTransfers::pieceArrived(Handover &handover, Handover::Claim place, const void *bytes,
                                  std::span<std::byte> lane) noexcept {
  Incoming &transfer = *std::ranges::find(incoming, &handover, &Transfer::handover);
  if (transfer.data.device && !lane.empty())
    transfer.data.device->willUse(lane);
  transfer.data.unpack(place.offset, bytes, place.size);
  transfer.throughRing += place.size;
  // The sender is at work, even if it comes to its other messages later.
  for (Incoming &each : incoming)
    if (each.peer == transfer.peer)
      each.silentSince = {};
}

bool LocalTransfers::canPush(const Transfer &transfer) {
  return transfer.handover->isAccepted() && transfer.handover->hasUnclaimed() &&
         rings.hasRoomForPiece(transfer.peer, *transfer.handover);
}

void LocalTransfers::push(Transfer &transfer) {
  Handover &handover = *transfer.handover;
  const int process = handover.target() != 0 ? rings.accessibleProcess(transfer.peer) : 0;
  if (process == 0) {
    transfer.throughRing += rings.sendPiece(transfer.peer, handover, transfer.data);
    return;
  }
  const auto [offset, size] = handover.claim(longestCopy);
  if (!writeProcess(process, static_cast<std::byte *>(transfer.data.block) + offset,
                    handover.target() + offset, size))
    lose("cannot copy a message to rank " + std::to_string(transfer.peer), std::strerror(errno));
  handover.noteCopied(size);
}

void LocalTransfers::read(Incoming &transfer, std::size_t most) {
  Handover &handover = *transfer.handover;
  const auto [offset, size] = handover.claim(most);
  if (!readProcess(transfer.source, handover.block() + offset,
                   static_cast<std::byte *>(transfer.data.block) + offset, size))
    lose("cannot copy a message from rank " + std::to_string(transfer.peer), std::strerror(errno));
  transfer.pulled += size;
  handover.noteCopied(size);
}

bool LocalTransfers::pull(Incoming &transfer, Clock::time_point &now) {
  if (transfer.source == 0)
    return false;
  if (now == Clock::time_point())
    now = Clock::now();
  if (transfer.silentSince == Clock::time_point())
    transfer.silentSince = now;
  Handover &handover = *transfer.handover;
  if ((!transfer.joint && now - transfer.silentSince < longestSilence) || !handover.hasUnclaimed())
    return false;
  read(transfer, longestCopy);
  return true;
}

bool LocalTransfers::advance() {
  bool advanced = false;
  Clock::time_point now;
  for (Incoming &transfer : incoming) {
    advanced |= pull(transfer, now);
    // It may be waiting for room in the ring, or for the end of a pull.
    wake(transfer.peer);
  }
  // One piece a round for each peer, so that a rank that also receives keeps both streams going.
  // When two ranks exchange by direct copies, each had better write the memory that it will read.
  const bool pulled = advanced;
  int served = -1;
  for (Transfer &transfer : outgoing) {
    if (transfer.peer == served || !canPush(transfer) || (pulled && transfer.handover->target()))
      continue;
    push(transfer);
    served = transfer.peer;
    wake(transfer.peer);
    advanced = true;
  }

  const auto finish = [&](const Transfer &transfer, bool done) {
    if (done) {
      transfer.handover->leave();
      transfer.completion->transferred();
      advanced = true;
    }
    return done;
  };
  std::erase_if(outgoing, [&](const Transfer &each) { return finish(each, each.isDone()); });
  std::erase_if(incoming, [&](const Incoming &each) {
    const bool done = each.joint ? each.isDone() : each.throughRing + each.pulled == each.data.size;
    if (done && each.choice) {
      const std::chrono::duration<float, std::nano> time = Clock::now() - each.started;
      each.choice->note(each.isRead, time.count() / static_cast<float>(each.data.size));
    }
    return finish(each, done);
  });
  return advanced;
}

bool LocalTransfers::prepareToSleep() {
  const auto canGoOn = [&](const Transfer &each) { return each.isDone() || canPush(each); };
  const auto canPull = [](const Incoming &each) {
    return each.isDone() || (each.source != 0 && each.handover->hasUnclaimed());
  };
  return rings.prepareToSleep() && std::ranges::none_of(outgoing, canGoOn) &&
         std::ranges::none_of(incoming, canPull);
}

void LocalTransfers::wake(int peer) {
  if (rings.mustWake(peer))
    ucx.wake(peer);
}

} // namespace hpcm::transport
