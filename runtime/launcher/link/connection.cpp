#include "launcher/link/connection.h"

#include <array>
#include <fcntl.h>
#include <filesystem>
#include <sys/socket.h>
#include <sys/stat.h>

namespace hpcm::launcher {
namespace {

using Type = Message::Type;

constexpr std::size_t fieldSize = 4, prefixSize = 3 * fieldSize;
constexpr std::size_t chunkSize = 64 << 10;
/// In one call, so that a large file holds up nothing else.
constexpr int mostChunks = 16;

} // namespace

void Connection::append(const Message &message) {
  checkpoint::StringWriter prefix;
  prefix.fixed(static_cast<std::uint32_t>(message.type), fieldSize);
  prefix.fixed(static_cast<std::uint32_t>(message.number), fieldSize);
  prefix.fixed(message.body.size(), fieldSize);
  outgoing.append(prefix.written).append(message.body);
}

void Connection::send(const Message &message) {
  owedToFiles = hasFiles() ? owedToFiles + message.body.size() : 0;
  append(message);
  flush();
}

void Connection::sendFile(FileHeader header, std::string path, bool isFollowed) {
  queue.push_back({std::move(path), std::move(header), isFollowed, {}});
}

void Connection::sendAfterFiles(Message message) {
  queue.push_back({"", {}, false, std::move(message)});
}

void Connection::cancelFiles() {
  queue.clear();
  if (file)
    append({Type::FileEnd, 0, "it is no longer needed"});
  file.close();
}

void Connection::flush() {
  while (backlog() > 0 && !isBroken) {
    const ssize_t length = ::send(socket.get(), &outgoing[sent], backlog(), MSG_NOSIGNAL);
    if (length < 0 && errno == EAGAIN)
      break;
    // What the other end said before it went can still be read.
    isBroken = length < 0 && errno != EINTR;
    sent += std::max<ssize_t>(length, 0);
  }
  if (isBroken)
    sent = outgoing.size();
  if (sent >= backlog())
    outgoing.erase(0, std::exchange(sent, 0));
}

void Connection::startFile(Queued &queued) {
  FileHeader &header = queued.header;
  struct stat status{};
  int error = (queued.isFollowed ? stat : lstat)(queued.path.c_str(), &status) == 0 ? 0 : errno;
  header.mode = status.st_mode & ACCESSPERMS;
  header.modified = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  if (S_ISDIR(status.st_mode)) {
    header.kind = FileHeader::Kind::Folder;
  } else if (std::error_code unread; S_ISLNK(status.st_mode)) {
    header.kind = FileHeader::Kind::Link;
    header.target = std::filesystem::read_symlink(queued.path, unread);
    error = unread.value();
  } else if (error == 0) {
    file = Descriptor(open(queued.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    error = file ? 0 : errno;
  }
  append({Type::FileStart, 0, pack(header)});
  if (!file)
    append({Type::FileEnd, 0, error ? std::strerror(error) : ""});
}

void Connection::continueFile() {
  std::string chunk(chunkSize, '\0');
  const ssize_t length = read(file.get(), chunk.data(), chunk.size());
  if (length > 0) {
    chunk.resize(length);
    append({Type::FileData, 0, std::move(chunk)});
    return;
  }
  append({Type::FileEnd, 0, length < 0 ? std::strerror(errno) : ""});
  file.close();
}

pollfd Connection::watch() const {
  const bool hasMore = backlog() > 0 || hasFiles();
  return {socket.get(), static_cast<short>(POLLIN | (hasMore ? POLLOUT : 0)), 0};
}

bool Connection::transfer() {
  flush();
  for (int chunks = 0;
       chunks < mostChunks && hasFiles() && (backlog() == 0 || owedToFiles >= chunkSize);
       ++chunks) {
    owedToFiles -= std::min(owedToFiles, chunkSize);
    if (file) {
      continueFile();
    } else {
      if (queue.front().path.empty())
        append(queue.front().message);
      else
        startFile(queue.front());
      queue.pop_front();
    }
    flush();
  }

  incoming.erase(0, std::exchange(taken, 0));
  const std::size_t before = incoming.size();
  std::array<char, chunkSize> chunk;
  for (int chunks = 0; chunks < mostChunks && incoming.size() <= longestBody + prefixSize;
       ++chunks) {
    const ssize_t length = recv(socket.get(), chunk.data(), chunk.size(), 0);
    if (length <= 0) {
      isAtEnd = length == 0 || (errno != EAGAIN && errno != EINTR);
      break;
    }
    incoming.append(chunk.data(), length);
  }
  return incoming.size() > before;
}

std::optional<Message> Connection::next() {
  checkpoint::StringReader rest(std::string_view(incoming).substr(taken));
  if (rest.left() < prefixSize)
    return std::nullopt;
  const std::uint64_t type = rest.fixed(fieldSize), number = rest.fixed(fieldSize),
                      size = rest.fixed(fieldSize);
  if (type < static_cast<std::uint32_t>(Type::Hello) ||
      type > static_cast<std::uint32_t>(Type::Dismissal) || size > longestBody)
    throw std::runtime_error("the connection carried foreign data");
  if (rest.left() < size)
    return std::nullopt;
  taken += prefixSize + size;
  return Message{static_cast<Type>(type), static_cast<std::int32_t>(number),
                 incoming.substr(taken - size, size)};
}

} // namespace hpcm::launcher
