// Events on the cpu device.
#include "device/cpu/queue.h"
#include "device/shared/errors.h"

#include <hpcm/cpu/strict.h>

namespace hpcm::cpu {

void stamp(hpcmEvent_t event) {
  if (Event *found = queue().find(event))
    *found = {found->flags, Clock::now(), {}, {}, found->ticket, found->isInGraph};
}

void noteInGraph(hpcmEvent_t event) {
  if (Event *found = queue().find(event))
    found->isInGraph = true;
}

} // namespace hpcm::cpu

namespace hpcm::device::backend {

using namespace cpu;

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

} // namespace hpcm::device::backend
