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

/// The callbacks of a request that the program itself completes.
struct Generalized {
  HPCM_Grequest_query_function *query;
  HPCM_Grequest_free_function *release;
  HPCM_Grequest_cancel_function *cancel;
  void *state;
  /// Whether the program freed the request before completing it.
  bool freed = false;
};

class Request final : public Counted<Request>, public Recycled {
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
  /// Null unless it is a receive.
  const Receive *receive() const { return std::get_if<Receive>(&storage); }
  void cancel();
  void deactivate();
  /// Asks a generalized request that is done for its status and error; does nothing to another.
  void query();
  /// Lets a generalized request free its state; does nothing to another.
  void release();
  void finish() { active->finish(); }

  const Ref<Communicator> comm;
  /// What each start of a persistent request does.
  std::optional<Transfer> persistent;
  std::optional<Generalized> generalized;
  /// Where the program made the request; null if that is not known.
  const char *const site = hpcm_call_site;

private:
  std::variant<std::monostate, Operation, Send, Receive, Task> storage;
  Operation *active = nullptr;

  /// Stands in for a send that is being cancelled.
  std::optional<Task> recall;
};

extern HandleTable<Request> requests;

/// The one request of all the sends that were over at once. It is always done, and never freed.
inline constexpr HPCM_Request alreadySent = HandleTable<Request>::firstHandle(HandleKind::Request);
void defineRequests();

/// Keeps a request whose handle is being freed, until its operation is done.
void abandon(Request &request);
/// One of those whose operation is not done, or null.
const Request *pendingAbandoned();

} // namespace hpcm::comm

#endif
