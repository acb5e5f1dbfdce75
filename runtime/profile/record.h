// What one rank has measured: a file of fixed size that the launcher makes and the rank maps. So
// memory is bounded, and the figures outlive a rank that is killed.
#ifndef HPCM_PROFILE_RECORD_H
#define HPCM_PROFILE_RECORD_H

#include <array>
#include <chrono>
#include <cstdint>
#include <span>

namespace hpcm::profile {

/// The folder of the records, each named by its rank. Private to the launcher and the runtime.
inline constexpr const char *folderVariable = "HPCM_LAUNCHER_PROFILE";

using Nanoseconds = std::int64_t;

inline Nanoseconds now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Where the threads of a rank do several of these at once, the time goes to the last.
enum class Activity : std::uint32_t { Compute, Waiting, Copies, Kernels };
inline constexpr std::size_t activityCount = 4;

/// One function or GPU kernel at one source line, or one name of an NVTX range.
struct Entry {
  enum class Kind : std::uint32_t { Call, Range, Launch };
  /// Offsets into the record's text.
  std::uint32_t name, site;
  Activity activity;
  /// How many threads are in it. `time` lacks their ends, and has their starts subtracted.
  std::uint32_t open;
  std::uint64_t calls, bytes, time;
  Kind kind;
  /// Of a launch, whose `time` is the device's: how many of its calls that covers.
  std::uint64_t timedCalls;
};

struct Event {
  enum class Shape : std::uint32_t { Nested, Overlapping, Instant };
  /// The numbers of threads from this one on stand for streams of a GPU.
  static constexpr std::uint16_t mostStreams = 256, firstStream = UINT16_MAX - mostStreams + 1;

  Nanoseconds start, duration;
  std::uint64_t bytes;
  std::uint16_t entry, thread;
  Shape shape;
};

struct Traffic {
  std::uint64_t messages, bytes;
};

/// A Traffic for each rank follows it, and then the events.
struct Record {
  /// Changes with the layout. A rank whose runtime has another records nothing.
  static constexpr std::uint64_t currentMagic = 0x0231'666f'7270'6368;
  static constexpr std::uint32_t mostEntries = 4096;

  static std::size_t sizeFor(std::size_t ranks, std::size_t events) {
    return sizeof(Record) + ranks * sizeof(Traffic) + events * sizeof(Event);
  }
  std::span<Traffic> traffic() { return {reinterpret_cast<Traffic *>(this + 1), ranks}; }
  std::span<Event> events() {
    return {reinterpret_cast<Event *>(traffic().data() + ranks), eventCapacity};
  }

  /// Gives the time since the last change to what the rank has been doing.
  void advance(Nanoseconds until) {
    std::size_t doing = activityCount - 1;
    while (doing > 0 && threadsIn[doing] == 0)
      --doing;
    if (until > lastChange) {
      time[doing] += until - lastChange;
      lastChange = until;
    }
  }

  /// Ends the calls that a process was in when it ended.
  void close(Nanoseconds end) {
    advance(end);
    threadsIn = {};
    for (Entry &entry : entries) {
      entry.time += entry.open * static_cast<std::uint64_t>(lastChange);
      entry.open = 0;
    }
  }

  std::uint64_t magic;
  std::uint32_t ranks, eventCapacity;
  std::uint32_t entryCount, textBytes, eventCount;
  /// Still set after the job if the process did not leave through exit().
  std::uint32_t isRunning;
  /// 0 until a process has mapped the record.
  Nanoseconds start;
  Nanoseconds lastChange;
  /// From this time on, the events are only the longest.
  Nanoseconds thinnedFrom;
  std::uint64_t eventsLeftOut;
  std::array<Nanoseconds, activityCount> time;
  std::array<std::uint32_t, activityCount> threadsIn;
  std::array<Entry, mostEntries> entries;
  std::array<char, 256 << 10> text;
};

} // namespace hpcm::profile

#endif
