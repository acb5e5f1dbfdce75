// Messages and files over a socket, with no call that waits.
#pragma once

#include "launcher/descriptor.h"
#include "launcher/link/messages.h"

#include <deque>
#include <poll.h>

namespace hpcm::launcher {

class Connection {
public:
  explicit Connection(Descriptor socket) : socket(std::move(socket)) {}

  /// It goes ahead of the files that are waiting, but those get half of a link that is full.
  void send(const Message &message);
  /// The file is read as the socket takes it. Only the purpose and the name need be filled in. With
  /// `isFollowed`, a symbolic link stands for its target.
  void sendFile(FileHeader header, std::string path, bool isFollowed = true);
  void sendAfterFiles(Message message);
  /// Drops the files that are waiting, and the messages after them. One under way fails.
  void cancelFiles();
  /// The bytes that the socket has yet to take, without the files.
  std::size_t backlog() const { return outgoing.size() - sent; }

  pollfd watch() const;
  /// Writes and reads what it can. Returns whether anything came.
  bool transfer();
  /// Throws std::runtime_error if the stream holds something other than messages.
  std::optional<Message> next();
  /// No more will come than what `next` has yet to give.
  bool hasEnded() const { return isAtEnd; }
  /// Until this, only short messages are taken.
  void trust() { longestBody = 1 << 28; }
  int descriptor() const { return socket.get(); }
  void close() { socket.close(); }

private:
  struct Queued {
    /// Empty if it is only a message.
    std::string path;
    FileHeader header;
    bool isFollowed = false;
    Message message;
  };

  bool hasFiles() const { return file || !queue.empty(); }
  void append(const Message &message);
  void flush();
  void startFile(Queued &queued);
  void continueFile();

  Descriptor socket;
  std::string outgoing, incoming;
  std::size_t sent = 0, taken = 0;
  /// The bytes of the messages that have overtaken the files, less those that these have had since.
  std::size_t owedToFiles = 0;
  std::size_t longestBody = 256;
  bool isAtEnd = false, isBroken = false;
  std::deque<Queued> queue;
  Descriptor file;
};

} // namespace hpcm::launcher
