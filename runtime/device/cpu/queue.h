// The state behind the cpu device's streams and events. The caller of each function holds the turn.
#pragma once

#include "device/cpu/deferred.h"
#include "device/cpu/streams.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>

namespace hpcm::cpu {

using Clock = std::chrono::steady_clock;

constexpr int leastPriority = 0, greatestPriority = -5;

struct Capture {
  Graph graph;
  const struct Stream *origin = nullptr;
  bool invalidated = false;
};

struct Stream {
  unsigned flags = hpcmStreamDefault;
  int priority = leastPriority;
  // While it is captured: the nodes that its next work follows.
  std::shared_ptr<Capture> capture = {};
  Nodes last = {};
  // In strict mode: its work, which may have run by now.
  std::deque<deferred::Ticket> issued = {};
  bool isForMessages = false;

  deferred::Ticket latest() const { return issued.empty() ? 0 : issued.back(); }
};

struct Event {
  unsigned flags = hpcmEventDefault;
  std::optional<Clock::time_point> recorded;
  // If it was last recorded in a capture that goes on: the nodes that it stands for.
  std::weak_ptr<Capture> capture;
  Nodes last;
  // In strict mode: the work that records it.
  deferred::Ticket ticket = 0;
  bool isInGraph = false;
};

inline bool isLegacy(hpcmStream_t handle) { return !handle || handle == hpcmStreamLegacy; }

struct Queue {
  // Recursive, since a host function runs under it and may make calls.
  std::recursive_mutex mutex;
  std::uintptr_t nextHandle = 0x100;
  Stream legacy;
  std::unordered_map<hpcmStream_t, Stream> streams;
  std::unordered_map<hpcmEvent_t, Event> events;
  // Read without the turn, so that a launch pays nothing for graphs.
  std::atomic<unsigned> captures = 0;

  Stream *find(hpcmStream_t handle) {
    if (isLegacy(handle))
      return &legacy;
    if (handle == hpcmStreamPerThread) {
      static thread_local constinit hpcmStream_t own = nullptr;
      if (!own)
        own = newHandle<hpcmStream_t>();
      return &streams[own];
    }
    auto found = streams.find(handle);
    return found == streams.end() ? nullptr : &found->second;
  }

  Event *find(hpcmEvent_t handle) {
    auto found = events.find(handle);
    return found == events.end() ? nullptr : &found->second;
  }
};

Queue &queue();

// For strict mode. The work also follows `event`.
deferred::Ticket defer(Stream &stream, Work work, const char *site, deferred::Ticket event = 0);

inline hpcmError_t validIf(bool valid) {
  return valid ? hpcmSuccess : hpcmErrorInvalidResourceHandle;
}

inline hpcmError_t invalidate(Capture &capture, hpcmError_t error) {
  capture.invalidated = true;
  return error;
}

// For a call that waits for other streams, which it cannot do while they are captured.
hpcmError_t invalidateCaptures(bool onlyBlocking, hpcmError_t error);

// Takes the turn itself, and calls act(stream) if the stream can take work.
template <class Act>
hpcmError_t withStream(hpcmStream_t handle, Act act) {
  const auto turn = takeTurn();
  Stream *stream = queue().find(handle);
  if (!stream)
    return hpcmErrorInvalidResourceHandle;
  if (stream->capture && stream->capture->invalidated)
    return hpcmErrorStreamCaptureInvalidated;
  if (isLegacy(handle))
    if (const hpcmError_t error = invalidateCaptures(true, hpcmErrorStreamCaptureImplicit))
      return error;
  return act(*stream);
}

} // namespace hpcm::cpu
