#include "comm/deferred/deferred_call.h"

namespace hpcm::comm {

template <class Body>
void DeferredCall::asTheCall(const char *nameInProfile, Body body) noexcept {
  const Call origin = deferral.call;
  const char *const outerSite = std::exchange(hpcm_call_site, origin.site);
  {
    const profile::Span span(profile::Work::Messaging, nameInProfile);
    const RuntimeLock lock;
    const CallScope scope(origin.function);
    try {
      body();
    } catch (...) {
      abortOnException(origin.function);
    }
  }
  hpcm_call_site = outerSite;
}

void DeferredCall::start() noexcept {
  asTheCall(deferral.call.function, [&] { begin(); });
}

bool DeferredCall::leave() noexcept {
  {
    const RuntimeLock lock;
    if (process().bundles.holdsAny())
      asTheCall("HPCM_Defer_end", advanceCollectives);
    // An offer of a request that the program holds would have moved while this call blocked.
    if (!process().transport || isDone() || (!needsProgress() && Send::offered().empty()))
      return true;
  }
  if (!overlapsCalls() || *currentFunction != '\0' || !background::prepare())
    return false;
  const RuntimeLock lock;
  background::tend(*this);
  return true;
}

void DeferredCall::finish() noexcept {
  asTheCall("HPCM_Complete", [&] {
    end();
    delete this;
  });
}

bool needsProgress(const Receive &receive) {
  // A few eager messages of this length fill a socket's buffer, and the rest then stay behind.
  constexpr std::size_t longestUntended = 32 * 1024;
  return !receive.done() &&
         receive.capacity() >= std::min(process().settings.eagerLimit, longestUntended + 1);
}

} // namespace hpcm::comm
