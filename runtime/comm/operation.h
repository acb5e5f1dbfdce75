#ifndef HPCM_COMM_OPERATION_H
#define HPCM_COMM_OPERATION_H

#include "comm/error.h"

#include <coroutine>
#include <optional>

namespace hpcm::comm {

inline constexpr HPCM_Status emptyStatus{HPCM_ANY_SOURCE, HPCM_ANY_TAG, HPCM_SUCCESS, 0, 0};

/// A send, receive or collective. It starts when it is constructed, and must not be destroyed
/// until it is done. It reports a failure in `error`, since nobody is there to catch one.
class Operation {
public:
  Operation() = default;
  Operation(const Operation &) = delete;
  Operation &operator=(const Operation &) = delete;

  bool done() const { return finished; }
  void finish() noexcept {
    finished = true;
    if (waiter)
      wakeWaiter();
  }

  HPCM_Status status = emptyStatus;
  std::optional<Error> error;
  /// The collective to resume when this is done.
  std::coroutine_handle<> waiter;

private:
  void wakeWaiter() noexcept;

  bool finished = false;
};

/// Fills in a caller's status, whose error field only the calls on many requests may set.
inline void report(const HPCM_Status &outcome, HPCM_Status *status) {
  if (status == HPCM_STATUS_IGNORE)
    return;
  const int error = status->HPCM_ERROR;
  *status = outcome;
  status->HPCM_ERROR = error;
}

} // namespace hpcm::comm

#endif
