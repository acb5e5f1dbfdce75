#ifndef HPCM_COMM_ERROR_HANDLER_H
#define HPCM_COMM_ERROR_HANDLER_H

#include "comm/handle_table.h"

namespace hpcm::comm {

struct ErrorHandler : Counted<ErrorHandler> {
  bool fatal = false;
  /// What `function` is for.
  HandleKind kind = HandleKind::Communicator;
  HPCM_Comm_errhandler_function *function = nullptr;
  HPCM_Errhandler handle = HPCM_ERRHANDLER_NULL;
  /// Getting a communicator's handler returns the same handle again, to be freed again.
  int handlesHeld = 0;
};

extern HandleTable<ErrorHandler> errorHandlers;

void defineErrorHandlers();

/// "HPCM_Send at FILE:LINE", for the call that this thread is in.
std::string describeCall(const char *function);

/// Ends the job with the exception in flight, whatever the error handler.
[[noreturn]] void abortOnException(const char *function) noexcept;

/// Gives the exception in flight to the error handler of `comm`, which may also be a window or a
/// file, or else to the world's. Returns the error's class, unless the handler ends the job.
int handleException(const char *function, HPCM_Comm comm) noexcept;

} // namespace hpcm::comm

#endif
