#include "comm/transfer.h"

#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {

Send::Send(const Buffer &data, const Envelope &envelope, SendMode mode) {
  if (envelope.peer == HPCM_PROC_NULL) {
    finish();
    return;
  }
  const std::size_t size = data.size();
  const void *bytes = mode == SendMode::Buffered ? nullptr : data.direct();
  if (!bytes && size != 0) {
    packed = allocateBytes(size);
    data.pack(packed.get());
    bytes = packed.get();
  }

  Process &self = process();
  const int peer = envelope.comm.group->worldRank(envelope.peer);
  const bool synchronous = mode == SendMode::Synchronous;
  header = {envelope.comm.context(envelope.peer, envelope.channel), envelope.tag, self.rank(), 0};
  if (peer == self.rank()) {
    self.mailbox.deliver(header, {size, bytes}, synchronous ? this : nullptr);
    if (!synchronous)
      finish();
    return;
  }
  header.sequence = self.messagesSent[peer]++;
  const bool eager = !synchronous && size < self.settings.eagerLimit;
  self.transport->send(peer, header, bytes, size,
                       eager ? transport::Protocol::Eager : transport::Protocol::Rendezvous, *this);
}

Receive::Receive(Buffer buffer, const Envelope &envelope)
    : pattern(envelope.pattern()), buffer(std::move(buffer)), group(envelope.comm.group) {
  if (envelope.peer == HPCM_PROC_NULL)
    accept(nullptr);
  else
    process().mailbox.post(*this);
}

Receive::Receive(Buffer buffer, Ref<Group> group, std::unique_ptr<Arrival> arrival)
    : buffer(std::move(buffer)), group(std::move(group)) {
  accept(std::move(arrival));
}

void Receive::accept(std::unique_ptr<Arrival> arrival) {
  if (!arrival) {
    status = nobodyStatus;
    finish();
    return;
  }
  accept(arrival->header, arrival->payload);
  if (arrival->sender)
    arrival->sender->finish();
}

void Receive::accept(const transport::Header &header, const transport::Payload &payload) {
  status = statusOf(*group, header, std::min(payload.size, buffer.size()));
  if (payload.size > buffer.size())
    error = makeError(HPCM_ERR_TRUNCATE, "rank %d sent %zu bytes, and the buffer holds %zu",
                      status.HPCM_SOURCE, payload.size, buffer.size());
  if (!payload.offer) {
    buffer.unpack(payload.data, status.hpcm_bytes);
    finish();
    return;
  }
  void *destination = error ? nullptr : buffer.direct();
  if (!destination) {
    landing = allocateBytes(payload.size);
    destination = landing.get();
  }
  process().transport->fetch(payload.offer, destination, payload.size, *this);
}

void Receive::transferred() noexcept {
  if (landing)
    buffer.unpack(landing.get(), status.hpcm_bytes);
  landing.reset();
  finish();
}

void Receive::cancel() {
  if (!process().mailbox.withdraw(*this))
    return;
  status.hpcm_cancelled = 1;
  finish();
}

} // namespace hpcm::comm
