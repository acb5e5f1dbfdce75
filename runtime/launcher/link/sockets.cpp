#include "launcher/link/sockets.h"

#include "launcher/options.h"

#include <cstring>
#include <ifaddrs.h>
#include <memory>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

namespace hpcm::launcher {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo *)>;

Addresses resolve(const std::string &host, int port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo *found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw std::runtime_error(gai_strerror(error));
  return {found, freeaddrinfo};
}

void setOption(const Descriptor &socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

Descriptor socketFor(const addrinfo &address) {
  Descriptor made(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // An accepted socket inherits it.
  setOption(made, IPPROTO_TCP, TCP_NODELAY, 1);
  return made;
}

std::string nameOf(const sockaddr *address, bool isPort = false) {
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  getnameinfo(address, sizeof(sockaddr_storage), host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  return isPort ? port : host;
}

std::string ownEnd(int socket, bool isPort) {
  sockaddr_storage own{};
  socklen_t size = sizeof own;
  getsockname(socket, reinterpret_cast<sockaddr *>(&own), &size);
  return nameOf(reinterpret_cast<sockaddr *>(&own), isPort);
}

Descriptor tryToListen(const std::string &host, int port) {
  const Addresses addresses = resolve(host, port);
  int error = 0;
  for (const addrinfo *each = addresses.get(); each; each = each->ai_next) {
    Descriptor listener = socketFor(*each);
    setOption(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    setOption(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (listener && bind(listener.get(), each->ai_addr, each->ai_addrlen) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0)
      return listener;
    error = errno;
  }
  throw std::runtime_error(std::strerror(error));
}

int awaitConnection(const Descriptor &socket) {
  constexpr int milliseconds = 2000;
  pollfd watch{socket.get(), POLLOUT, 0};
  int error = ETIMEDOUT;
  if (socklen_t size = sizeof error; poll(&watch, 1, milliseconds) > 0)
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

} // namespace

Endpoint Endpoint::parse(const std::string &option, const std::string &text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos)
    throw LaunchError(option + " needs HOST:PORT, not '" + text + "'");
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  return {host, parseCount("the port of " + option, text.substr(colon + 1), 1, UINT16_MAX)};
}

Descriptor listenAt(Endpoint &endpoint) {
  std::string reason;
  for (const std::string &host : endpoint.host.empty() ? std::vector<std::string>{"::", "0.0.0.0"}
                                                       : std::vector{endpoint.host}) {
    try {
      Descriptor listener = tryToListen(host, endpoint.port);
      endpoint.port = std::stoi(ownEnd(listener.get(), true));
      return listener;
    } catch (const std::runtime_error &error) {
      reason = error.what();
    }
  }
  throw LaunchError("cannot listen for agents at " + endpoint.host + ":" +
                        std::to_string(endpoint.port) + ": " + reason,
                    1);
}

Descriptor acceptFrom(const Descriptor &listener) {
  return Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

Descriptor connectTo(const Endpoint &endpoint) {
  const Addresses addresses = resolve(endpoint.host, endpoint.port);
  int error = 0;
  for (const addrinfo *each = addresses.get(); each; each = each->ai_next) {
    Descriptor socket = socketFor(*each);
    error = socket && connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS)
      error = awaitConnection(socket);
    if (error == 0)
      return socket;
  }
  throw std::runtime_error(std::strerror(error));
}

bool isCutOff(int socket, bootstrap::Seconds timeout) {
  tcp_info state{};
  socklen_t size = sizeof state;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &size) == 0 &&
         (state.tcpi_retransmits > 0 || state.tcpi_probes > 1) &&
         std::chrono::milliseconds(state.tcpi_last_ack_recv) >= timeout;
}

std::string deviceOf(int socket) {
  ifaddrs *first = nullptr;
  if (getifaddrs(&first) != 0)
    return "";
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs *)> owner(first, freeifaddrs);
  const std::string own = ownEnd(socket, false);
  for (const ifaddrs *each = first; each; each = each->ifa_next)
    if (each->ifa_addr && !(each->ifa_flags & IFF_LOOPBACK) && nameOf(each->ifa_addr) == own)
      return {each->ifa_name, std::strcspn(each->ifa_name, ":")};
  return "";
}

} // namespace hpcm::launcher
