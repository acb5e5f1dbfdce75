#include "comm/api/envelope.h"
#include "comm/request.h"

using namespace hpcm::comm;

namespace {

/// A message that a probe has taken out of matching.
struct Message : Counted<Message> {
  Ref<Communicator> comm;
  std::unique_ptr<Arrival> arrival;
};

HandleTable<Message> messages(HandleKind::Message, HPCM_ERR_REQUEST, "message");

/// Reports the first message that matches, if there is one. With `handle`, also takes it.
bool look(const Envelope &envelope, HPCM_Message *handle, HPCM_Status *status) {
  if (envelope.peer == HPCM_PROC_NULL) {
    report(nobodyStatus, status);
    if (handle)
      *handle = HPCM_MESSAGE_NO_PROC;
    return true;
  }
  const Arrival *arrival = process().mailbox.peek(envelope.pattern());
  if (!arrival)
    return false;
  report(statusOf(*envelope.comm.group, arrival->header, arrival->payload.size), status);
  if (handle) {
    if (!messages.isPredefined(HPCM_MESSAGE_NO_PROC))
      messages.define(HPCM_MESSAGE_NO_PROC, nullptr);
    const Ref<Message> message(new Message);
    message->comm = &communicators[envelope.comm.handle];
    message->arrival = process().mailbox.take(envelope.pattern());
    *handle = messages.add(message);
    ++process().inFlight.probed;
  }
  return true;
}

bool lookOnce(const Envelope &envelope, HPCM_Message *handle, HPCM_Status *status) {
  if (look(envelope, handle, status))
    return true;
  pollOnce();
  return look(envelope, handle, status);
}

Ref<Request> receiveMessage(Buffer buffer, HPCM_Message &handle) {
  if (handle == HPCM_MESSAGE_NO_PROC) {
    Ref<Request> request(new Request(communicators[HPCM_COMM_WORLD]));
    request->start(std::move(buffer), nullptr);
    handle = HPCM_MESSAGE_NULL;
    return request;
  }
  Message &message = messages[handle];
  Ref<Request> request(new Request(*message.comm));
  request->start(std::move(buffer), std::move(message.arrival));
  messages.remove(handle);
  --process().inFlight.probed;
  return request;
}

} // namespace

int HPCM_Probe(int source, int tag, HPCM_Comm comm, HPCM_Status *status) {
  return call(__func__, comm, [&] {
    const Envelope envelope = checkedEnvelope(comm, source, tag, Direction::Receive);
    waitUntil([&] { return look(envelope, nullptr, status); });
  });
}

int HPCM_Iprobe(int source, int tag, HPCM_Comm comm, int *flag, HPCM_Status *status) {
  return call(__func__, comm, [&] {
    const Envelope envelope = checkedEnvelope(comm, source, tag, Direction::Receive);
    required(flag, "flag") = lookOnce(envelope, nullptr, status);
  });
}

int HPCM_Mprobe(int source, int tag, HPCM_Comm comm, HPCM_Message *message, HPCM_Status *status) {
  return call(__func__, comm, [&] {
    const Envelope envelope = checkedEnvelope(comm, source, tag, Direction::Receive);
    waitUntil([&] { return look(envelope, &required(message, "message"), status); });
  });
}

int HPCM_Improbe(int source, int tag, HPCM_Comm comm, int *flag, HPCM_Message *message,
                 HPCM_Status *status) {
  return call(__func__, comm, [&] {
    const Envelope envelope = checkedEnvelope(comm, source, tag, Direction::Receive);
    int &found = required(flag, "flag");
    found = lookOnce(envelope, &required(message, "message"), status);
  });
}

int HPCM_Mrecv(void *buf, int count, HPCM_Datatype datatype, HPCM_Message *message,
               HPCM_Status *status) {
  HPCM_Comm comm = HPCM_COMM_WORLD;
  return call(__func__, comm, [&] {
    const Ref<Request> request =
        receiveMessage(Buffer::fromArguments(buf, count, datatype), required(message, "message"));
    comm = request->comm->handle;
    complete(*request->operation(), status);
  });
}

int HPCM_Imrecv(void *buf, int count, HPCM_Datatype datatype, HPCM_Message *message,
                HPCM_Request *request) {
  return call(__func__, [&] {
    HPCM_Request &handle = required(request, "request");
    handle = requests.add(
        receiveMessage(Buffer::fromArguments(buf, count, datatype), required(message, "message")));
  });
}
