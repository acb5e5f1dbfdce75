// A rank's side of `hpcm-run --profile`. With no profile, each hook is one test of a flag.
#ifndef HPCM_PROFILE_RECORDER_H
#define HPCM_PROFILE_RECORDER_H

#include "profile/record.h"

#include <hpcm/call_site.h>

#include <string_view>

namespace hpcm::profile {

#ifdef HPCM_WITHOUT_PROFILE
inline bool isOn() { return false; }
#else
extern HPCM_EXPORT bool isRecording;
inline bool isOn() { return __builtin_expect(isRecording, false); }
#endif

enum class Work { Messaging, DeviceCall, Kernel };

/// Times a call. The time of a span inside it is that span's alone.
class Span {
public:
  /// The texts must last as long as the process. With a null name, nothing is timed.
  // NOLINTNEXTLINE(*-member-init): begin() sets the rest, which costs nothing when it is off.
  Span(Work work, const char *name, const char *const &site = hpcm_call_site) {
    if (isOn())
      begin(work, name, site);
  }
  Span(const Span &) = delete;
  ~Span() {
    if (__builtin_expect(entry != nullptr, false))
      end();
  }

private:
  friend class Recorder;
  [[gnu::cold]] HPCM_EXPORT void begin(Work work, const char *name, const char *site) noexcept;
  [[gnu::cold]] HPCM_EXPORT void end() noexcept;

  Entry *entry = nullptr;
  Span *outer;
  const char *site;
  Nanoseconds start;
  std::uint64_t bytes;
};

// Call these only if isOn().

/// For the span that this thread is in.
[[gnu::cold]] HPCM_EXPORT void recordBytes(std::uint64_t bytes) noexcept;
/// `peer` is a rank of the world.
[[gnu::cold]] HPCM_EXPORT void recordSend(int peer, std::uint64_t bytes) noexcept;
/// For the call that posted the receive, which may have returned long ago.
[[gnu::cold]] HPCM_EXPORT void recordReceive(const char *function, const char *site,
                                             std::uint64_t bytes) noexcept;

/// An NVTX range that has begun. Null in `entry` stands for none.
struct Range {
  Entry *entry = nullptr;
  Nanoseconds start = 0;
};
HPCM_EXPORT Range beginRange(std::string_view name) noexcept;
HPCM_EXPORT void endRange(Range range, Event::Shape shape) noexcept;

/// A launch on a GPU, whose time is known only later, if at all. Null if it cannot be recorded.
HPCM_EXPORT Entry *countLaunch(const char *kernel, const char *site) noexcept;
/// `stream` numbers a track of the timeline, and is less than Event::mostStreams.
HPCM_EXPORT void timeLaunch(Entry *launch, std::size_t stream, Nanoseconds start,
                            Nanoseconds duration) noexcept;

inline void noteBytes(std::uint64_t bytes) {
  if (isOn())
    recordBytes(bytes);
}

} // namespace hpcm::profile

#endif
