#include "device/cpu/streams.h"

#include "device/cpu/queue.h"
#include "device/cpu/strict_memory.h"
#include "device/messages/backend.h"
#include "device/shared/errors.h"

#include <hpcm/cpu/runtime.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace hpcm::cpu {
namespace {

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

// Never destroyed, since programs make calls from the destructors of their own globals.
Queue &queue() {
  static Queue &instance = *new Queue;
  return instance;
}

hpcmError_t invalidateCaptures(bool onlyBlocking, hpcmError_t error) {
  hpcmError_t result = hpcmSuccess;
  if (queue().captures != 0)
    for (auto &[handle, stream] : queue().streams)
      if (stream.capture && !(onlyBlocking && stream.flags == hpcmStreamNonBlocking))
        result = invalidate(*stream.capture, error);
  return result;
}

// The legacy stream and the blocking ones each wait for the other's earlier work.
deferred::Ticket defer(Stream &stream, Work work, const char *site, deferred::Ticket event) {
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
