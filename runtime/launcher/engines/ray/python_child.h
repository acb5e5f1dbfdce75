// A Python process that runs the package hpcm_ray, and the socket to it. The other end
// is runtime/python/hpcm_ray/channel.py.
#pragma once

#include "launcher/descriptor.h"

#include <string>
#include <vector>

namespace hpcm::launcher {

/// Members throw LaunchError for an error that the child reports, and if it dies. It ends by itself
/// when this process does.
class PythonChild {
public:
  using Message = std::vector<std::string>;

  PythonChild();
  PythonChild(const PythonChild &) = delete;
  /// Waits while the child cleans up.
  ~PythonChild();

  int descriptor() const { return socket.get(); }
  void send(const Message &message) const;
  /// Sends, and waits for the answer.
  Message ask(const Message &message) const;
  /// Takes one message, and returns it unless it is a note for the user.
  Message receive() const;

private:
  std::string lastOutput() const;

  const std::string python;
  Descriptor socket;
  /// All that it prints, since Ray's logs would drown the job's output.
  Descriptor output;
  pid_t process = 0;
};

} // namespace hpcm::launcher
