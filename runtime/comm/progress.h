// How operations advance, and how a thread waits for them.
#ifndef HPCM_COMM_PROGRESS_H
#define HPCM_COMM_PROGRESS_H

#include "comm/call.h"
#include "comm/operation.h"

#include <cstdint>

namespace hpcm::comm {

/// Held by the thread that is inside the runtime, under HPCM_THREAD_MULTIPLE. It is recursive,
/// because a program's callbacks may call the runtime.
class RuntimeLock {
public:
  RuntimeLock() : held(needed) {
    if (held)
      acquire();
  }
  RuntimeLock(const RuntimeLock &) = delete;
  ~RuntimeLock() {
    if (held)
      release();
  }

  static void acquire();
  static void release();
  /// Whether a thread that waits on this address is waiting for the lock.
  static bool isAt(std::uintptr_t address);
  static inline bool needed = false;

private:
  bool held;
};

/// Advances every operation as far as it can go now. Returns whether anything happened.
bool progress();

/// As progress(), for a test or probe, which a program may well be calling in a loop.
void pollOnce();

/// One wait: it spins briefly, then yields the core, then sleeps.
class Patience {
public:
  /// `awaited` may be null. It is named if the wait turns out to be a deadlock.
  explicit Patience(const Operation *awaited = nullptr) : awaited(awaited) {}
  Patience(const Patience &) = delete;
  ~Patience() { reset(); }

  /// Call when the wait's condition is false, and a round of progress then found nothing.
  void idle();
  /// The same, for a caller that does its own sleeping.
  void idleElsewhere();
  void reset() {
    rounds = 0;
    if (asleep)
      wake();
  }

private:
  void wake() noexcept;

  const Operation *awaited;
  bool asleep = false;
  unsigned rounds = 0;
  std::int64_t since = 0;
};

template <class Condition>
void waitUntil(Condition condition, const Operation *awaited = nullptr) {
  for (Patience patience(awaited); !condition();) {
    if (progress())
      patience.reset();
    else
      patience.idle();
  }
}

inline void wait(const Operation &operation) {
  waitUntil([&] { return operation.done(); }, &operation);
}

/// Waits, and throws the operation's error if it has one.
inline void complete(const Operation &operation, HPCM_Status *status = HPCM_STATUS_IGNORE) {
  wait(operation);
  report(operation.status, status);
  if (operation.error)
    throw Error(*operation.error);
}

} // namespace hpcm::comm

#endif
