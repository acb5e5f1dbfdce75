#include "comm/api/envelope.h"
#include "comm/deferred/deferred_call.h"
#include "comm/unstaged.h"

using namespace hpcm::comm;

namespace {

struct Arguments {
  const void *start = nullptr;
  int count = 0;
  HPCM_Datatype datatype = HPCM_BYTE;
  int peer = HPCM_PROC_NULL;
  int tag = 0;
};

/// One direction of an exchange, checked.
struct Side {
  Side(const Arguments &arguments, HPCM_Comm comm, Direction direction)
      : peer(checkedEnvelope(comm, arguments.peer, arguments.tag, direction).peer),
        tag(arguments.tag) {
    if (peer != HPCM_PROC_NULL || arguments.count < 0)
      buffer = Buffer::fromArguments(arguments.start, arguments.count, arguments.datatype);
  }

  int peer;
  int tag;
  Buffer buffer;
};

/// A lone send or receive has nobody on its other side.
class Exchange final : public DeferredCall {
public:
  Exchange(const Arguments &outgoing, const Arguments &incoming, HPCM_Comm handle,
           HPCM_Status *status)
      : comm(&communicators[handle]), to(outgoing, handle, Direction::Send),
        from(incoming, handle, Direction::Receive), status(status) {
    reads = onHost(to.buffer).region();
    writes = onHost(from.buffer).region();
    if (status != HPCM_STATUS_IGNORE)
      statuses = hpcm::optimize::Region::of(status, sizeof *status);
  }

private:
  void begin() override {
    // Only now are the earlier calls on the same memory done.
    unstage(to.buffer, Use::Read);
    unstage(from.buffer, Use::Write);
    send.emplace(to.buffer.moved(reads.distance), Envelope{*comm, to.peer, to.tag});
    receive.emplace(from.buffer.moved(writes.distance), Envelope{*comm, from.peer, from.tag});
    if (send->done())
      reads = {};
  }
  bool isDone() const override { return send->done() && receive->done(); }
  bool needsProgress() const override {
    return !send->done() || hpcm::comm::needsProgress(*receive);
  }
  void end() override {
    wait(*send);
    complete(*receive, statuses.moved(status));
  }

  Ref<const Communicator> comm;
  Side to, from;
  HPCM_Status *status;
  std::optional<Send> send;
  std::optional<Receive> receive;
};

DeferredCall *exchange(const Arguments &outgoing, const Arguments &incoming, HPCM_Comm comm,
                       HPCM_Status *status) {
  return overlapsCalls() ? new Exchange(outgoing, incoming, comm, status) : nullptr;
}

} // namespace

int HPCM_Send_deferred(const void *buf, int count, HPCM_Datatype datatype, int dest, int tag,
                       HPCM_Comm comm) {
  return deferOr(
      __func__,
      [&] { return exchange({buf, count, datatype, dest, tag}, {}, comm, HPCM_STATUS_IGNORE); },
      [&] { return HPCM_Send(buf, count, datatype, dest, tag, comm); });
}

int HPCM_Recv_deferred(void *buf, int count, HPCM_Datatype datatype, int source, int tag,
                       HPCM_Comm comm, HPCM_Status *status) {
  return deferOr(
      __func__, [&] { return exchange({}, {buf, count, datatype, source, tag}, comm, status); },
      [&] { return HPCM_Recv(buf, count, datatype, source, tag, comm, status); });
}

int HPCM_Sendrecv_deferred(const void *sendbuf, int sendcount, HPCM_Datatype sendtype, int dest,
                           int sendtag, void *recvbuf, int recvcount, HPCM_Datatype recvtype,
                           int source, int recvtag, HPCM_Comm comm, HPCM_Status *status) {
  return deferOr(
      __func__,
      [&] {
        return exchange({sendbuf, sendcount, sendtype, dest, sendtag},
                        {recvbuf, recvcount, recvtype, source, recvtag}, comm, status);
      },
      [&] {
        return HPCM_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount,
                             recvtype, source, recvtag, comm, status);
      });
}
