#include "device/cpu/streams.h"

#include <hpcm/cpu/runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace hpcm::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int leastPriority = 0, greatestPriority = -5;

struct Stream {
  unsigned flags = hpcmStreamDefault;
  int priority = leastPriority;
};

struct Event {
  unsigned flags = hpcmEventDefault;
  std::optional<Clock::time_point> recorded;
};

// Handles are numbers that are never reused, so a stale one is always an error.
struct Queue {
  // Recursive, since a host function runs under it and may make calls.
  std::recursive_mutex mutex;
  std::uintptr_t nextHandle = 0x100;
  std::unordered_map<hpcmStream_t, Stream> streams;
  std::unordered_map<hpcmEvent_t, Event> events;

  const Stream *find(hpcmStream_t handle) const {
    static constexpr Stream builtIn;
    if (!handle || handle == hpcmStreamLegacy || handle == hpcmStreamPerThread)
      return &builtIn;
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

// Once this returns, all earlier work of every thread has finished.
std::unique_lock<std::recursive_mutex> takeTurn() {
  if (inKernel())
    fail("a kernel cannot launch kernels or use streams on the cpu device");
  return std::unique_lock(queue().mutex);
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

} // namespace

hpcmError_t enqueue(hpcmStream_t stream, const std::function<void()> &work) {
  const auto turn = takeTurn();
  if (!queue().find(stream))
    return hpcmErrorInvalidResourceHandle;
  work();
  return hpcmSuccess;
}

void destroyStreams() {
  const auto turn = takeTurn();
  queue().streams.clear();
  queue().events.clear();
}

} // namespace hpcm::cpu

namespace hpcm::device::backend {

using namespace cpu;

hpcmError_t streamCreateWithPriority(hpcmStream_t *stream, unsigned flags, int priority) {
  if (!stream || flags > hpcmStreamNonBlocking)
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  *stream = reinterpret_cast<hpcmStream_t>(queue().nextHandle++);
  queue().streams[*stream] = {flags, std::clamp(priority, greatestPriority, leastPriority)};
  return hpcmSuccess;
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
  return validIf(queue().streams.erase(stream) != 0);
}

hpcmError_t streamSynchronize(hpcmStream_t stream) {
  return enqueue(stream, [] {});
}

hpcmError_t streamQuery(hpcmStream_t stream) { return streamSynchronize(stream); }

hpcmError_t deviceSynchronize() { return streamSynchronize(nullptr); }

hpcmError_t streamWaitEvent(hpcmStream_t stream, hpcmEvent_t event, unsigned flags) {
  if (flags != 0)
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  return validIf(queue().find(stream) && queue().find(event));
}

hpcmError_t streamAddCallback(hpcmStream_t stream, hpcmStreamCallback_t callback, void *data,
                              unsigned flags) {
  if (!callback || flags != 0)
    return hpcmErrorInvalidValue;
  return enqueue(stream, [=] { callback(stream, hpcmSuccess, data); });
}

hpcmError_t launchHostFunc(hpcmStream_t stream, hpcmHostFn_t function, void *data) {
  return function ? enqueue(stream, [=] { function(data); }) : hpcmErrorInvalidValue;
}

hpcmError_t eventCreateWithFlags(hpcmEvent_t *event, unsigned flags) {
  if (!event || flags > (hpcmEventBlockingSync | hpcmEventDisableTiming | hpcmEventInterprocess))
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  *event = reinterpret_cast<hpcmEvent_t>(queue().nextHandle++);
  queue().events[*event].flags = flags;
  return hpcmSuccess;
}

hpcmError_t eventRecord(hpcmEvent_t event, hpcmStream_t stream) {
  const auto turn = takeTurn();
  Event *found = queue().find(event);
  return found ? enqueue(stream, [found] { found->recorded = Clock::now(); }) : validIf(false);
}

hpcmError_t eventDestroy(hpcmEvent_t event) {
  const auto turn = takeTurn();
  return validIf(queue().events.erase(event) != 0);
}

hpcmError_t eventSynchronize(hpcmEvent_t event) {
  const auto turn = takeTurn();
  return validIf(queue().find(event) != nullptr);
}

hpcmError_t eventQuery(hpcmEvent_t event) { return eventSynchronize(event); }

hpcmError_t eventElapsedTime(float *milliseconds, hpcmEvent_t start, hpcmEvent_t end) {
  if (!milliseconds)
    return hpcmErrorInvalidValue;
  const auto turn = takeTurn();
  const Event *first = queue().find(start), *last = queue().find(end);
  for (const Event *event : {first, last})
    if (!event || !event->recorded || (event->flags & hpcmEventDisableTiming))
      return hpcmErrorInvalidResourceHandle;
  *milliseconds =
      std::chrono::duration<float, std::milli>(*last->recorded - *first->recorded).count();
  return hpcmSuccess;
}

} // namespace hpcm::device::backend
