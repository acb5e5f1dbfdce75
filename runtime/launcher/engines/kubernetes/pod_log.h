// A pod's log has one stream. Pod 0 marks the lines of standard error in it, and the user's
// hpcm-run parts them again.
#pragma once

#include "launcher/engines/batch/submission.h"

namespace hpcm::launcher::kubernetes {

/// In the pod: runs `command` with its errors marked, passes signals on, and returns its status.
int runWithMarkedErrors(const batch::Words &command);

/// On the user's side: passes on each line of one pod once, however often the connection breaks.
class PodLog {
public:
  /// `command` is kubectl's for that pod's log.
  PodLog(batch::Words command, batch::Vigil &vigil) : command(std::move(command)), vigil(vigil) {}

  /// Follows the log from where it broke off. `podHasEnded` must have been seen before the call.
  void connect(bool podHasEnded);
  void relay();

  /// -1 while it is not connected.
  int descriptor() const { return pipe.get(); }

private:
  void pass(std::string_view line);
  void disconnected();

  const batch::Words command;
  batch::Vigil &vigil;
  std::optional<batch::Child> reader;
  Descriptor pipe;
  std::string unfinished;
  /// The time of the last line that was passed on, and how many such lines have had it.
  std::string lastTime;
  int linesAtLastTime = 0;
  /// How many of those the connection has still to repeat.
  int repeats = 0;
  bool isLastConnection = false;
  int failuresAfterEnd = 0;
  bool complete = false;
};

} // namespace hpcm::launcher::kubernetes
