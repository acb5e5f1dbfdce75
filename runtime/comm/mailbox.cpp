#include "comm/mailbox.h"

#include "comm/note.h"
#include "comm/process.h"
#include "comm/transfer.h"

#include <cstring>

namespace hpcm::comm {

using transport::Header;
using transport::Kind;
using transport::Payload;

Arrival::Arrival(const Header &header, const Payload &payload, Operation *sender)
    : header(header), payload(payload), sender(sender) {
  if (payload.offer || sender || payload.size == 0)
    return;
  copy = allocateBytes(payload.size);
  this->payload.data = std::memcpy(copy.get(), payload.data, payload.size);
}

Arrival::~Arrival() {
  if (header.kind == Kind::Long && copy)
    process().buffering.release(*this);
}

void Arrival::fetch() {
  copy = allocateBytes(payload.size);
  payload.data = copy.get();
  fetching = true;
  fetchOffer(std::exchange(payload.offer, nullptr), {copy.get(), payload.size}, *this);
}

void Arrival::transferred() noexcept {
  ++process().ledger.seen;
  fetching = false;
  if (heir)
    heir->accept(std::unique_ptr<Arrival>(this));
}

void Mailbox::arrived(const Header &header, const Payload &payload) noexcept {
  if (header.kind >= Kind::Credit) {
    noteArrived(header, payload);
    return;
  }
  ++process().ledger.seen;
  std::uint32_t &due = expected[header.sender];
  if (header.sequence != due) {
    premature[{header.sender, header.sequence}] =
        std::make_unique<Arrival>(header, payload, nullptr);
    return;
  }
  ++due;
  deliver(header, payload);
  for (; !premature.empty(); ++due) {
    const auto next = premature.extract({header.sender, due});
    if (!next)
      break;
    admit(*next.mapped().release());
  }
}

Receive *Mailbox::takePosted(const Header &header) {
  return posted.take([&](const Receive &each) { return each.pattern.matches(header); });
}

void Mailbox::deliver(const Header &header, const Payload &payload, Operation *sender) {
  if (header.kind == Kind::Bundle) {
    Bundles::unpack(header, payload, *this);
    return;
  }
  Receive *receive = takePosted(header);
  if (!receive) {
    keep(*new Arrival(header, payload, sender));
    return;
  }
  receive->accept(header, payload);
  if (sender)
    sender->finish();
}

void Mailbox::admit(Arrival &arrival) {
  if (arrival.header.kind == Kind::Bundle) {
    Bundles::unpack(arrival.header, arrival.payload, *this);
    delete &arrival;
  } else if (Receive *receive = takePosted(arrival.header)) {
    receive->accept(std::unique_ptr<Arrival>(&arrival));
  } else {
    keep(arrival);
  }
}

void Mailbox::keep(Arrival &arrival) {
  unexpected.push(arrival);
  if (arrival.header.kind == Kind::Long || arrival.header.kind == Kind::Throttled)
    process().buffering.consider(arrival);
}

void Mailbox::post(Receive &receive) {
  if (std::unique_ptr<Arrival> arrival = take(receive.pattern))
    receive.accept(std::move(arrival));
  else
    posted.push(receive);
  process().flow.settle();
}

bool Mailbox::withdraw(const Receive &receive) {
  return posted.take([&](const Receive &each) { return &each == &receive; }) != nullptr;
}

const Arrival *Mailbox::peek(const Pattern &pattern) {
  return unexpected.find([&](const Arrival &each) { return pattern.matches(each.header); });
}

std::unique_ptr<Arrival> Mailbox::take(const Pattern &pattern) {
  Arrival *arrival =
      unexpected.take([&](const Arrival &each) { return pattern.matches(each.header); });
  if (arrival)
    arrival->unlink();
  return std::unique_ptr<Arrival>(arrival);
}

bool Mailbox::drop(int sender, std::uint32_t sequence) {
  const std::unique_ptr<Arrival> arrival(unexpected.take([&](const Arrival &each) {
    return each.header.sender == sender && each.header.sequence == sequence && !each.fetching;
  }));
  if (!arrival)
    return false;
  Process &self = process();
  if (self.inFlight.isTallied)
    self.inFlight.taken(arrival->header);
  if (arrival->header.kind == Kind::Eager)
    self.flow.received(sender, arrival->payload.size);
  if (arrival->sender)
    arrival->sender->finish();
  if (arrival->payload.offer) {
    // The end of the send.
    ++self.ledger.caused;
    self.transport->decline(arrival->payload.offer);
  }
  return true;
}

void Mailbox::discard(transport::Transport &transport) {
  for (auto &[place, arrival] : std::exchange(premature, {}))
    unexpected.push(*arrival.release());
  // The transport may yet write to one that is being fetched, so that one stays.
  const auto idle = [](const Arrival &each) { return !each.fetching; };
  while (const std::unique_ptr<Arrival> arrival{unexpected.take(idle)})
    if (arrival->payload.offer)
      transport.decline(arrival->payload.offer);
}

} // namespace hpcm::comm
