// Streams on the cpu device. Work runs as soon as it is given, one piece at a time, which is an
// order that CUDA allows; in strict mode, only when something waits for it. A stream that is being
// captured adds it to a graph instead.
#pragma once

#include "device/cpu/graph.h"

#include <cstdint>
#include <mutex>

namespace hpcm::cpu {

// One thread at a time runs work, or changes streams.
std::unique_lock<std::recursive_mutex> takeTurn();

// Handles are numbers that are never reused, so a stale one is always an error. The caller holds
// the turn.
std::uintptr_t nextHandle();
template <class Handle>
Handle newHandle() {
  return reinterpret_cast<Handle>(nextHandle());
}

// Every launch, copy and event goes through here. Unless it runs at once, `work` must own all that
// it needs.
hpcmError_t enqueue(hpcmStream_t stream, hpcmGraphNodeType type, const Work &work,
                    const char *site = hpcm_call_site);
bool runsAtOnce(hpcmStream_t stream);

// Unlike the public calls that wait, these do not disturb a capture.
void finishWork(hpcmStream_t stream);
void finishAllWork();

// Whether the stream exists. Unlike a query, this does not disturb a capture.
hpcmError_t checkStream(hpcmStream_t stream);

bool isCapturing(hpcmStream_t stream);

// Gives, as one piece, the work that `issue` puts on the stream that it is passed.
hpcmError_t captureWork(Work &work, const std::function<hpcmError_t(hpcmStream_t)> &issue);

// Notes the time in an event, if it still exists. The caller holds the turn.
void stamp(hpcmEvent_t event);

// A graph records this event, so waiting for it must wait for any launch of a graph.
void noteInGraph(hpcmEvent_t event);

// Forgets every stream, event and graph.
void destroyStreams();

// Whether the calling thread is running a kernel.
HPCM_EXPORT bool inKernel();

} // namespace hpcm::cpu
