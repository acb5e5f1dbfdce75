#include "comm/transfer.h"

#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {

using transport::Kind;

void fetchOffer(transport::Offer *offer, const transport::Data &destination,
                transport::Completion &completion) {
  // The end of the fetch, and of the send.
  process().ledger.caused += 2;
  process().transport->fetch(offer, destination, completion);
}

void Pieces::pack(std::size_t offset, void *to, std::size_t size) noexcept {
  buffer.packPart(offset, to, size, bookmark);
}

void Pieces::unpack(std::size_t offset, const void *from, std::size_t size) noexcept {
  if (offset < buffer.size())
    buffer.unpackPart(offset, from, std::min(size, buffer.size() - offset), bookmark);
}

bool sendAtOnce(const Buffer &data, const Envelope &envelope) {
  if (envelope.peer == HPCM_PROC_NULL)
    return true;
  Process &self = process();
  const int peer = envelope.comm.group->worldRank(envelope.peer);
  const void *block = data.direct();
  const std::size_t size = data.size();
  if ((!block && size != 0) || size >= self.settings.eagerLimit || peer == self.rank() ||
      !self.flow.hasCredit(peer))
    return false;
  const transport::Header header{envelope.comm.context(envelope.peer, envelope.channel),
                                 envelope.tag, self.rank(), Kind::Eager, self.messagesSent[peer]};
  if (!self.transport->sendAtOnce(peer, header, {block, size}))
    return false;
  self.flow.spend(peer, size);
  ++self.messagesSent[peer];
  // The header will arrive.
  ++self.ledger.caused;
  return true;
}

List<Send> &Send::offered() {
  // Never destroyed, like the process.
  static auto &sends = *new List<Send>;
  return sends;
}

Send::Send(const Buffer &data, const Envelope &envelope, SendMode mode)
    : size(data.size()), channel(envelope.channel) {
  if (envelope.peer == HPCM_PROC_NULL ||
      (mode == SendMode::Standard && sendAtOnce(data, envelope))) {
    finish();
    return;
  }
  Process &self = process();
  const int peer = envelope.comm.group->worldRank(envelope.peer);
  const bool synchronous = mode == SendMode::Synchronous;
  const void *block = mode == SendMode::Buffered ? nullptr : data.direct();
  const transport::Data bytes =
      block || size == 0 ? transport::Data(block, size)
                         : prepare(data, mode == SendMode::Buffered || peer == self.rank());
  header.context = envelope.comm.context(envelope.peer, envelope.channel);
  header.tag = envelope.tag;
  header.sender = self.rank();
  header.kind = Kind::Local;
  header.sequence = self.messagesSent[peer]++;
  receiver = peer;
  if (peer == self.rank()) {
    self.mailbox.deliver(header, {size, bytes.block}, synchronous ? this : nullptr);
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

  const bool eager = header.kind == Kind::Eager;
  // The header will arrive. An offer's send ends only if the receiver acts.
  self.ledger.caused += eager ? 2 : 1;

  if (!eager)
    offered().push_back(*this);
  self.transport->send(peer, header, bytes,
                       eager ? transport::Protocol::Eager : transport::Protocol::Rendezvous, *this);
}

transport::Data Send::prepare(const Buffer &data, bool mustCopy) {
  if (!mustCopy && !data.onDevice())
    return transport::Data(pieces.emplace(data, size));
  packed = allocateBytes(size);
  data.pack(packed.get());
  return {packed.get(), size};
}

void Send::transferred() noexcept {
  ++process().ledger.seen;
  if (header.kind == Kind::Throttled)
    process().flow.offerTaken(receiver);
  unlink();
  finish();
}

Receive::Receive(Buffer buffer, const Envelope &envelope, transport::Scattered *absorber)
    : pattern(envelope.pattern()), channel(envelope.channel), buffer(std::move(buffer)),
      group(envelope.comm.group), absorber(absorber) {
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
    if (void *block = buffer.direct())
      transport::Data(block, buffer.size()).unpack(0, payload.data, status.hpcm_bytes);
    else
      buffer.unpack(payload.data, status.hpcm_bytes);
    finish();
    return;
  }
  absorbed =
      absorber && payload.size == buffer.size() && process().transport->isLocal(payload.offer);
  if (absorbed) {
    fetchOffer(payload.offer, transport::Data(*absorber), *this);
  } else if (buffer.onDevice()) {
    landing = allocateBytes(payload.size);
    fetchOffer(payload.offer, {landing.get(), payload.size}, *this);
  } else if (void *block = buffer.direct(); payload.size == 0 || (block && !error)) {
    fetchOffer(payload.offer, {block, payload.size}, *this);
  } else {
    fetchOffer(payload.offer, transport::Data(pieces.emplace(buffer, payload.size)), *this);
  }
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
