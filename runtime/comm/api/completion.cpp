// Starting, waiting for, testing and freeing requests.
#include "comm/api/entry.h"
#include "comm/request.h"

#include <algorithm>
#include <climits>

using namespace hpcm::comm;

namespace {

enum class Patient : bool { No, Yes };

/// Waits for a condition, or gives it one chance to come true.
template <class Condition>
bool reach(Patient patient, Condition condition) {
  if (patient == Patient::Yes) {
    waitUntil(condition);
    return true;
  }
  if (condition())
    return true;
  pollOnce();
  return condition();
}

/// Null for a null or inactive request.
const Operation *operationOf(HPCM_Request handle) {
  return handle == HPCM_REQUEST_NULL ? nullptr : requests[handle].operation();
}

bool isActive(HPCM_Request handle) { return operationOf(handle) != nullptr; }
bool isPending(HPCM_Request handle) {
  return handle != HPCM_REQUEST_NULL && handle != alreadySent && requests[handle].pending();
}
bool isDone(HPCM_Request handle) { return isActive(handle) && !isPending(handle); }

void reportEmpty(HPCM_Status *status) {
  if (status != HPCM_STATUS_IGNORE)
    *status = emptyStatus;
}

/// One call's work on its requests. It keeps the first error, and the communicator to report it to.
class Completion {
public:
  template <class Body>
  int run(const char *function, Body body) {
    return call(function, comm, [&] {
      body();
      if (error)
        throw Error(*error);
    });
  }

  /// Ends a request that is not pending, and returns its error class.
  int retire(HPCM_Request &handle, HPCM_Status *status) {
    if (handle == alreadySent) {
      report(emptyStatus, status);
      handle = HPCM_REQUEST_NULL;
      return HPCM_SUCCESS;
    }
    const Operation *operation = operationOf(handle);
    if (!operation) {
      reportEmpty(status);
      return HPCM_SUCCESS;
    }
    Request &request = requests[handle];
    if (request.generalized) {
      request.query();
      request.release();
    }
    report(operation->status, status);
    const int errorClass = operation->error ? operation->error->errorClass : HPCM_SUCCESS;
    if (operation->error && !error) {
      comm = request.comm->handle;
      error = request.site ? makeError(errorClass, "%s (the request is from %s)",
                                       operation->error->what(), request.site)
                           : *operation->error;
    }
    if (request.persistent)
      request.deactivate();
    else
      requests.remove(handle);
    return errorClass;
  }

  /// The same for one of many, whose errors go in their statuses.
  void retireInto(HPCM_Request &handle, HPCM_Status *statuses, int index) {
    HPCM_Status *status = statuses == HPCM_STATUSES_IGNORE ? HPCM_STATUS_IGNORE : statuses + index;
    const int errorClass = retire(handle, status);
    if (status != HPCM_STATUS_IGNORE)
      status->HPCM_ERROR = errorClass;
    if (error)
      error->errorClass = HPCM_ERR_IN_STATUS;
  }

private:
  HPCM_Comm comm = HPCM_COMM_WORLD;
  std::optional<Error> error;
};

int completeOne(const char *function, Patient patient, HPCM_Request *handle, int *flag,
                HPCM_Status *status) {
  Completion completion;
  return completion.run(function, [&] {
    const Operation *operation = operationOf(required(handle, "request"));
    required(flag, "flag") = !operation || reach(patient, [&] { return operation->done(); });
    if (*flag)
      completion.retire(*handle, status);
  });
}

int completeAll(const char *function, Patient patient, int count, HPCM_Request *first, int *flag,
                HPCM_Status *statuses) {
  Completion completion;
  return completion.run(function, [&] {
    const auto handles = array(first, count, "the array of requests");
    auto pending = handles.begin();
    required(flag, "flag") = reach(patient, [&] {
      pending = std::find_if(pending, handles.end(), [](auto each) { return isPending(each); });
      return pending == handles.end();
    });
    for (int index = 0; *flag && index < count; ++index)
      completion.retireInto(handles[index], statuses, index);
  });
}

int completeAny(const char *function, Patient patient, int count, HPCM_Request *first, int *index,
                int *flag, HPCM_Status *status) {
  Completion completion;
  return completion.run(function, [&] {
    const auto handles = array(first, count, "the array of requests");
    required(index, "index") = HPCM_UNDEFINED;
    required(flag, "flag") = 1;
    if (std::ranges::none_of(handles, isActive)) {
      reportEmpty(status);
      return;
    }
    *flag = reach(patient, [&] { return std::ranges::any_of(handles, isDone); });
    if (*flag) {
      *index = static_cast<int>(std::ranges::find_if(handles, isDone) - handles.begin());
      completion.retire(handles[*index], status);
    }
  });
}

int completeSome(const char *function, Patient patient, int count, HPCM_Request *first, int *found,
                 int *indices, HPCM_Status *statuses) {
  Completion completion;
  return completion.run(function, [&] {
    const auto handles = array(first, count, "the array of requests");
    required(found, "outcount") = HPCM_UNDEFINED;
    if (std::ranges::none_of(handles, isActive))
      return;
    required(indices, "the array of indices");
    *found = 0;
    // So that one request that is always ready cannot starve the others.
    progress();
    reach(patient, [&] { return std::ranges::any_of(handles, isDone); });
    for (int index = 0; index < count; ++index) {
      if (!isDone(handles[index]))
        continue;
      indices[*found] = index;
      completion.retireInto(handles[index], statuses, (*found)++);
    }
  });
}

int start(const char *function, int count, HPCM_Request *first) {
  HPCM_Comm comm = HPCM_COMM_WORLD;
  return call(function, comm, [&] {
    for (const HPCM_Request handle : array(first, count, "request")) {
      Request &request = requests[handle];
      comm = request.comm->handle;
      if (!request.persistent || request.operation())
        fail(HPCM_ERR_REQUEST, "the request is %s",
             request.persistent ? "already active" : "not persistent");
      request.start(*request.persistent);
    }
  });
}

void freeGeneralized(HPCM_Request &handle) {
  const Ref<Request> request(&requests[handle]);
  request->release();
  requests.remove(handle);
  if (request->operation()->error)
    throw Error(*request->operation()->error);
}

int setElements(const char *function, HPCM_Status *status, HPCM_Datatype type, HPCM_Count count) {
  return call(function, [&] {
    if (count < 0)
      fail(HPCM_ERR_COUNT, "the count %lld is negative", count);
    required(status, "status").hpcm_bytes = datatypes[type].sizeOfElements(count);
  });
}

int asCount(std::optional<std::size_t> count) {
  return count && *count <= INT_MAX ? static_cast<int>(*count) : HPCM_UNDEFINED;
}

} // namespace

int HPCM_Start(HPCM_Request *request) { return start(__func__, 1, request); }

int HPCM_Startall(int count, HPCM_Request handles[]) { return start(__func__, count, handles); }

int HPCM_Wait(HPCM_Request *request, HPCM_Status *status) {
  int flag = 0;
  return completeOne(__func__, Patient::Yes, request, &flag, status);
}

int HPCM_Test(HPCM_Request *request, int *flag, HPCM_Status *status) {
  return completeOne(__func__, Patient::No, request, flag, status);
}

int HPCM_Waitall(int count, HPCM_Request handles[], HPCM_Status *statuses) {
  int flag = 0;
  return completeAll(__func__, Patient::Yes, count, handles, &flag, statuses);
}

int HPCM_Testall(int count, HPCM_Request handles[], int *flag, HPCM_Status *statuses) {
  return completeAll(__func__, Patient::No, count, handles, flag, statuses);
}

int HPCM_Waitany(int count, HPCM_Request handles[], int *indx, HPCM_Status *status) {
  int flag = 0;
  return completeAny(__func__, Patient::Yes, count, handles, indx, &flag, status);
}

int HPCM_Testany(int count, HPCM_Request handles[], int *indx, int *flag, HPCM_Status *status) {
  return completeAny(__func__, Patient::No, count, handles, indx, flag, status);
}

int HPCM_Waitsome(int incount, HPCM_Request handles[], int *outcount, int indices[],
                  HPCM_Status *statuses) {
  return completeSome(__func__, Patient::Yes, incount, handles, outcount, indices, statuses);
}

int HPCM_Testsome(int incount, HPCM_Request handles[], int *outcount, int indices[],
                  HPCM_Status *statuses) {
  return completeSome(__func__, Patient::No, incount, handles, outcount, indices, statuses);
}

int HPCM_Request_get_status(HPCM_Request request, int *flag, HPCM_Status *status) {
  return call(__func__, [&] {
    required(flag, "flag") = reach(Patient::No, [&] { return !isPending(request); });
    if (!isActive(request)) {
      reportEmpty(status);
    } else if (*flag) {
      requests[request].query();
      report(operationOf(request)->status, status);
      if (requests[request].generalized && operationOf(request)->error)
        throw Error(*operationOf(request)->error);
    }
  });
}

int HPCM_Request_free(HPCM_Request *request) {
  return call(__func__, [&] {
    Request &freed = requests[required(request, "request")];
    if (*request == alreadySent) {
      *request = HPCM_REQUEST_NULL;
    } else if (!freed.generalized) {
      abandon(freed);
      requests.remove(*request);
    } else if (freed.pending()) {
      // The program still has to complete it, through a copy of the handle.
      freed.generalized->freed = true;
      *request = HPCM_REQUEST_NULL;
    } else {
      freeGeneralized(*request);
    }
  });
}

int HPCM_Cancel(HPCM_Request *request) {
  return call(__func__, [&] { requests[required(request, "request")].cancel(); });
}

int HPCM_Test_cancelled(const HPCM_Status *status, int *flag) {
  return call(__func__,
              [&] { required(flag, "flag") = required(status, "status").hpcm_cancelled; });
}

int HPCM_Get_count(const HPCM_Status *status, HPCM_Datatype datatype, int *count) {
  return call(__func__, [&] {
    const std::size_t bytes = required(status, "status").hpcm_bytes;
    const std::size_t size = datatypes[datatype].size;
    if (bytes == 0)
      required(count, "count") = 0;
    else
      required(count, "count") =
          size != 0 && bytes % size == 0 ? asCount(bytes / size) : HPCM_UNDEFINED;
  });
}

int HPCM_Get_elements(const HPCM_Status *status, HPCM_Datatype datatype, int *count) {
  return call(__func__, [&] {
    required(count, "count") =
        asCount(datatypes[datatype].elementsIn(required(status, "status").hpcm_bytes));
  });
}

int HPCM_Grequest_start(HPCM_Grequest_query_function *query_fn,
                        HPCM_Grequest_free_function *free_fn,
                        HPCM_Grequest_cancel_function *cancel_fn, void *extra_state,
                        HPCM_Request *request) {
  return call(__func__, [&] {
    HPCM_Request &handle = required(request, "request");
    const Ref<Request> created(new Request(communicators[HPCM_COMM_WORLD]));
    created->generalized = Generalized{query_fn, free_fn, cancel_fn, extra_state};
    created->startPlain();
    handle = requests.add(created);
  });
}

int HPCM_Grequest_complete(HPCM_Request request) {
  return call(__func__, [&] {
    Request &completed = requests[request];
    if (!completed.generalized || !completed.pending())
      fail(HPCM_ERR_REQUEST, "the request is not a generalized one that is still pending");
    completed.finish();
    if (completed.generalized->freed)
      freeGeneralized(request);
  });
}

int HPCM_Status_set_elements(HPCM_Status *status, HPCM_Datatype datatype, int count) {
  return setElements(__func__, status, datatype, count);
}

int HPCM_Status_set_elements_x(HPCM_Status *status, HPCM_Datatype datatype, HPCM_Count count) {
  return setElements(__func__, status, datatype, count);
}

int HPCM_Status_set_cancelled(HPCM_Status *status, int flag) {
  return call(__func__, [&] { required(status, "status").hpcm_cancelled = flag != 0; });
}
