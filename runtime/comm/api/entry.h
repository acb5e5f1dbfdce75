// What every function of the public API does around its work: lock, check, and report errors.
#ifndef HPCM_COMM_API_ENTRY_H
#define HPCM_COMM_API_ENTRY_H

#include "comm/communicator.h"
#include "comm/process.h"
#include "comm/progress.h"
#include "profile/recorder.h"

#include <span>
#include <string_view>

namespace hpcm::comm {

/// Runs `body`, and gives what it throws to the error handler of `comm`, which it may change.
template <class Body>
int callAtAnyStage(const char *function, const HPCM_Comm &comm, Body body) noexcept {
  const profile::Span span(profile::Work::Messaging, function);
  const RuntimeLock lock;
  const CallScope scope(function);
  try {
    body();
    return HPCM_SUCCESS;
  } catch (...) {
    return handleException(function, comm);
  }
}

/// The same, for the calls that are allowed only between initialization and finalization.
template <class Body>
int call(const char *function, const HPCM_Comm &comm, Body body) noexcept {
  return callAtAnyStage(function, comm, [&] {
    if (const Stage now = stage; now != Stage::Running)
      fail(HPCM_ERR_OTHER, "the call comes %s",
           now == Stage::Unstarted ? "before HPCM_Init" : "after HPCM_Finalize");
    body();
  });
}

template <class Body>
int call(const char *function, Body body) noexcept {
  return call(function, HPCM_COMM_WORLD, body);
}

/// An array argument, which may be null only if it is empty.
template <class T>
std::span<T> array(T *items, int count, const char *name) {
  if (checkedCount(count) > 0)
    required(items, name);
  return {items, static_cast<std::size_t>(count)};
}

/// Gives the caller a string, cut to fit `capacity` bytes with its terminator.
inline void giveString(std::string_view text, int capacity, char *out, int *length) {
  int &copied = required(length, "the length");
  copied = static_cast<int>(text.copy(&required(out, "the string"), capacity - 1));
  out[copied] = '\0';
}

} // namespace hpcm::comm

#endif
