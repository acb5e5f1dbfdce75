#include "comm/api/file_entry.h"

using namespace hpcm::comm;

namespace {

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

int createHandler(const char *name, HandleKind kind, HPCM_Comm_errhandler_function *function,
                  HPCM_Errhandler *handle) {
  return call(name, [&] {
    const Ref<ErrorHandler> handler(new ErrorHandler);
    handler->kind = kind;
    handler->function = required(function, "the function");
    required(handle, "errhandler") = shareHandle(*handler);
  });
}

ErrorHandler *handlerFor(HandleKind kind, HPCM_Errhandler handle) {
  ErrorHandler &handler = errorHandlers[handle];
  if (handler.function && handler.kind != kind)
    fail(HPCM_ERR_ARG, "the error handler was created for another kind of object");
  return &handler;
}

int raiseError(const char *function, int owner, int code) {
  call(function, owner, [&] { fail(code, "the program raised error %d", code); });
  return HPCM_SUCCESS;
}

File &fileOrDefaults(HPCM_File file) {
  return file == HPCM_FILE_NULL ? fileDefaults() : files[file];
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
    const AddedError *added = findAddedError(errorcode);
    required(errorclass, "errorclass") = added ? added->errorClass : errorcode;
  });
}

int HPCM_Add_error_class(int *errorclass) {
  return call(__func__, [&] { required(errorclass, "errorclass") = addError(std::nullopt); });
}

int HPCM_Add_error_code(int errorclass, int *errorcode) {
  return call(__func__, [&] {
    describe(errorclass);
    required(errorcode, "errorcode") = addError(errorclass);
  });
}

int HPCM_Add_error_string(int errorcode, const char *string) {
  return call(__func__, [&] {
    AddedError *added = findAddedError(errorcode);
    if (!added)
      fail(HPCM_ERR_ARG, "%d is no error code that the program has added", errorcode);
    added->text = &required(string, "the string");
  });
}

int HPCM_Comm_create_errhandler(HPCM_Comm_errhandler_function *function,
                                HPCM_Errhandler *errhandler) {
  return createHandler(__func__, HandleKind::Communicator, function, errhandler);
}

int HPCM_Comm_set_errhandler(HPCM_Comm comm, HPCM_Errhandler errhandler) {
  return call(__func__, comm, [&] {
    communicators[comm].errorHandler = handlerFor(HandleKind::Communicator, errhandler);
  });
}

int HPCM_Comm_get_errhandler(HPCM_Comm comm, HPCM_Errhandler *errhandler) {
  return call(__func__, comm, [&] {
    required(errhandler, "errhandler") = shareHandle(*communicators[comm].errorHandler);
  });
}

int HPCM_Comm_call_errhandler(HPCM_Comm comm, int errorcode) {
  return raiseError(__func__, comm, errorcode);
}

int HPCM_Errhandler_free(HPCM_Errhandler *errhandler) {
  return call(__func__, [&] {
    ErrorHandler &handler = errorHandlers[required(errhandler, "errhandler")];
    if (handler.function && --handler.handlesHeld == 0)
      errorHandlers.remove(handler.handle);
    *errhandler = HPCM_ERRHANDLER_NULL;
  });
}

int HPCM_Win_create_errhandler(HPCM_Win_errhandler_function *function,
                               HPCM_Errhandler *errhandler) {
  return createHandler(__func__, HandleKind::Window, function, errhandler);
}

int HPCM_Win_set_errhandler(HPCM_Win win, HPCM_Errhandler errhandler) {
  return call(__func__, win, [&] {
    windows[win].comm->errorHandler = handlerFor(HandleKind::Window, errhandler);
  });
}

int HPCM_Win_get_errhandler(HPCM_Win win, HPCM_Errhandler *errhandler) {
  return call(__func__, win, [&] {
    required(errhandler, "errhandler") = shareHandle(*windows[win].comm->errorHandler);
  });
}

int HPCM_Win_call_errhandler(HPCM_Win win, int errorcode) {
  return raiseError(__func__, win, errorcode);
}

int HPCM_File_create_errhandler(HPCM_File_errhandler_function *function,
                                HPCM_Errhandler *errhandler) {
  return createHandler(__func__, HandleKind::File, function, errhandler);
}

int HPCM_File_set_errhandler(HPCM_File file, HPCM_Errhandler errhandler) {
  return call(__func__, errorOwner(file), [&] {
    File &owner = fileOrDefaults(file);
    owner.comm->errorHandler = handlerFor(HandleKind::File, errhandler);
    owner.warns = owner.warnsOnNewFiles = false;
  });
}

int HPCM_File_get_errhandler(HPCM_File file, HPCM_Errhandler *errhandler) {
  return call(__func__, errorOwner(file), [&] {
    required(errhandler, "errhandler") = shareHandle(*fileOrDefaults(file).comm->errorHandler);
  });
}

int HPCM_File_call_errhandler(HPCM_File fh, int errorcode) {
  return raiseError(__func__, errorOwner(fh), errorcode);
}
