// What the deferred calls of this back end share.
#ifndef HPCM_COMM_DEFERRED_DEFERRED_CALL_H
#define HPCM_COMM_DEFERRED_DEFERRED_CALL_H

#include "comm/api/entry.h"
#include "comm/background.h"
#include "comm/recycled.h"
#include "comm/transfer.h"
#include "optimize/window.h"

#include <memory>

namespace hpcm::comm {

/// Whether waits are long enough to be worth hiding, and so worth a thread.
inline bool overlapsCalls() { return process().deferring == Deferring::Everything; }

/// False where no call of this thread can be pending, and none is to be.
inline bool mayDefer() {
  return optimize::deferDepth != 0 && stage == Stage::Running &&
         process().deferring != Deferring::Nothing;
}

/// Its constructor checks the arguments, and has no effect if it throws.
class DeferredCall : public optimize::Deferred, public background::Charge, public Recycled {
public:
  DeferredCall() = default;
  DeferredCall(const DeferredCall &) = delete;
  virtual ~DeferredCall() = default;

  void start() noexcept final;
  bool leave() noexcept final;
  void finish() noexcept final;

protected:
  virtual void begin() = 0;
  /// Whether it is pending, and more is asked of this rank than to pick up a short message.
  virtual bool needsProgress() const = 0;
  /// Waits, and fills the statuses.
  virtual void end() = 0;

  Deferral deferral{Call::current()};

private:
  template <class Body>
  void asTheCall(const char *nameInProfile, Body body) noexcept;
};

bool needsProgress(const Receive &receive);

/// The body of a `_deferred` function. `make` returns the call, or null where the plain one is to
/// be made. That one also reports the errors that `make` throws.
template <class Make, class Plain>
int deferOr(const char *function, Make make, Plain plain) noexcept {
  if (!mayDefer())
    return plain();
  DeferredCall *deferred = nullptr;
  // A callback runs inside another call, which the background thread must not join.
  if (*currentFunction == '\0') {
    const RuntimeLock lock;
    const CallScope scope(function);
    try {
      deferred = make();
    } catch (const std::exception &) {
      deferred = nullptr;
    }
  }
  if (deferred) {
    optimize::defer(*deferred);
    return HPCM_SUCCESS;
  }
  optimize::finishAll();
  return plain();
}

} // namespace hpcm::comm

#endif
