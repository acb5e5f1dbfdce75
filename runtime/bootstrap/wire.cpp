#include "bootstrap/wire.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <sys/socket.h>

namespace hpcm::bootstrap {
namespace {

struct Prefix {
  Kind kind = Kind::Exchange;
  std::int32_t code;
  std::uint32_t length;
};

constexpr std::uint32_t longestText = 1 << 20;

} // namespace

std::string encode(const Frame &frame) {
  const Prefix prefix{frame.kind, frame.code, static_cast<std::uint32_t>(frame.text.size())};
  return std::string(reinterpret_cast<const char *>(&prefix), sizeof prefix) + frame.text;
}

bool sendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0)
      bytes.remove_prefix(sent);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

bool FrameReader::fill(int socket) {
  std::array<char, 16384> chunk;
  const ssize_t received = recv(socket, chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (received > 0)
    pending.append(chunk.data(), received);
  return received > 0 || (received < 0 && (errno == EAGAIN || errno == EINTR));
}

std::optional<Frame> FrameReader::next() {
  Prefix prefix{};
  if (pending.size() < sizeof prefix)
    return std::nullopt;
  std::memcpy(&prefix, pending.data(), sizeof prefix);
  if (prefix.kind < Kind::Exchange || prefix.kind > Kind::End || prefix.length > longestText)
    throw std::runtime_error("the connection between rank and launcher carried foreign data");
  if (pending.size() < sizeof prefix + prefix.length)
    return std::nullopt;
  Frame frame{prefix.kind, prefix.code, pending.substr(sizeof prefix, prefix.length)};
  pending.erase(0, sizeof prefix + prefix.length);
  return frame;
}

} // namespace hpcm::bootstrap
