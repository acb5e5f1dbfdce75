#include "comm/mailbox.h"

#include "comm/transfer.h"

#include <cstring>

namespace hpcm::comm {

using transport::Header;
using transport::Payload;

Arrival::Arrival(const Header &header, const Payload &payload, Operation *sender)
    : header(header), payload(payload), sender(sender) {
  if (payload.offer || sender || payload.size == 0)
    return;
  copy = allocateBytes(payload.size);
  this->payload.data = std::memcpy(copy.get(), payload.data, payload.size);
}

void Mailbox::arrived(const Header &header, const Payload &payload) noexcept {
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

void Mailbox::deliver(const Header &header, const Payload &payload, Operation *sender) {
  Receive *receive = posted.take([&](const Receive &each) { return each.pattern.matches(header); });
  if (!receive) {
    unexpected.push(*new Arrival(header, payload, sender));
    return;
  }
  receive->accept(header, payload);
  if (sender)
    sender->finish();
}

void Mailbox::admit(Arrival &arrival) {
  if (Receive *receive =
          posted.take([&](const Receive &each) { return each.pattern.matches(arrival.header); }))
    receive->accept(std::unique_ptr<Arrival>(&arrival));
  else
    unexpected.push(arrival);
}

void Mailbox::post(Receive &receive) {
  if (std::unique_ptr<Arrival> arrival = take(receive.pattern))
    receive.accept(std::move(arrival));
  else
    posted.push(receive);
}

bool Mailbox::withdraw(const Receive &receive) {
  return posted.take([&](const Receive &each) { return &each == &receive; }) != nullptr;
}

const Arrival *Mailbox::peek(const Pattern &pattern) {
  return unexpected.find([&](const Arrival &each) { return pattern.matches(each.header); });
}

std::unique_ptr<Arrival> Mailbox::take(const Pattern &pattern) {
  return std::unique_ptr<Arrival>(
      unexpected.take([&](const Arrival &each) { return pattern.matches(each.header); }));
}

void Mailbox::discard(transport::Transport &transport) {
  for (auto &[place, arrival] : std::exchange(premature, {}))
    unexpected.push(*arrival.release());
  const auto any = [](const Arrival &) { return true; };
  while (const std::unique_ptr<Arrival> arrival{unexpected.take(any)})
    if (arrival->payload.offer)
      transport.decline(arrival->payload.offer);
}

} // namespace hpcm::comm
