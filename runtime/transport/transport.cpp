#include "transport/transport.h"

#include <cstring>

namespace hpcm::transport {

Transport::Transport(const Settings &settings, Listener &listener)
    : ucx(settings, listener), rings(settings.ranks, listener), useRings(!settings.tcpOnly) {}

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
    if (rings.mustWake(peer))
      ucx.wake(peer);
    completion.transferred();
  } else {
    ucx.send(peer, header, data, size, protocol, completion);
  }
}

bool Transport::progress() {
  // The caller is usually waiting for the very message that came, so UCX's turn can wait once.
  const bool received = rings.progress();
  ucxIsDue = received && !ucxIsDue;
  return ucxIsDue || ucx.progress() || received;
}

int Transport::prepareToSleep() { return rings.prepareToSleep() ? ucx.prepareToSleep() : -1; }

} // namespace hpcm::transport
