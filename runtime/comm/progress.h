// How operations advance, and how a thread waits for them.
#ifndef HPCM_COMM_PROGRESS_H
#define HPCM_COMM_PROGRESS_H

#include "comm/call.h"
#include "comm/operation.h"

#include <atomic>
#include <cstdint>

namespace hpcm::comm {

/// Held by the thread that is inside the runtime, under HPCM_THREAD_MULTIPLE. It is recursive,
/// because a program's callbacks may call the runtime.
class RuntimeLock {
public:
  enum class Form : std::uint8_t {
    None,
    /// Keeps out only the background thread, so the program's threads never wait for each other.
    Gate,
    Mutex,
  };

  RuntimeLock() : held(form.load(std::memory_order_relaxed)) {
    if (held != Form::None)
      acquire(held);
  }
  struct InBackground {};
  explicit RuntimeLock(InBackground);
  RuntimeLock(const RuntimeLock &) = delete;
  ~RuntimeLock() {
    if (held != Form::None)
      release(held);
  }

  static void acquire(Form taken);
  static void release(Form taken);
  /// Whether a thread that waits on this address is waiting for the lock.
  static bool isAt(std::uintptr_t address);
  static inline std::atomic<Form> form = Form::None;

private:
  Form held;
};

/// Advances every operation as far as it can go now. Returns whether anything happened.
bool progress();

/// The part of progress() that needs no news: sends the bundles, and resumes the collectives.
bool advanceCollectives();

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
