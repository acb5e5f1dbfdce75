#include "optimize/window.h"

#include "optimize/halves.h"
#include "optimize/per_thread.h"
#include "optimize/setting.h"

#include <hpcm/optimize.h>

#include <array>
#include <cstring>

namespace hpcm::optimize {

__thread int deferDepth = 0;
__thread unsigned pairsBegun = 0;

namespace {

/// The calls in the program's order. They finish in that order too, as they did when they blocked,
/// so the last status wins and no wait can be for something that the program does later.
class Window {
public:
  bool empty() const { return first == end; }

  void add(Deferred &call) {
    if (end - first == calls.size() || bytes + call.bytes > mostDeferredBytes)
      finishAll();
    finishClashes(call.reads, call.writes);
    bytes += call.bytes;
    at(end++) = &call;
    if (!HPCM_Starting() || !call.canStartLater)
      startAll();
  }

  void startAll() {
    while (started != end)
      at(started++)->start();
  }

  void leave() {
    startAll();
    std::size_t stop = first;
    for (left = std::max(left, first); left != end; ++left)
      if (!at(left)->leave())
        stop = left + 1;
    finishUpTo(stop);
  }

  void finishAll() { finishUpTo(end); }

  void finishClashes(Region reads, Region writes) {
    finishThroughLast([&](const Deferred &earlier, bool) {
      return earlier.writes.overlaps(reads) || earlier.writes.overlaps(writes) ||
             earlier.reads.overlaps(writes) || earlier.statuses.overlaps(reads) ||
             earlier.statuses.overlaps(writes);
    });
  }

  void move(const void *variable, void *copy, std::size_t size) {
    const Region old = Region::of(variable, size);
    const auto isStuck = [&](const Held &held, bool inUse) {
      return held.overlaps(old) && (inUse || !old.contains(held));
    };
    // Finishing one call starts all, which may then be stuck too.
    while (finishThroughLast([&](const Deferred &call, bool isStarted) {
      return isStuck(call.reads, isStarted) || isStuck(call.writes, isStarted) ||
             isStuck(call.statuses, false);
    })) {
    }
    std::memcpy(copy, variable, size);
    const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(copy) - old.lower;
    for (std::size_t place = first; place != end; ++place)
      for (Held *held : {&at(place)->reads, &at(place)->writes, &at(place)->statuses})
        if (held->overlaps(old)) {
          held->lower += distance;
          held->upper += distance;
          held->distance += static_cast<std::ptrdiff_t>(distance);
        }
  }

private:
  Deferred *&at(std::size_t place) { return calls[place % calls.size()]; }

  template <class Test>
  bool finishThroughLast(Test test) {
    for (std::size_t stop = end; stop != first; --stop)
      if (test(*at(stop - 1), stop <= started)) {
        finishUpTo(stop);
        return true;
      }
    return false;
  }

  void finishUpTo(std::size_t stop) {
    if (first < stop)
      startAll();
    while (first < stop) {
      Deferred &call = *at(first++);
      bytes -= call.bytes;
      call.finish();
    }
  }

  /// Each new call is compared with all of them. A 3D stencil makes 52.
  std::array<Deferred *, 128> calls{};
  /// Places in the thread's endless sequence of calls.
  std::size_t first = 0, left = 0, started = 0, end = 0;
  std::size_t bytes = 0;
};

Window &window() { return PerThread<Window>::get(); }

} // namespace

void finishClashes(Region reads, Region writes) noexcept { window().finishClashes(reads, writes); }
void defer(Deferred &call) noexcept { window().add(call); }
void startAll() noexcept {
  if (Window *own = PerThread<Window>::find())
    own->startAll();
}

bool hasDeferred() noexcept {
  const Window *own = PerThread<Window>::find();
  return own && !own->empty();
}

void finishAll() noexcept {
  if (Window *own = PerThread<Window>::find(); own && !own->empty())
    own->finishAll();
}

void moveVariable(const void *variable, void *copy, std::size_t bytes) noexcept {
  if (Window *own = PerThread<Window>::find())
    own->move(variable, copy, bytes);
  else
    std::memcpy(copy, variable, bytes);
}

} // namespace hpcm::optimize

using namespace hpcm::optimize;

void(HPCM_Defer_begin)() {
  if (isOn() && deferDepth++ == 0)
    ++pairsBegun;
}

void(HPCM_Defer_end)() {
  if (deferDepth == 0)
    return;
  --deferDepth;
  if (HPCM_Starting())
    checkStillInFirstHalf();
  if (Window *own = PerThread<Window>::find(); own && deferDepth == 0)
    own->leave();
}

void(HPCM_Complete)() {
  if (deferDepth == 0)
    finishAll();
}

int hpcm_deferring() { return deferDepth > 0 ? 1 : 0; }
