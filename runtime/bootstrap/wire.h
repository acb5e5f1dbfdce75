// What a rank and its launcher say to each other, over a stream socket.
#ifndef HPCM_BOOTSTRAP_WIRE_H
#define HPCM_BOOTSTRAP_WIRE_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hpcm::bootstrap {

inline constexpr const char *rankVariable = "HPCM_RANK";
inline constexpr const char *sizeVariable = "HPCM_SIZE";
inline constexpr const char *localRankVariable = "HPCM_LOCAL_RANK";
inline constexpr const char *localSizeVariable = "HPCM_LOCAL_SIZE";
// These two are private to the launcher and the runtime.
inline constexpr const char *socketVariable = "HPCM_LAUNCHER_SOCKET";
inline constexpr const char *crowdedVariable = "HPCM_LAUNCHER_CROWDED";

enum class Kind : std::uint32_t {
  /// From a rank. Once every rank has sent one, each gets an `Answer` from each, in rank order.
  Exchange = 0x68706301,
  /// The rank's last `Exchange`, after which it may exit.
  Leave,
  /// From a rank that is ending the job: `code` is the exit status and `text` the cause.
  Abort,
  Answer,
  /// From a rank's background thread, between its first `Exchange` and its `Leave`.
  Heartbeat,
  /// From a rank: `text` is a Stall, and `code` numbers the report.
  Stalled,
  /// To a rank, which replies with the same `code` when it is next in the stall it last reported.
  Question,
  StillStalled,
  /// To a rank: the job is stuck unless it buffers. `code` is the number of its report.
  Buffer,

  // The rest pass between a rank and the coordinator of checkpoints.
  /// From a rank, before `main`: `text` is its Command. `Proceed` answers once all are accepted.
  Announce,
  Proceed,
  /// From a rank that has been sent SIGTERM.
  Terminated,
  /// To a rank: `code` is a time in microseconds.
  Where,
  /// The reply: the rank's iteration, how many more that time will take, and if it is in the loop.
  Position,
  /// To a rank: save at the iteration in `text`. Here and in the next four, `code` is the attempt.
  Target,
  Missed,
  /// `text` is the traffic at the first iteration and at this one, and how much standard input
  /// waits in the rank's buffers. `Proceed` answers.
  Reached,
  /// `text` is the part's size and checksum.
  Saved,
  SaveFailed,
  /// To a rank: forget the attempt.
  CallOff,
  /// From a rank that resumes: `text` is its traffic. `Proceed` answers once all have sent it.
  Checked,
  /// Likewise: `text` is its buffered input, and the answer to rank 0 how much input to skip.
  Restored,
  /// From a rank that cannot resume: `text` is the reason.
  Refused,
  /// To a rank: die as SIGTERM would have it.
  End,
};

/// Starts the cause of an `Abort` that may be only the echo of another rank's death.
inline constexpr std::string_view lostTouch = "lost touch with another rank: ";

struct Frame {
  Kind kind = Kind::Exchange;
  std::int32_t code = 0;
  std::string text;
};

std::string encode(const Frame &frame);

/// Returns false if the other end has gone.
bool sendAll(int socket, std::string_view bytes);

/// Cuts a byte stream into frames.
class FrameReader {
public:
  FrameReader() = default;
  /// For frames that have come some other way.
  explicit FrameReader(std::string bytes) : pending(std::move(bytes)) {}

  /// Takes what the socket holds, without waiting. Returns false at the end of the stream.
  bool fill(int socket);
  /// Throws std::runtime_error if the stream holds something other than frames.
  std::optional<Frame> next();

private:
  std::string pending;
};

} // namespace hpcm::bootstrap

#endif
