#include "comm/request.h"

#include "comm/buffered_send.h"
#include "comm/process.h"

namespace hpcm::comm {

HandleTable<Request> requests(HandleKind::Request, HPCM_ERR_REQUEST, "request");

namespace {

std::vector<Ref<Request>> abandoned;

std::optional<Error> callbackError(int code, const char *callback) {
  if (code == HPCM_SUCCESS)
    return std::nullopt;
  return makeError(describeErrorClass(code) ? code : HPCM_ERR_OTHER,
                   "a generalized request's %s function returned %d", callback, code);
}

} // namespace

void defineRequests() {
  const Ref<Request> request(new Request(communicators[HPCM_COMM_WORLD]));
  request->startPlain().finish();
  requests.define(alreadySent, request);
}

void Request::start(const Transfer &transfer) {
  const Envelope envelope{*comm, transfer.peer, transfer.tag};
  if (!transfer.mode) {
    active = &storage.emplace<Receive>(transfer.buffer, envelope);
  } else if (transfer.mode != SendMode::Buffered) {
    active = &storage.emplace<Send>(transfer.buffer, envelope, *transfer.mode);
  } else {
    sendBuffered(transfer.buffer, envelope);
    active = &storage.emplace<Operation>();
    active->finish();
  }
}

void Request::start(Buffer buffer, std::unique_ptr<Arrival> arrival) {
  active = &storage.emplace<Receive>(std::move(buffer), comm->group, std::move(arrival));
}

void Request::start(Task collective) {
  active = &storage.emplace<Task>(std::move(collective)).operation();
}

void Request::query() {
  if (generalized && generalized->query)
    active->error = callbackError(generalized->query(generalized->state, &active->status), "query");
}

void Request::release() {
  if (!generalized || !generalized->release)
    return;
  if (const auto error = callbackError(generalized->release(generalized->state), "free"))
    active->error = error;
}

void Request::cancel() {
  if (generalized && generalized->cancel)
    if (const auto error =
            callbackError(generalized->cancel(generalized->state, !pending()), "cancel"))
      throw Error(*error);
  if (std::holds_alternative<Task>(storage))
    fail(HPCM_ERR_REQUEST, "a collective or one-sided operation cannot be cancelled");
  if (auto *receive = std::get_if<Receive>(&storage))
    receive->cancel();
  // A message that has left eagerly counts as sent.
  if (auto *send = std::get_if<Send>(&storage); send && !send->done() && !recall)
    active = &recall.emplace(process().recalls.recall(send->receipt(), *send)).operation();
}

void Request::deactivate() {
  active = nullptr;
  recall.reset();
  storage.emplace<std::monostate>();
}

void abandon(Request &request) {
  if (!request.pending())
    return;
  // Sweeping only when the list has doubled keeps the cost of each call constant.
  static std::size_t survivors = 0;
  if (abandoned.size() >= 2 * survivors) {
    progress();
    std::erase_if(abandoned, [](const Ref<Request> &each) { return !each->pending(); });
    survivors = abandoned.size();
  }
  abandoned.emplace_back(&request);
}

const Request *pendingAbandoned() {
  for (const Ref<Request> &request : abandoned)
    if (request->pending())
      return request.get();
  return nullptr;
}

} // namespace hpcm::comm
