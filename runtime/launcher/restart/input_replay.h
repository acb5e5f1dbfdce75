// Gives each run of rank 0 the launcher's standard input from its start. A file is wound back.
// Anything else is recorded, and fed through a pipe.
#pragma once

#include "checkpoint/format/disk_file.h"
#include "launcher/descriptor.h"

#include <poll.h>

#include <array>
#include <optional>

namespace hpcm::launcher {

/// A job in the background that reads its terminal is stopped.
bool isInBackgroundOf(int terminal);

/// Members that use the record's file throw a checkpoint::Refusal.
class InputReplay {
public:
  /// A file at `markPath` says that the input goes on beyond the record.
  InputReplay(std::string path, std::string markPath);

  /// Before the first run: the input starts with what an earlier launcher has recorded.
  void continueRecord();
  /// Until this, it changes no file.
  void startRecording();
  /// Makes the record durable.
  void sync();

  /// Returns the descriptor that rank 0 reads.
  int startRun();
  /// The other end, if that is a pipe.
  int feeder() const { return writingEnd.get(); }
  /// How many bytes this run has used, if it has read `buffered` more than that.
  std::uint64_t positionBefore(std::uint64_t buffered) const;

  std::array<pollfd, 2> watches() const;
  /// Takes those, after poll(). Throws if the input is not what an earlier launcher had.
  void serve(const pollfd *polled);

private:
  bool isFile() const { return origin >= 0; }
  std::uint64_t size() const { return saved + unsaved.size(); }
  std::uint64_t taken() const;
  void readSource();
  void feed();
  void save();

  const std::string path, markPath;
  /// Where the input starts, if it is a file.
  off_t origin = -1;
  const bool isTerminal;

  /// The record is the file's first `saved` bytes, and then `unsaved`.
  std::optional<checkpoint::DiskFile> file;
  std::uint64_t saved = 0;
  std::string unsaved;
  bool isRecording = false, isMarked = false;
  /// How much of the record the launcher's own input has given.
  std::uint64_t received = 0;
  bool hasEnded = false;

  Descriptor readingEnd, writingEnd;
  std::uint64_t fed = 0;
};

} // namespace hpcm::launcher
