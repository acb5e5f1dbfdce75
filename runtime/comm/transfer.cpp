#include "comm/transfer.h"

#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {

using transport::Kind;

void fetchOffer(transport::Offer *offer, void *destination, std::size_t size,
                transport::Completion &completion) {
  // The end of the fetch, and of the send.
  process().ledger.caused += 2;
  process().transport->fetch(offer, destination, size, completion);
}

List<Send> &Send::offered() {
  // Never destroyed, like the process.
  static auto &sends = *new List<Send>;
  return sends;
}

Send::Send(const Buffer &data, const Envelope &envelope, SendMode mode)
    : size(data.size()), channel(envelope.channel) {
  if (envelope.peer == HPCM_PROC_NULL) {
    finish();
    return;
  }
  const void *bytes = mode == SendMode::Buffered ? nullptr : data.direct();
  if (!bytes && size != 0) {
    packed = allocateBytes(size);
    data.pack(packed.get());
    bytes = packed.get();
  }

  Process &self = process();
  const int peer = envelope.comm.group->worldRank(envelope.peer);
  const bool synchronous = mode == SendMode::Synchronous;
  header.context = envelope.comm.context(envelope.peer, envelope.channel);
  header.tag = envelope.tag;
  header.sender = self.rank();
  header.kind = Kind::Local;
  if (peer == self.rank()) {
    self.mailbox.deliver(header, {size, bytes}, synchronous ? this : nullptr);
    if (!synchronous)
      finish();
    return;
  }
  if (synchronous)
    header.kind = Kind::Synchronous;
  else if (size >= self.settings.eagerLimit)
    header.kind = Kind::Long;
  else
    header.kind = self.flow.spend(peer, size) ? Kind::Eager : Kind::Throttled;
  header.sequence = self.messagesSent[peer]++;
  const bool eager = header.kind == Kind::Eager;
  // The header will arrive. An offer's send ends only if the receiver acts.
  self.ledger.caused += eager ? 2 : 1;
  receiver = peer;
  if (!eager)
    offered().push_back(*this);
  self.transport->send(peer, header, bytes, size,
                       eager ? transport::Protocol::Eager : transport::Protocol::Rendezvous, *this);
}

void Send::transferred() noexcept {
  ++process().ledger.seen;
  if (header.kind == Kind::Throttled)
    process().flow.offerTaken(receiver);
  unlink();
  finish();
}

Receive::Receive(Buffer buffer, const Envelope &envelope)
    : pattern(envelope.pattern()), channel(envelope.channel), buffer(std::move(buffer)),
      group(envelope.comm.group) {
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
  if (arrival->fetching) {
    arrival.release()->heir = this;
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
  if (header.kind == Kind::Eager)
    process().flow.received(header.sender, payload.size);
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
  fetchOffer(payload.offer, destination, payload.size, *this);
}

void Receive::transferred() noexcept {
  ++process().ledger.seen;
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
