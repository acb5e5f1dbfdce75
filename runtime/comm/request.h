// What a program holds of an operation that it did not wait for.
#ifndef HPCM_COMM_REQUEST_H
#define HPCM_COMM_REQUEST_H

#include "comm/task.h"
#include "comm/transfer.h"

#include <variant>

namespace hpcm::comm {

/// The checked arguments of a send or receive.
struct Transfer {
  Buffer buffer;
  int peer;
  int tag;
  /// Nothing for a receive.
  std::optional<SendMode> mode;
};

class Request : public Counted<Request> {
public:
  explicit Request(Communicator &comm) : comm(&comm) {}

  void start(const Transfer &transfer);
  void start(Buffer buffer, std::unique_ptr<Arrival> arrival);
  void start(Task collective);
  /// Starts an operation that is done when the caller finishes it.
  Operation &startPlain() { return *(active = &storage.emplace<Operation>()); }

  /// Null while a persistent request is inactive.
  const Operation *operation() const { return active; }
  bool pending() const { return active && !active->done(); }
  /// Only a receive can be cancelled; a send completes as usual.
  void cancel();
  void deactivate();

  const Ref<Communicator> comm;
  /// What each start of a persistent request does.
  std::optional<Transfer> persistent;
  /// Where the program made the request; null if that is not known.
  const char *const site = hpcm_call_site;

private:
  std::variant<std::monostate, Operation, Send, Receive, Task> storage;
  Operation *active = nullptr;
};

extern HandleTable<Request> requests;

/// Keeps a request whose handle is being freed, until its operation is done.
void abandon(Request &request);

} // namespace hpcm::comm

#endif
