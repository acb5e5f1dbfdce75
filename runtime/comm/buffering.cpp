#include "comm/buffering.h"

#include "comm/process.h"
#include "comm/transfer.h"

#include <algorithm>
#include <map>

namespace hpcm::comm {
namespace {

using transport::Kind;

/// Far longer than the launcher takes to prove that a job is stuck.
constexpr std::chrono::seconds sweepInterval(2);

/// Whether this rank has asked something of a peer, which an offer of that peer may be holding up.
bool waitsFor(int peer) {
  const auto from = [&](const Receive &receive) { return receive.pattern.sender == peer; };
  const auto to = [&](const Send &send) { return send.receiver == peer; };
  return process().mailbox.findPosted(from) || std::ranges::any_of(Send::offered(), to);
}

} // namespace

void Buffering::release(const Arrival &arrival) {
  held -= arrival.payload.size;
  senders[arrival.header.sender].held -= arrival.payload.size;
}

bool Buffering::fits(const Arrival &offer) const {
  const std::size_t limit = process().settings.bufferLimit;
  // Flow control must never be what stops a program.
  return offer.header.kind == Kind::Throttled || (limit != 0 && offer.payload.size <= limit - held);
}

bool Buffering::isAllowed(const Arrival &offer) const {
  const Sender &sender = senders[offer.header.sender];
  return sender.held + offer.payload.size <= sender.allowance;
}

bool Buffering::canHelp() const {
  return std::ranges::any_of(offers, [&](const Arrival &offer) { return fits(offer); });
}

void Buffering::fetch(Arrival &offer) {
  offer.unlink();
  if (offer.header.kind == Kind::Long) {
    held += offer.payload.size;
    senders[offer.header.sender].held += offer.payload.size;
  }
  try {
    offer.fetch();
  } catch (const std::bad_alloc &) {
    abortJob(1, "ran out of memory in " + Call::current().text() + " while buffering a message");
  }
}

void Buffering::fetchAll() {
  std::vector<bool> widened(senders.size());
  for (auto next = offers.begin(); next != offers.end();) {
    Arrival &offer = *next++;
    const int sender = offer.header.sender;
    if (offer.header.kind == Kind::Throttled && !widened[sender]) {
      widened[sender] = true;
      process().flow.widen(sender, true);
    }
    if (fits(offer))
      fetch(offer);
  }
}

Buffering::Lesson &Buffering::lessonFor(const Call &call) {
  const auto found = std::ranges::find(lessons, call, &Lesson::call);
  return found != lessons.end() ? *found : lessons.emplace_back(Lesson{call, false});
}

void Buffering::trust(const Call &call) { lessonFor(call).proven = true; }

bool Buffering::tend() {
  bool fetched = false;
  if (const auto lesson = std::ranges::find(lessons, Call::current(), &Lesson::call);
      lesson != lessons.end()) {
    // Bounded, since this runs in every round of a wait.
    int looks = 64;
    for (auto next = offers.begin(); next != offers.end() && looks > 0; --looks) {
      Arrival &offer = *next++;
      if (offer.header.kind == Kind::Long && fits(offer) && (lesson->proven || isAllowed(offer))) {
        fetch(offer);
        fetched = true;
      }
    }
  }
  // With no eager messages the user is looking for a need of buffering, so none is met in silence.
  if (fetched || process().settings.eagerLimit == 0)
    return fetched;
  const auto now = std::chrono::steady_clock::now();
  if (now < nextSweep)
    return false;
  nextSweep = now + sweepInterval;
  return fetchOld();
}

bool Buffering::fetchOld() {
  Process &self = process();
  bool fetched = false;
  // Each sender gets more room once a sweep, for each kind of offer.
  std::map<int, std::int64_t> credits;
  std::vector<bool> raised(senders.size());
  for (auto next = offers.begin(); next != offers.end();) {
    Arrival &offer = *next++;
    if (!std::exchange(offer.old, true) || !fits(offer))
      continue;
    const int peer = offer.header.sender;
    if (offer.header.kind == Kind::Throttled) {
      const auto [credit, first] = credits.try_emplace(peer);
      if (first)
        credit->second = self.flow.widen(peer, waitsFor(peer));
      if (credit->second <= 0)
        continue;
      credit->second -= FlowControl::cost(offer.payload.size);
    } else {
      if (Sender &sender = senders[peer]; !raised[peer]) {
        raised[peer] = true;
        const std::size_t needed = (waitsFor(peer) ? 2 : 1) * sender.held + offer.payload.size;
        sender.allowance = std::max(sender.allowance, needed);
      }
      if (!isAllowed(offer))
        continue;
      lessonFor(Call::current());
    }
    fetch(offer);
    fetched = true;
  }
  return fetched;
}

} // namespace hpcm::comm
