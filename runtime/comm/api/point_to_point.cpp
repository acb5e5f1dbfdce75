#include "comm/api/envelope.h"
#include "comm/buffered_send.h"
#include "comm/request.h"
#include "comm/unstaged.h"

using namespace hpcm::comm;

namespace {

struct Arguments {
  Buffer buffer() const { return Buffer::fromArguments(start, count, datatype); }
  Envelope envelope(Direction direction) const {
    return checkedEnvelope(comm, peer, tag, direction);
  }

  const void *start;
  int count;
  HPCM_Datatype datatype;
  int peer;
  int tag;
  HPCM_Comm comm;
};

/// A rank at the edge of a grid often passes a null buffer with HPCM_PROC_NULL.
Buffer bufferFor(const Envelope &envelope, const Arguments &arguments) {
  return envelope.peer == HPCM_PROC_NULL && arguments.count >= 0 ? Buffer() : arguments.buffer();
}

int send(const char *function, const Arguments &arguments, SendMode mode) {
  return call(function, arguments.comm, [&] {
    const Envelope envelope = arguments.envelope(Direction::Send);
    Buffer data = bufferFor(envelope, arguments);
    unstage(data, Use::Read);
    if (mode == SendMode::Buffered)
      sendBuffered(data, envelope);
    else if (mode != SendMode::Standard || !sendAtOnce(data, envelope))
      wait(Send(data, envelope, mode));
  });
}

enum class Start { Now, Later };

/// No mode stands for a receive.
int makeRequest(const char *function, const Arguments &arguments, std::optional<SendMode> mode,
                Start start, HPCM_Request *handle) {
  return call(function, arguments.comm, [&] {
    required(handle, "request");
    const Envelope envelope = arguments.envelope(mode ? Direction::Send : Direction::Receive);
    Transfer transfer{bufferFor(envelope, arguments), envelope.peer, envelope.tag, mode};
    unstage(transfer.buffer, mode ? Use::Read : Use::Write);
    if (mode == SendMode::Standard && start == Start::Now &&
        sendAtOnce(transfer.buffer, envelope)) {
      *handle = alreadySent;
      return;
    }
    Ref<Request> request(new Request(communicators[arguments.comm]));
    if (start == Start::Now) {
      request->start(transfer);
    } else {
      request->persistent = std::move(transfer);
      // A resumed set-up must get the same handle, however its earlier messages were timed.
      requests.preferLowest();
    }
    *handle = requests.add(std::move(request));
  });
}

int exchange(const char *function, const Arguments &outgoing, const Arguments &incoming,
             SendMode mode, HPCM_Status *status) {
  return call(function, outgoing.comm, [&] {
    const Envelope to = outgoing.envelope(Direction::Send);
    const Envelope from = incoming.envelope(Direction::Receive);
    Buffer place = bufferFor(from, incoming);
    Buffer data = bufferFor(to, outgoing);
    unstage(data, Use::Read);
    unstage(place, Use::Write);
    // First, so that a buffered send has its copy before the receive can overwrite the data.
    const Send send(data, to, mode);
    const Receive receive(std::move(place), from);
    wait(send);
    complete(receive, status);
  });
}

} // namespace

int HPCM_Send(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
              HPCM_Comm comm) {
  return send(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Standard);
}

int HPCM_Ssend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
               HPCM_Comm comm) {
  return send(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Synchronous);
}

int HPCM_Bsend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
               HPCM_Comm comm) {
  return send(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Buffered);
}

// A ready send only promises that its receive is posted, so a standard send serves.
int HPCM_Rsend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
               HPCM_Comm comm) {
  return send(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Standard);
}

int HPCM_Isend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
               HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Standard,
                     Start::Now, request);
}

int HPCM_Issend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Synchronous,
                     Start::Now, request);
}

int HPCM_Ibsend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Buffered,
                     Start::Now, request);
}

int HPCM_Irsend(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Standard,
                     Start::Now, request);
}

int HPCM_Send_init(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                   HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Standard,
                     Start::Later, request);
}

int HPCM_Ssend_init(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                    HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Synchronous,
                     Start::Later, request);
}

int HPCM_Bsend_init(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                    HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Buffered,
                     Start::Later, request);
}

int HPCM_Rsend_init(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                    HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, dest, tag, comm}, SendMode::Standard,
                     Start::Later, request);
}

int HPCM_Recv(void *buf, int count, HPCM_Datatype datatype, int source, int tag, HPCM_Comm comm,
              HPCM_Status *status) {
  return call(__func__, comm, [&] {
    const Arguments arguments{buf, count, datatype, source, tag, comm};
    const Envelope envelope = arguments.envelope(Direction::Receive);
    Buffer place = bufferFor(envelope, arguments);
    unstage(place, Use::Write);
    complete(Receive(std::move(place), envelope), status);
  });
}

int HPCM_Irecv(void *buf, int count, HPCM_Datatype datatype, int source, int tag, HPCM_Comm comm,
               HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, source, tag, comm}, std::nullopt, Start::Now,
                     request);
}

int HPCM_Recv_init(void *buf, int count, HPCM_Datatype datatype, int source, int tag,
                   HPCM_Comm comm, HPCM_Request *request) {
  return makeRequest(__func__, {buf, count, datatype, source, tag, comm}, std::nullopt,
                     Start::Later, request);
}

int HPCM_Sendrecv(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, int dest, int sendtag,
                  void *recvbuf, int recvcount, HPCM_Datatype recvtype, int source, int recvtag,
                  HPCM_Comm comm, HPCM_Status *status) {
  return exchange(__func__, {sendbuf, sendcount, sendtype, dest, sendtag, comm},
                  {recvbuf, recvcount, recvtype, source, recvtag, comm}, SendMode::Standard,
                  status);
}

int HPCM_Sendrecv_replace(void *buf, int count, HPCM_Datatype datatype, int dest, int sendtag,
                          int source, int recvtag, HPCM_Comm comm, HPCM_Status *status) {
  return exchange(__func__, {buf, count, datatype, dest, sendtag, comm},
                  {buf, count, datatype, source, recvtag, comm}, SendMode::Buffered, status);
}

int HPCM_Buffer_attach(void *buffer, int size) {
  return call(__func__, [&] { attachBuffer({buffer, size}); });
}

int HPCM_Buffer_detach(void *buffer_addr, int *size) {
  return call(__func__, [&] {
    const AttachedBuffer buffer = detachBuffer();
    required(static_cast<void **>(buffer_addr), "buffer_addr") = buffer.address;
    required(size, "size") = buffer.size;
  });
}
