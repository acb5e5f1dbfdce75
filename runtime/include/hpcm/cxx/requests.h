// The C++ bindings' statuses and requests.
#ifndef HPCM_CXX_REQUESTS_H
#define HPCM_CXX_REQUESTS_H

#include <hpcm/cxx/datatypes.h>

namespace HPCM {

class Status {
public:
  Status() : status() {}
  Status(const HPCM_Status &status) : status(status) {}
  operator HPCM_Status() const { return status; }

  int Get_source() const { return status.HPCM_SOURCE; }
  int Get_tag() const { return status.HPCM_TAG; }
  int Get_error() const { return status.HPCM_ERROR; }
  void Set_source(int source) { status.HPCM_SOURCE = source; }
  void Set_tag(int tag) { status.HPCM_TAG = tag; }
  void Set_error(int error) { status.HPCM_ERROR = error; }
  int Get_count(const Datatype &type) const {
    HPCM_CXX_RETURN(int, HPCM_Get_count(&status, type, &out));
  }
  int Get_elements(const Datatype &type) const {
    HPCM_CXX_RETURN(int, HPCM_Get_elements(&status, type, &out));
  }
  void Set_elements(const Datatype &type, int count) {
    detail::check(HPCM_Status_set_elements(&status, type, count));
  }
  void Set_cancelled(bool cancelled) {
    detail::check(HPCM_Status_set_cancelled(&status, cancelled));
  }
  bool Is_cancelled() const { HPCM_CXX_RETURN(int, HPCM_Test_cancelled(&status, &out)); }

private:
  HPCM_Status status;
};

namespace detail {

// The last parameter of a call that the bindings offer with a status and without.
class StatusOut {
public:
  StatusOut() : status(HPCM_STATUS_IGNORE) {}
  StatusOut(Status &status) : status(reinterpret_cast<HPCM_Status *>(&status)) {}
  operator HPCM_Status *() const { return status; }

private:
  HPCM_Status *status;
};

inline HPCM_Status *native(Status statuses[]) {
  return statuses ? reinterpret_cast<HPCM_Status *>(statuses) : HPCM_STATUSES_IGNORE;
}

} // namespace detail

class Request : public detail::Handle<HPCM_Request> {
  typedef detail::StatusOut StatusOut;

public:
  Request(HPCM_Request handle = HPCM_REQUEST_NULL) : detail::Handle<HPCM_Request>(handle) {}

  void Wait(StatusOut status = StatusOut()) { detail::check(HPCM_Wait(&handle, status)); }
  bool Test(StatusOut status = StatusOut()) {
    HPCM_CXX_RETURN(int, HPCM_Test(&handle, &out, status));
  }
  bool Get_status(StatusOut status = StatusOut()) const {
    HPCM_CXX_RETURN(int, HPCM_Request_get_status(handle, &out, status));
  }
  void Free() { detail::check(HPCM_Request_free(&handle)); }
  void Cancel() const {
    HPCM_Request copy = handle;
    detail::check(HPCM_Cancel(&copy));
  }

  static void Waitall(int count, Request requests[], Status statuses[] = NULL) {
    detail::check(HPCM_Waitall(count, native(requests), detail::native(statuses)));
  }
  static bool Testall(int count, Request requests[], Status statuses[] = NULL) {
    HPCM_CXX_RETURN(int, HPCM_Testall(count, native(requests), &out, detail::native(statuses)));
  }
  static int Waitany(int count, Request requests[], StatusOut status = StatusOut()) {
    HPCM_CXX_RETURN(int, HPCM_Waitany(count, native(requests), &out, status));
  }
  static bool Testany(int count, Request requests[], int &index, StatusOut status = StatusOut()) {
    HPCM_CXX_RETURN(int, HPCM_Testany(count, native(requests), &index, &out, status));
  }
  static int Waitsome(int count, Request requests[], int indices[], Status statuses[] = NULL) {
    HPCM_CXX_RETURN(
        int, HPCM_Waitsome(count, native(requests), &out, indices, detail::native(statuses)));
  }
  static int Testsome(int count, Request requests[], int indices[], Status statuses[] = NULL) {
    HPCM_CXX_RETURN(
        int, HPCM_Testsome(count, native(requests), &out, indices, detail::native(statuses)));
  }

protected:
  static HPCM_Request *native(Request requests[]) {
    return reinterpret_cast<HPCM_Request *>(requests);
  }
};

class Prequest : public Request {
public:
  Prequest(HPCM_Request handle = HPCM_REQUEST_NULL) : Request(handle) {}
  Prequest(const Request &request) : Request(request) {}

  void Start() { detail::check(HPCM_Start(&handle)); }
  static void Startall(int count, Prequest requests[]) {
    detail::check(HPCM_Startall(count, native(requests)));
  }
};

class Grequest : public Request {
public:
  typedef int Query_function(void *state, Status &status);
  typedef int Free_function(void *state);
  typedef int Cancel_function(void *state, bool complete);

  Grequest(HPCM_Request handle = HPCM_REQUEST_NULL) : Request(handle) {}
  Grequest(const Request &request) : Request(request) {}

  static Grequest Start(Query_function *query, Free_function *release, Cancel_function *cancel,
                        void *state) {
    const Callbacks callbacks = {query, release, cancel, state};
    HPCM_CXX_RETURN(HPCM_Request,
                    HPCM_Grequest_start(onQuery, onFree, onCancel, new Callbacks(callbacks), &out));
  }
  void Complete() { detail::check(HPCM_Grequest_complete(handle)); }

private:
  struct Callbacks {
    Query_function *query;
    Free_function *release;
    Cancel_function *cancel;
    void *state;
  };

  static int onQuery(void *callbacks, HPCM_Status *status) {
    const Callbacks &own = *static_cast<Callbacks *>(callbacks);
    return own.query ? own.query(own.state, *reinterpret_cast<Status *>(status)) : HPCM_SUCCESS;
  }
  static int onFree(void *callbacks) {
    const Callbacks own = *static_cast<Callbacks *>(callbacks);
    delete static_cast<Callbacks *>(callbacks);
    return own.release ? own.release(own.state) : HPCM_SUCCESS;
  }
  static int onCancel(void *callbacks, int complete) {
    const Callbacks &own = *static_cast<Callbacks *>(callbacks);
    return own.cancel ? own.cancel(own.state, complete != 0) : HPCM_SUCCESS;
  }
};

} // namespace HPCM

#endif
