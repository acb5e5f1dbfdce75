#include "device/cpu/streams.h"

#include "device/cpu/deferred.h"
#include "device/cpu/strict_memory.h"
#include "device/messages/backend.h"
#include "device/shared/errors.h"

#include <hpcm/cpu/runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace hpcm::cpu {
namespace {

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

bool isLegacy(hpcmStream_t handle) { return !handle || handle == hpcmStreamLegacy; }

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

// Never destroyed, since programs make calls from the destructors of their own globals.
Queue &queue() {
  static Queue &instance = *new Queue;
  return instance;
}

hpcmError_t validIf(bool valid) { return valid ? hpcmSuccess : hpcmErrorInvalidResourceHandle; }

template <class T>
hpcmError_t readStream(hpcmStream_t handle, T Stream::*field, T *value) {
  if (!value)
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  const Stream *stream = queue().find(handle);
  if (stream)
    *value = stream->*field;
  return validIf(stream != nullptr);
}

hpcmError_t invalidate(Capture &capture, hpcmError_t error) {
  capture.invalidated = true;
  return error;
}

// For a call that waits for other streams, which it cannot do while they are captured.
hpcmError_t invalidateCaptures(bool onlyBlocking, hpcmError_t error) {
  hpcmError_t result = hpcmSuccess;
  if (queue().captures != 0)
    for (auto &[handle, stream] : queue().streams)
      if (stream.capture && !(onlyBlocking && stream.flags == hpcmStreamNonBlocking))
        result = invalidate(*stream.capture, error);
  return result;
}

// Calls act(stream), holding the turn, if the stream can take work.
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

// The legacy stream and the blocking ones each wait for the other's earlier work.
deferred::Ticket defer(Stream &stream, Work work, const char *site, deferred::Ticket event = 0) {
  // As on a GPU, a stream that is this far ahead makes the host wait.
  constexpr size_t mostIssued = 1024;
  std::vector<deferred::Ticket> after = {stream.latest(), event};
  if (&stream == &queue().legacy) {
    for (const auto &[handle, other] : queue().streams)
      if (other.flags != hpcmStreamNonBlocking)
        after.push_back(other.latest());
  } else if (stream.flags != hpcmStreamNonBlocking) {
    after.push_back(queue().legacy.latest());
  }
  const deferred::Ticket ticket =
      deferred::add({std::move(work), std::move(after), site, stream.isForMessages});
  stream.issued.push_back(ticket);
  if (stream.issued.size() > mostIssued) {
    const deferred::Ticket oldest = stream.issued.front();
    stream.issued.pop_front();
    deferred::runUpTo(oldest);
  }
  return ticket;
}

// A kernel that has only now run may have trapped.
hpcmError_t finish(Stream &stream) {
  if (isStrict)
    deferred::runUpTo(defer(stream, [] {}, nullptr));
  return device::stickyError();
}

void beginCapture(Stream &stream) {
  stream.capture = std::make_shared<Capture>();
  stream.capture->origin = &stream;
  ++queue().captures;
}

// Frees all the streams of the capture that began in `origin`.
hpcmError_t endCapture(Stream &origin, Graph &graph) {
  const std::shared_ptr<Capture> capture = origin.capture;
  graph = std::move(capture->graph);
  // Nodes come after those that they follow, so one pass backwards finds all that is joined.
  Nodes joined = origin.last;
  for (const auto &[handle, node] : graph | std::views::reverse)
    if (joined.contains(handle))
      joined.insert(node.after.begin(), node.after.end());
  for (auto &[handle, stream] : queue().streams)
    if (stream.capture == capture) {
      stream.capture = nullptr;
      stream.last.clear();
    }
  --queue().captures;
  if (capture->invalidated)
    return hpcmErrorStreamCaptureInvalidated;
  return joined.size() == graph.size() ? hpcmSuccess : hpcmErrorStreamCaptureUnjoined;
}

} // namespace

std::unique_lock<std::recursive_mutex> takeTurn() {
  if (inKernel())
    fail("a kernel cannot launch kernels or use streams on the cpu device");
  return std::unique_lock(queue().mutex);
}

std::uintptr_t nextHandle() { return queue().nextHandle++; }

hpcmError_t enqueue(hpcmStream_t stream, hpcmGraphNodeType type, const Work &work,
                    const char *site) {
  return withStream(stream, [&](Stream &found) {
    if (!found.capture) {
      if (isStrict)
        defer(found, work, site);
      else
        work();
      return hpcmSuccess;
    }
    auto *const node = newHandle<hpcmGraphNode_t>();
    found.capture->graph[node] = {type, work, std::exchange(found.last, {node})};
    return hpcmSuccess;
  });
}

bool runsAtOnce(hpcmStream_t stream) { return !isStrict && !isCapturing(stream); }

void finishWork(hpcmStream_t stream) {
  const auto turn = takeTurn();
  if (Stream *found = queue().find(stream); found && !found->capture)
    finish(*found);
}

void finishAllWork() {
  const auto turn = takeTurn();
  deferred::runAll();
}

bool beginDeviceWork() {
  if (inKernel())
    return false;
  takeTurn().release();
  deferred::runAll();
  strict::openDevice();
  return true;
}

void endDeviceWork() {
  strict::closeDevice();
  queue().mutex.unlock();
}

hpcmError_t checkStream(hpcmStream_t stream) {
  const auto turn = takeTurn();
  return validIf(queue().find(stream) != nullptr);
}

bool isCapturing(hpcmStream_t stream) {
  if (queue().captures == 0)
    return false;
  const auto turn = takeTurn();
  const Stream *found = queue().find(stream);
  return found && found->capture;
}

hpcmError_t captureWork(Work &work, const std::function<hpcmError_t(hpcmStream_t)> &issue) {
  const auto turn = takeTurn();
  auto *const handle = newHandle<hpcmStream_t>();
  Stream &stream = queue().streams[handle] = {hpcmStreamNonBlocking};
  beginCapture(stream);
  const hpcmError_t error = issue(handle);
  Graph pieces;
  endCapture(stream, pieces);
  queue().streams.erase(handle);
  if (error == hpcmSuccess)
    work = [pieces = std::move(pieces)] {
      for (const auto &[name, piece] : pieces)
        piece.work();
    };
  return error;
}

void stamp(hpcmEvent_t event) {
  if (Event *found = queue().find(event))
    *found = {found->flags, Clock::now(), {}, {}, found->ticket, found->isInGraph};
}

void noteInGraph(hpcmEvent_t event) {
  if (Event *found = queue().find(event))
    found->isInGraph = true;
}

void destroyStreams() {
  const auto turn = takeTurn();
  deferred::runAll();
  queue().streams.clear();
  queue().events.clear();
  queue().captures = 0;
  destroyGraphs();
}

} // namespace hpcm::cpu

namespace hpcm::device::backend {

using namespace cpu;

hpcmError_t streamCreateWithPriority(hpcmStream_t *stream, unsigned flags, int priority) {
  if (!stream || flags > hpcmStreamNonBlocking)
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  *stream = newHandle<hpcmStream_t>();
  queue().streams[*stream] = {flags, std::clamp(priority, greatestPriority, leastPriority)};
  return hpcmSuccess;
}

hpcmError_t createMessageStream(hpcmStream_t *stream) {
  const auto turn = takeTurn();
  const hpcmError_t error = streamCreateWithPriority(stream, hpcmStreamNonBlocking, 0);
  queue().streams[*stream].isForMessages = true;
  return error;
}

hpcmError_t deviceGetStreamPriorityRange(int *least, int *greatest) {
  if (least)
    *least = leastPriority;
  if (greatest)
    *greatest = greatestPriority;
  return hpcmSuccess;
}

hpcmError_t streamGetFlags(hpcmStream_t stream, unsigned *flags) {
  return readStream(stream, &Stream::flags, flags);
}

hpcmError_t streamGetPriority(hpcmStream_t stream, int *priority) {
  return readStream(stream, &Stream::priority, priority);
}

hpcmError_t streamDestroy(hpcmStream_t stream) {
  const auto turn = takeTurn();
  finishWork(stream);
  auto found = queue().streams.find(stream);
  if (found == queue().streams.end())
    return hpcmErrorInvalidResourceHandle;
  if (Stream &doomed = found->second; doomed.capture && doomed.capture->origin == &doomed) {
    Graph dropped;
    endCapture(doomed, dropped);
  }
  queue().streams.erase(found);
  return hpcmSuccess;
}

hpcmError_t streamSynchronize(hpcmStream_t stream) {
  return withStream(stream, [](Stream &found) {
    return found.capture ? invalidate(*found.capture, hpcmErrorStreamCaptureUnsupported)
                         : finish(found);
  });
}

hpcmError_t streamQuery(hpcmStream_t stream) { return streamSynchronize(stream); }

hpcmError_t deviceSynchronize() {
  const auto turn = takeTurn();
  if (const hpcmError_t error = invalidateCaptures(false, hpcmErrorStreamCaptureUnsupported))
    return error;
  deferred::runAll();
  return stickyError();
}

// Waiting for a captured event draws the stream into that capture.
hpcmError_t streamWaitEvent(hpcmStream_t stream, hpcmEvent_t event, unsigned flags) {
  if (flags != 0)
    return hpcmErrorInvalidValue;
  return withStream(stream, [&](Stream &waiting) {
    const Event *found = queue().find(event);
    const std::shared_ptr<Capture> capture = found ? found->capture.lock() : nullptr;
    if (isStrict && found && !capture) {
      const deferred::Ticket recording = found->ticket;
      if (found->isInGraph)
        deferred::runAll();
      defer(waiting, [] {}, nullptr, recording);
    }
    if (!capture)
      return validIf(found != nullptr);
    if (isLegacy(stream))
      return invalidate(*capture, hpcmErrorStreamCaptureImplicit);
    if (waiting.capture && waiting.capture != capture)
      return invalidate(*waiting.capture, hpcmErrorStreamCaptureMerge);
    waiting.capture = capture;
    waiting.last.insert(found->last.begin(), found->last.end());
    return hpcmSuccess;
  });
}

hpcmError_t streamAddCallback(hpcmStream_t stream, hpcmStreamCallback_t callback, void *data,
                              unsigned flags) {
  if (!callback || flags != 0)
    return hpcmErrorInvalidValue;
  return withStream(stream, [&](Stream &found) {
    if (found.capture)
      return invalidate(*found.capture, hpcmErrorStreamCaptureUnsupported);
    return enqueue(stream, hpcmGraphNodeTypeHost, [=] { callback(stream, hpcmSuccess, data); });
  });
}

hpcmError_t launchHostFunc(hpcmStream_t stream, hpcmHostFn_t function, void *data) {
  return function ? enqueue(stream, hpcmGraphNodeTypeHost, [=] { function(data); })
                  : hpcmErrorInvalidValue;
}

hpcmError_t eventCreateWithFlags(hpcmEvent_t *event, unsigned flags) {
  if (!event || flags > (hpcmEventBlockingSync | hpcmEventDisableTiming | hpcmEventInterprocess))
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  *event = newHandle<hpcmEvent_t>();
  queue().events[*event].flags = flags;
  return hpcmSuccess;
}

hpcmError_t eventRecord(hpcmEvent_t event, hpcmStream_t stream) {
  return withStream(stream, [&](Stream &recording) {
    Event *found = queue().find(event);
    if (!found)
      return hpcmErrorInvalidResourceHandle;
    if (recording.capture) {
      *found = {found->flags, std::nullopt, recording.capture, recording.last, 0, found->isInGraph};
    } else if (isStrict) {
      // Only the last of its recordings counts.
      const auto own = std::make_shared<deferred::Ticket>();
      const auto record = [event, own] {
        if (const Event *now = queue().find(event); now && now->ticket == *own)
          stamp(event);
      };
      found->capture.reset();
      *own = found->ticket = defer(recording, record, nullptr);
    } else {
      stamp(event);
    }
    return hpcmSuccess;
  });
}

hpcmError_t eventDestroy(hpcmEvent_t event) {
  const auto turn = takeTurn();
  return validIf(queue().events.erase(event) != 0);
}

hpcmError_t eventSynchronize(hpcmEvent_t event) {
  const auto turn = takeTurn();
  const Event *found = queue().find(event);
  if (const std::shared_ptr<Capture> capture = found ? found->capture.lock() : nullptr)
    return invalidate(*capture, hpcmErrorCapturedEvent);
  if (!found)
    return hpcmErrorInvalidResourceHandle;
  if (found->isInGraph)
    deferred::runAll();
  else
    deferred::runUpTo(found->ticket);
  return stickyError();
}

hpcmError_t eventQuery(hpcmEvent_t event) { return eventSynchronize(event); }

hpcmError_t eventElapsedTime(float *milliseconds, hpcmEvent_t start, hpcmEvent_t end) {
  if (!milliseconds)
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  const Event *first = queue().find(start), *last = queue().find(end);
  for (const Event *event : {first, last})
    if (event && deferred::isPending(event->ticket))
      return hpcmErrorNotReady;
  for (const Event *event : {first, last})
    if (!event || !event->recorded || (event->flags & hpcmEventDisableTiming))
      return hpcmErrorInvalidResourceHandle;
  *milliseconds =
      std::chrono::duration<float, std::milli>(*last->recorded - *first->recorded).count();
  return hpcmSuccess;
}

} // namespace hpcm::device::backend

using namespace hpcm::cpu;
using hpcm::device::checked;

// The modes differ in which calls are refused meanwhile for being unsafe. Here all are safe.
hpcmError_t hpcmStreamBeginCapture(hpcmStream_t stream, hpcmStreamCaptureMode mode) {
  return checked([&] {
    if (unsigned(mode) > hpcmStreamCaptureModeRelaxed)
      return hpcmErrorInvalidValue;
    if (isLegacy(stream))
      return hpcmErrorStreamCaptureUnsupported;
    return withStream(stream, [](Stream &found) {
      if (found.capture)
        return hpcmErrorIllegalState;
      beginCapture(found);
      return hpcmSuccess;
    });
  });
}

hpcmError_t hpcmStreamEndCapture(hpcmStream_t stream, hpcmGraph_t *graph) {
  return checked([&] {
    const auto turn = takeTurn();
    Stream *found = queue().find(stream);
    if (!found || !found->capture)
      return found ? hpcmErrorIllegalState : hpcmErrorInvalidResourceHandle;
    if (found->capture->origin != found)
      return invalidate(*found->capture, hpcmErrorStreamCaptureUnmatched);
    Graph captured;
    const hpcmError_t error = endCapture(*found, captured);
    if (graph)
      *graph = error == hpcmSuccess ? adopt(std::move(captured)) : nullptr;
    return error;
  });
}

hpcmError_t hpcmStreamIsCapturing(hpcmStream_t stream, hpcmStreamCaptureStatus *status) {
  return checked([&] {
    const auto turn = takeTurn();
    const Stream *found = queue().find(stream);
    if (!found || !status)
      return found ? hpcmErrorInvalidValue : hpcmErrorInvalidResourceHandle;
    *status = !found->capture               ? hpcmStreamCaptureStatusNone
              : found->capture->invalidated ? hpcmStreamCaptureStatusInvalidated
                                            : hpcmStreamCaptureStatusActive;
    return hpcmSuccess;
  });
}
