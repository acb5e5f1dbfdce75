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
};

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
  /// Takes what the socket holds, without waiting. Returns false at the end of the stream.
  bool fill(int socket);
  /// Throws std::runtime_error if the stream holds something other than frames.
  std::optional<Frame> next();

private:
  std::string pending;
};

} // namespace hpcm::bootstrap

#endif
