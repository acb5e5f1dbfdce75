#include "comm/transfer.h"

#include "comm/process.h"
#include "comm/unstaged.h"
#include "profile/recorder.h"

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
  if (self.inFlight.isTallied) [[unlikely]]
    self.inFlight.sent(peer, header.context, header.tag, envelope.origin());
  if (profile::isOn())
    profile::recordSend(peer, size);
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
    : size(data.size()), channel(envelope.channel), origin(envelope.origin()) {
  if (envelope.deferral && envelope.deferral->merges &&
      process().bundles.add(data, envelope, *this))
    return;
  if (envelope.peer == HPCM_PROC_NULL ||
      (mode == SendMode::Standard && sendAtOnce(data, envelope))) {
    finish();
    return;
  }
  Process &self = process();
  const int peer = envelope.comm.group->worldRank(envelope.peer);
  const bool synchronous = mode == SendMode::Synchronous;
  header.context = envelope.comm.context(envelope.peer, envelope.channel);
  header.tag = envelope.tag;
  header.sender = self.rank();
  header.kind = Kind::Local;
  header.sequence = self.messagesSent[peer]++;
  receiver = peer;
  if (self.inFlight.isTallied) [[unlikely]]
    self.inFlight.sent(peer, header.context, header.tag, origin);
  if (profile::isOn())
    profile::recordSend(peer, size);
  if (peer == self.rank()) {
    deliverToSelf(data, mode);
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
  self.transport->send(peer, header, prepare(data, mode),
                       eager ? transport::Protocol::Eager : transport::Protocol::Rendezvous, *this);
}

transport::Data Send::prepare(const Buffer &data, SendMode mode) {
  const bool mustCopy = mode == SendMode::Buffered;
  if (const void *block = mustCopy ? nullptr : data.direct(); block || size == 0)
    return {block, size};
  if (mustCopy || header.kind == Kind::Local) {
    packed = allocateBytes(size);
    data.pack(packed.get());
    return {packed.get(), size};
  }
  if (!data.onDevice())
    return transport::Data(pieces.emplace(data, size));
  onDevice = std::make_unique<DevicePieces>(data, size, origin);
  return onDevice->forTransport(Direction::pack, receiver, header.kind != Kind::Eager);
}

void Send::deliverToSelf(const Buffer &data, SendMode mode) {
  Mailbox &mailbox = process().mailbox;
  const bool synchronous = mode == SendMode::Synchronous;
  Receive *receive = data.onDevice() ? mailbox.takePosted(header) : nullptr;
  if (!receive)
    mailbox.deliver(header, {size, prepare(data, mode).block}, synchronous ? this : nullptr);
  else if (!receive->copy(header, data))
    receive->accept(header, {size, prepare(data, mode).block});
  if (receive || !synchronous)
    finish();
}

void Send::transferred() noexcept {
  ++process().ledger.seen;
  if (header.kind == Kind::Throttled)
    process().flow.offerTaken(receiver);
  onDevice.reset();
  unlink();
  finish();
}

Receive::Receive(Buffer buffer, const Envelope &envelope, transport::Scattered *absorber)
    : pattern(envelope.pattern()), channel(envelope.channel), origin(envelope.origin()),
      buffer(std::move(buffer)), group(envelope.comm.group), absorber(absorber) {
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
  if (process().inFlight.isTallied) [[unlikely]]
    process().inFlight.taken(header);
  if (profile::isOn())
    profile::recordReceive(origin.function, origin.site, status.hpcm_bytes);
  if (channel == Channel::Program)
    noteUnstagedReceive(buffer, status.hpcm_bytes);
  if (payload.size > buffer.size())
    error = makeError(HPCM_ERR_TRUNCATE, "rank %d sent %zu bytes, and the buffer holds %zu",
                      status.HPCM_SOURCE, payload.size, buffer.size());
  if (header.kind == Kind::Eager)
    process().flow.received(header.sender, payload.size);
  if (!payload.offer) {
    if (void *block = buffer.direct())
      transport::Data(block, buffer.size()).unpack(0, payload.data, status.hpcm_bytes);
    else if (buffer.onDevice())
      DevicePieces(buffer, payload.size, origin).unpack(0, payload.data, payload.size);
    else
      buffer.unpack(payload.data, status.hpcm_bytes);
    finish();
    return;
  }
  absorbed = absorber && payload.size == buffer.size() &&
             process().transport->comesInPieces(payload.offer);
  if (absorbed) {
    fetchOffer(payload.offer, transport::Data(*absorber), *this);
  } else if (buffer.onDevice()) {
    onDevice = std::make_unique<DevicePieces>(buffer, payload.size, origin);
    const bool mayUseNetwork = !process().transport->comesInPieces(payload.offer);
    fetchOffer(payload.offer,
               onDevice->forTransport(Direction::unpack, header.sender, mayUseNetwork), *this);
  } else if (void *block = buffer.direct(); payload.size == 0 || (block && !error)) {
    fetchOffer(payload.offer, {block, payload.size}, *this);
  } else {
    fetchOffer(payload.offer, transport::Data(pieces.emplace(buffer, payload.size)), *this);
  }
}

bool Receive::copy(const transport::Header &header, const Buffer &source) {
  if (source.size() > buffer.size())
    return false;
  logPath(origin, "receives by", "copy", source.size());
  status = statusOf(*group, header, source.size());
  if (process().inFlight.isTallied) [[unlikely]]
    process().inFlight.taken(header);
  if (profile::isOn())
    profile::recordReceive(origin.function, origin.site, status.hpcm_bytes);
  if (channel == Channel::Program)
    noteUnstagedReceive(buffer, status.hpcm_bytes);
  buffer.copyFrom(source);
  finish();
  return true;
}

void Receive::transferred() noexcept {
  ++process().ledger.seen;
  onDevice.reset();
  finish();
}

void Receive::cancel() {
  if (!process().mailbox.withdraw(*this))
    return;
  status.hpcm_cancelled = 1;
  finish();
}

} // namespace hpcm::comm
