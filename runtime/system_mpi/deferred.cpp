// Puts the calls of hpcm/system/deferred.h in the thread's window.
#include "optimize/window.h"

#include <hpcm/system/deferral.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

using namespace hpcm::optimize;

std::atomic<bool> hasPersistentRequests = false;

Region regionOf(const hpcm_elements &elements) {
  if (elements.count == 0 || elements.length <= 0)
    return {};
  return Region::ofElements(reinterpret_cast<std::uintptr_t>(elements.start), elements.count,
                            elements.extent, elements.first, elements.first + elements.length);
}

/// The call's state follows it in memory.
class alignas(std::max_align_t) SystemCall final : public Deferred {
public:
  SystemCall(const hpcm_deferral &call, std::size_t stateBytes) : call(call) {
    reads = regionOf(call.reads);
    writes = regionOf(call.writes);
    statuses = regionOf(call.statuses);
    bytes = stateBytes;
    canStartLater = call.can_start_later != 0;
  }

  void *state() { return this + 1; }

  void start() noexcept override {
    if (call.start)
      check(call.start(state(), reads.moved(call.reads.start),
                       const_cast<void *>(writes.moved(call.writes.start))));
  }

  void finish() noexcept override {
    check(call.finish(state(), const_cast<void *>(statuses.moved(call.statuses.start))));
    this->~SystemCall();
    std::free(this);
  }

private:
  // MPI_SUCCESS is 0 in every MPI.
  void check(int code) const {
    if (code != 0)
      call.fail(call.function, code);
  }

  hpcm_deferral call;
};

} // namespace

void *hpcm_prepare_deferral(const hpcm_deferral *call, size_t bytes) {
  if (void *memory = std::malloc(sizeof(SystemCall) + bytes))
    return (new (memory) SystemCall(*call, bytes))->state();
  finishAll();
  return nullptr;
}

void hpcm_defer(void *state) { defer(static_cast<SystemCall *>(state)[-1]); }

void hpcm_make_way(const hpcm_elements *reads, const hpcm_elements *writes) {
  // Another rank may need one of them before it comes to this call.
  startAll();
  finishClashes(regionOf(*reads), regionOf(*writes));
}

void hpcm_finish_deferred() { finishAll(); }
int hpcm_may_defer() { return deferDepth > 0 ? 1 : 0; }
int hpcm_may_clash() { return deferDepth > 0 && hasDeferred() ? 1 : 0; }

extern "C" HPCM_EXPORT void hpcm_note_persistent_request() { hasPersistentRequests = true; }
int hpcm_has_persistent_requests() { return hasPersistentRequests ? 1 : 0; }

void hpcm_report_late_failure(const char *function, const char *text) {
  std::fflush(stdout);
  std::fprintf(stderr, "hpcm: error: a deferred %s failed after it had returned: %s\n", function,
               text);
}
