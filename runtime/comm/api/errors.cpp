#include "comm/api/entry.h"

using namespace hpcm::comm;

namespace {

/// Every error code is its own class.
const char *describe(int code) {
  const char *description = describeErrorClass(code);
  if (!description)
    fail(HPCM_ERR_ARG, "%d is no error code", code);
  return description;
}

HPCM_Errhandler shareHandle(ErrorHandler &handler) {
  if (handler.handle == HPCM_ERRHANDLER_NULL)
    handler.handle = errorHandlers.add(&handler);
  ++handler.handlesHeld;
  return handler.handle;
}

} // namespace

int HPCM_Error_string(int errorcode, char *string, int *resultlen) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    giveString(describe(errorcode), HPCM_MAX_ERROR_STRING, string, resultlen);
  });
}

int HPCM_Error_class(int errorcode, int *errorclass) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    describe(errorcode);
    required(errorclass, "errorclass") = errorcode;
  });
}

int HPCM_Comm_create_errhandler(HPCM_Comm_errhandler_function *function,
                                HPCM_Errhandler *errhandler) {
  return call(__func__, [&] {
    const Ref<ErrorHandler> handler(new ErrorHandler);
    handler->function = required(function, "the function");
    required(errhandler, "errhandler") = shareHandle(*handler);
  });
}

int HPCM_Comm_set_errhandler(HPCM_Comm comm, HPCM_Errhandler errhandler) {
  return call(__func__, comm,
              [&] { communicators[comm].errorHandler = &errorHandlers[errhandler]; });
}

int HPCM_Comm_get_errhandler(HPCM_Comm comm, HPCM_Errhandler *errhandler) {
  return call(__func__, comm, [&] {
    required(errhandler, "errhandler") = shareHandle(*communicators[comm].errorHandler);
  });
}

int HPCM_Comm_call_errhandler(HPCM_Comm comm, int errorcode) {
  call(__func__, comm, [&] { fail(errorcode, "the program raised error %d", errorcode); });
  return HPCM_SUCCESS;
}

int HPCM_Errhandler_free(HPCM_Errhandler *errhandler) {
  return call(__func__, [&] {
    ErrorHandler &handler = errorHandlers[required(errhandler, "errhandler")];
    if (handler.function && --handler.handlesHeld == 0)
      errorHandlers.remove(handler.handle);
    *errhandler = HPCM_ERRHANDLER_NULL;
  });
}
