// The deferred calls of a thread, for any messaging back end: their order, and their clashes.
#ifndef HPCM_OPTIMIZE_WINDOW_H
#define HPCM_OPTIMIZE_WINDOW_H

#include "optimize/region.h"

#include <hpcm/call_site.h>

namespace hpcm::optimize {

/// Memory of the program that a deferred call holds. It may move with a variable that is kept.
struct Held : Region {
  Held() = default;
  Held(Region region) : Region(region) {}

  template <class T>
  T *moved(T *original) const {
    return reinterpret_cast<T *>(reinterpret_cast<std::uintptr_t>(original) + distance);
  }

  std::ptrdiff_t distance = 0;
};

/// A call whose arguments have been checked. A failure in these functions ends the job.
class Deferred {
public:
  /// It may let go of `reads`, if it has no further need of them.
  virtual void start() noexcept = 0;
  /// The program goes on to compute. Returns false if the call would hold other ranks up then.
  virtual bool leave() noexcept { return true; }
  /// Waits, fills the statuses, and destroys the object.
  virtual void finish() noexcept = 0;

  Held reads, writes, statuses;
  /// Of the runtime's own memory.
  std::size_t bytes = 0;
  /// Whether its buffers can still move, and the start wait, if a first half asks for that.
  bool canStartLater = true;

protected:
  ~Deferred() = default;
};

/// The most of the runtime's own memory that a thread's deferred calls take.
inline constexpr std::size_t mostDeferredBytes = std::size_t(32) << 20;

/// How many pairs of HPCM_Defer_begin and HPCM_Defer_end this thread is in.
extern HPCM_EXPORT __thread int deferDepth __attribute__((tls_model("initial-exec")));
/// How many outermost pairs it has begun.
extern HPCM_EXPORT __thread unsigned pairsBegun __attribute__((tls_model("initial-exec")));

/// Finishes the calls that a call with these buffers must follow.
HPCM_EXPORT void finishClashes(Region reads, Region writes) noexcept;
/// Takes the next call, and starts it now or at the end of this first half.
HPCM_EXPORT void defer(Deferred &call) noexcept;
/// Starts the calls that were waiting for the end of a first half.
HPCM_EXPORT void startAll() noexcept;
HPCM_EXPORT void finishAll() noexcept;
HPCM_EXPORT bool hasDeferred() noexcept;

/// Copies a variable that is about to die, and has the calls that hold it use the copy.
void moveVariable(const void *variable, void *copy, std::size_t bytes) noexcept;

} // namespace hpcm::optimize

#endif
