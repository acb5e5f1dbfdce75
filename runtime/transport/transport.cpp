#include "transport/transport.h"

#include "transport/loss.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace hpcm::transport {

Transport::Transport(const Settings &settings, Listener &listener)
    : ucx(settings, listener), rings(settings.ranks, listener), useRings(!settings.tcpOnly) {
  reportLossTo(settings.fail);
}

Transport::~Transport() { reportLossTo(nullptr); }

std::string Transport::address() const {
  const SharedRings::Address &local = rings.address();
  return std::string(reinterpret_cast<const char *>(&local), sizeof local) + ucx.address();
}

void Transport::setPeer(int peer, const std::string &address, bool onThisHost) {
  SharedRings::Address local{};
  std::memcpy(&local, address.data(), sizeof local);
  if (onThisHost && useRings)
    rings.setPeer(peer, local);
  ucx.setPeer(peer, address.substr(sizeof local));
}

void Transport::send(int peer, const Header &header, const void *data, std::size_t size,
                     Protocol protocol, Completion &completion) {
  if (protocol == Protocol::Eager && rings.send(peer, header, data, size)) {
    wake(peer);
    completion.transferred();
  } else if (JointCopy *copy = protocol == Protocol::Rendezvous
                                   ? rings.offer(peer, header, data, size)
                                   : nullptr) {
    copying.push_back({copy, JointCopy::Side::Sender, peer, &completion});
    wake(peer);
  } else {
    ucx.send(peer, header, data, size, protocol, completion);
  }
}

void Transport::fetch(Offer *offer, void *destination, std::size_t size, Completion &completion) {
  JointCopy *copy = rings.copyBehind(offer);
  if (!copy) {
    ucx.fetch(offer, destination, size, completion);
    return;
  }
  copy->accept(destination);
  copying.push_back({copy, JointCopy::Side::Receiver, copy->senderRank(), &completion});
  wake(copy->senderRank());
}

void Transport::decline(Offer *offer) {
  if (!rings.copyBehind(offer))
    ucx.decline(offer);
}

void Transport::wake(int peer) {
  if (rings.mustWake(peer))
    ucx.wake(peer);
}

bool Transport::advanceCopies() {
  bool advanced = false;
  // Receives first: when two ranks exchange, each then writes the memory that it will read.
  for (const JointCopy::Side side : {JointCopy::Side::Receiver, JointCopy::Side::Sender}) {
    for (const Copying &each : copying) {
      const int chunks = each.side == side ? each.copy->work(side) : 0;
      if (chunks < 0)
        lose("cannot copy a message to or from rank " + std::to_string(each.peer),
             std::strerror(errno));
      if (chunks > 0)
        wake(each.peer);
      advanced |= chunks > 0;
    }
  }
  const auto finish = [](const Copying &each) {
    if (!each.copy->finished())
      return false;
    each.copy->leave();
    each.completion->transferred();
    return true;
  };
  return std::erase_if(copying, finish) > 0 || advanced;
}

bool Transport::progress() {
  // The caller is usually waiting for the very message that came, so UCX's turn can wait once.
  const bool received = rings.progress();
  const bool copied = !copying.empty() && advanceCopies();
  ucxIsDue = received && !ucxIsDue;
  return ucxIsDue || ucx.progress() || received || copied;
}

int Transport::prepareToSleep() {
  const auto finished = [](const Copying &each) { return each.copy->finished(); };
  return rings.prepareToSleep() && std::ranges::none_of(copying, finished) ? ucx.prepareToSleep()
                                                                           : -1;
}

} // namespace hpcm::transport
