#include "comm/deferred/deferred_call.h"
#include "comm/request.h"

#include <algorithm>

using namespace hpcm::comm;

namespace {

enum class Form { One, Many };

class Wait final : public DeferredCall {
public:
  /// Takes over the requests, unless one needs its handle or the program's callbacks.
  static DeferredCall *of(HPCM_Request *first, int count, HPCM_Status *statuses, Form form) {
    if (!overlapsCalls())
      return nullptr;
    const auto handles = array(first, count, "the array of requests");
    std::unique_ptr<Wait> wait(new Wait(statuses, handles.size(), form));
    for (const HPCM_Request handle : handles) {
      const Request *request =
          wait->taken.emplace_back(handle == HPCM_REQUEST_NULL ? nullptr : &requests[handle]).get();
      // A third reference is a handle that stands twice in the array.
      if (request && handle != alreadySent &&
          (request->persistent || request->generalized || request->use_count() > 2 ||
           request->operation()->error))
        return nullptr;
    }
    for (HPCM_Request &handle : handles) {
      if (handle != HPCM_REQUEST_NULL && handle != alreadySent)
        requests.remove(handle);
      handle = HPCM_REQUEST_NULL;
    }
    return wait.release();
  }

private:
  Wait(HPCM_Status *first, std::size_t count, Form form) : first(first), form(form) {
    taken.reserve(count);
    bytes = count * sizeof(Request);
    if (first != HPCM_STATUSES_IGNORE)
      statuses = hpcm::optimize::Region::of(first, count * sizeof *first);
  }

  static bool isPending(const Ref<Request> &request) { return request && request->pending(); }

  void begin() override {}
  bool isDone() const override { return std::ranges::none_of(taken, isPending); }
  bool needsProgress() const override {
    return std::ranges::any_of(taken, [](const Ref<Request> &request) {
      return isPending(request) &&
             (!request->receive() || hpcm::comm::needsProgress(*request->receive()));
    });
  }

  void end() override {
    HPCM_Status *status = statuses.moved(first);
    for (const Ref<Request> &request : taken) {
      const Operation *operation = request ? request->operation() : nullptr;
      if (operation)
        wait(*operation);
      if (operation && operation->error && request->site)
        fail(operation->error->errorClass, "%s (the request is from %s)", operation->error->what(),
             request->site);
      if (operation && operation->error)
        throw Error(*operation->error);
      if (status == HPCM_STATUSES_IGNORE)
        continue;
      report(operation ? operation->status : emptyStatus, status);
      if (!operation || form == Form::Many)
        status->HPCM_ERROR = HPCM_SUCCESS;
      ++status;
    }
  }

  std::vector<Ref<Request>> taken;
  HPCM_Status *first;
  Form form;
};

} // namespace

int HPCM_Wait_deferred(HPCM_Request *request, HPCM_Status *status) {
  return deferOr(
      __func__, [&] { return Wait::of(request, 1, status, Form::One); },
      [&] { return HPCM_Wait(request, status); });
}

int HPCM_Waitall_deferred(int count, HPCM_Request handles[], HPCM_Status *statuses) {
  return deferOr(
      __func__, [&] { return Wait::of(handles, count, statuses, Form::Many); },
      [&] { return HPCM_Waitall(count, handles, statuses); });
}
