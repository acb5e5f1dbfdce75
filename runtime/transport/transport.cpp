#include "transport/transport.h"

#include "transport/loss.h"

#include <cstring>

namespace hpcm::transport {

Transport::Transport(const Settings &settings, Listener &listener)
    : streams(settings.ranks, listener, ucx), ucx(settings, listener, streams),
      local(settings.ranks, listener, ucx), useRings(!settings.tcpOnly), isOverTcp(settings.ranks) {
  reportLossTo(settings.fail);
}

Transport::~Transport() { reportLossTo(nullptr); }

std::string Transport::address() const {
  const SharedRings::Address &inbox = local.address();
  return std::string(reinterpret_cast<const char *>(&inbox), sizeof inbox) + ucx.address();
}

void Transport::setPeer(int peer, const std::string &address, bool onThisHost) {
  SharedRings::Address inbox{};
  std::memcpy(&inbox, address.data(), sizeof inbox);
  if (onThisHost && useRings)
    local.setPeer(peer, inbox);
  else
    isOverTcp[peer] = ucx.usesTcp();
  ucx.setPeer(peer, address.substr(sizeof inbox));
}

void Transport::send(int peer, const Header &header, const Data &data, Protocol protocol,
                     Completion &completion) {
  if (protocol == Protocol::Eager && sendAtOnce(peer, header, data))
    completion.transferred();
  else if (protocol == Protocol::Rendezvous && isOverTcp[peer] && !data.vendor)
    streams.offer(peer, header, data, completion);
  else if (protocol == Protocol::Eager || data.vendor ||
           !local.offer(peer, header, data, completion))
    ucx.send(peer, header, data, protocol, completion);
}

void Transport::fetch(Offer *offer, const Data &destination, Completion &completion) {
  if (local.owns(offer))
    local.fetch(offer, destination, completion);
  else if (streams.owns(offer))
    streams.fetch(offer, destination, completion);
  else
    ucx.fetch(offer, destination, completion);
}

void Transport::decline(Offer *offer) {
  if (local.owns(offer))
    local.decline(offer);
  else if (streams.owns(offer))
    streams.decline(offer);
  else
    ucx.decline(offer);
}

bool Transport::progress() {
  // The caller is usually waiting for the very message that came, so UCX's turn can wait a little.
  constexpr int mostTurnsMissed = 8;
  const bool moved = local.progress();
  if (moved && ++turnsMissed <= mostTurnsMissed)
    return true;
  turnsMissed = 0;
  const bool heard = ucx.progress();
  return streams.progress() || heard || moved;
}

int Transport::prepareToSleep() {
  return !streams.hasWork() && local.prepareToSleep() ? ucx.prepareToSleep() : -1;
}

} // namespace hpcm::transport
