#include "comm/flow_control.h"

#include "comm/note.h"
#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
/// More than any job sends, and far from overflow.
constexpr std::size_t boundless = std::size_t(1) << 60;

std::int64_t firstWindow(int ranks, std::size_t eagerLimit) {
  const std::size_t share =
      std::clamp(16 * mebibyte / std::max(ranks - 1, 1), mebibyte / 4, 8 * mebibyte);
  return static_cast<std::int64_t>(std::max(share, 4 * std::min(eagerLimit, boundless / 4)));
}

} // namespace

FlowControl::FlowControl(int ranks, std::size_t eagerLimit)
    : instalment(firstWindow(ranks, eagerLimit) / 4),
      peers(ranks, {4 * instalment, 4 * instalment}) {}

bool FlowControl::raiseCredit(int receiver, std::size_t size) {
  Peer &peer = peers[receiver];
  // An offer takes about 1 KiB at its receiver, and several trips. So in a burst of short
  // non-blocking sends only some become offers, which is enough to hold the sender back.
  constexpr std::size_t longestOverdraft = 1024;
  constexpr int mostOverdrafts = 15;
  if (peer.offers > 0 && size <= longestOverdraft && peer.overdraftsSinceOffer < mostOverdrafts) {
    ++peer.overdraftsSinceOffer;
    return true;
  }
  // A rank that only sends has had no other reason to look at what has come.
  constexpr int mostRounds = 16;
  for (int round = 0; round < mostRounds && process().transport->progress(); ++round)
    if (peer.credit > 0)
      break;
  if (peer.credit > 0)
    return true;
  ++peer.offers;
  peer.overdraftsSinceOffer = 0;
  return false;
}

std::int64_t FlowControl::widen(int sender, bool boldly) {
  std::int64_t &window = peers[sender].window;
  const std::int64_t more = boldly ? std::min<std::int64_t>(window, boundless >> 16) : instalment;
  window += more;
  owe(sender, more);
  return more;
}

void FlowControl::repay() {
  for (const int sender : std::exchange(creditors, {}))
    sendNote(sender, transport::Kind::Credit, std::exchange(peers[sender].owed, 0));
}

} // namespace hpcm::comm
