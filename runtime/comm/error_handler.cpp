#include "comm/error_handler.h"

#include "comm/communicator.h"
#include "comm/io/file.h"
#include "comm/process.h"

#include <string_view>

namespace hpcm::comm {

HandleTable<ErrorHandler> errorHandlers(HandleKind::ErrorHandler, HPCM_ERR_ARG, "error handler");

namespace {

Error currentError() {
  try {
    throw;
  } catch (const Error &error) {
    return error;
  } catch (const std::bad_alloc &) {
    return {HPCM_ERR_NO_MEM, "out of memory"};
  } catch (const std::exception &error) {
    return {HPCM_ERR_OTHER, error.what()};
  } catch (...) {
    return {HPCM_ERR_OTHER, "a callback threw an exception"};
  }
}

const Communicator &ownerOf(int handle) {
  if (const Window *window = windows.find(handle))
    return *window->comm;
  if (const File *file = handle == noFile ? &fileDefaults() : files.find(handle))
    return *file->comm;
  return communicators[communicators.find(handle) ? handle : HPCM_COMM_WORLD];
}

} // namespace

void defineErrorHandlers() {
  for (const HPCM_Errhandler handle :
       {HPCM_ERRORS_ARE_FATAL, HPCM_ERRORS_RETURN, HPCM_ERRORS_ABORT}) {
    const Ref<ErrorHandler> handler(new ErrorHandler);
    handler->fatal = handle != HPCM_ERRORS_RETURN;
    handler->handle = handle;
    errorHandlers.define(handle, handler);
  }
}

std::string describeCall(const char *function) {
  return hpcm_call_site ? std::string(function) + " at " + hpcm_call_site : function;
}

void abortOnException(const char *function) noexcept {
  const Error error = currentError();
  const char *description = describeErrorClass(error.errorClass);
  const std::string_view name = description ? description : "HPCM_ERR_UNKNOWN";
  abortJob(1, "failed in " + describeCall(function) + ": " + error.what() + " [" +
                  std::string(name.substr(0, name.find(':'))) + "]");
}

int handleException(const char *function, HPCM_Comm comm) noexcept {
  const Error error = currentError();
  const Communicator *owner = stage == Stage::Running ? &ownerOf(comm) : nullptr;
  const Ref<ErrorHandler> handler = owner ? owner->errorHandler : nullptr;
  if (!handler || handler->fatal)
    abortOnException(function);
  comm = owner->handle;
  if (int code = error.errorClass; handler->function)
    handler->function(&comm, &code);
  return error.errorClass;
}

} // namespace hpcm::comm
