// What a replay of the messages shows: send-deadlock, receive-deadlock, unmatched-message,
// message-mismatch.
#include "Replay.h"
#include "Watchers.h"

namespace hpcm::simulation {
namespace {

using Kind = Event::Kind;
using Step = Replay::Step;
using llvm::formatv;

std::string describeTag(const Event &event) {
  return event.tag ? " with tag " + std::to_string(*event.tag) : "";
}

class Matcher {
public:
  explicit Matcher(const std::deque<Trace> &traces) : traces(traces) {}

  /// With sends buffered first, so that a program that needs that is not blamed for anything else.
  void run(const Guard *assumed) {
    const size_t known = findings.size();
    const Replay buffered(traces, assumed, /*buffersSends=*/true);
    for (auto [send, receive] : buffered.matches)
      compare(*send, *receive);
    if (!reportStall(buffered) && !assumed)
      for (const Step *send : buffered.unreceived())
        findings.push_back({"unmatched-message", send->event->site,
                            formatv("rank {0} sends rank {1} a message{2} that it never receives",
                                    send->rank, *send->event->peer, describeTag(*send->event))});
    if (findings.size() == known)
      reportStall(Replay(traces, assumed, /*buffersSends=*/false));
  }

  std::vector<Finding> findings;

private:
  void compare(const Step &send, const Step &receive) {
    const Signature &sent = send.event->signature, &room = receive.event->signature;
    const bool isTooLong = bytesOf(sent) && bytesOf(room) && bytesOf(sent) > bytesOf(room);
    if (isTooLong || haveDifferentTypes(sent, room))
      findings.push_back(
          {"message-mismatch",
           receive.event->site,
           formatv("rank {0} receives {1}{2}, but rank {3} sends {4}", receive.rank,
                   isTooLong ? "at most " : "", describe(room), send.rank, describe(sent)),
           {noteAt(send.event->site, "the message is sent here")}});
  }

  static Note noteWait(const Replay &replay, const Step &step) {
    return noteAt(step.event->site, formatv("rank {0} waits for rank {1} in {2}", step.rank,
                                            *replay.awaitedBy(step), step.event->function->legacy));
  }

  void reportCycle(const Replay &replay, llvm::ArrayRef<const Step *> cycle) {
    auto firstOf = [&](Kind kind) {
      const Step *first = nullptr;
      for (const Step *step : cycle)
        if (step->event->kind == kind && (!first || step->rank < first->rank))
          first = step;
      return first;
    };
    const Step *send = firstOf(Kind::Send), *blamed = send ? send : firstOf(Kind::Receive);
    // Collectives on several communicators, in different orders.
    if (!blamed)
      blamed = cycle.front();
    constexpr size_t mostNotes = 4;
    std::vector<Note> notes;
    for (const Step *step : cycle.take_front(mostNotes))
      if (step != blamed)
        notes.push_back(noteWait(replay, *step));
    const llvm::StringRef function = blamed->event->function->legacy;
    const int peer = *replay.awaitedBy(*blamed);
    if (!send)
      findings.push_back(
          {blamed->event->kind == Kind::Receive ? "receive-deadlock" : "collective-divergence",
           blamed->event->site,
           formatv("rank {0} waits in {1} for rank {2}, which {3}", blamed->rank, function, peer,
                   peer == blamed->rank ? "is itself" : "is itself waiting"),
           notes});
    else
      findings.push_back(
          {"send-deadlock", blamed->event->site,
           formatv("rank {0} blocks in {1} before rank {2} can receive, so the job hangs{3}; use "
                   "MPI_Sendrecv, or post the receive first",
                   blamed->rank, function, peer,
                   function.contains_insensitive("ssend") ? "" : " unless MPI buffers the message"),
           notes});
  }

  void reportUnanswered(const Replay &replay, const Step &step) {
    const Event &event = *step.event;
    if (event.kind == Kind::Collective)
      return;
    if (event.kind == Kind::Send)
      return findings.push_back(
          {"unmatched-message", event.site,
           formatv("rank {0} sends rank {1} a message{2} that it never receives", step.rank,
                   *event.peer, describeTag(event))});
    std::vector<Note> notes;
    for (const Step *send : replay.unreceived())
      if (notes.empty() && send->event->peer == step.rank &&
          event.peer.value_or(send->rank) == send->rank)
        notes.push_back(noteAt(
            send->event->site,
            formatv("rank {0} sends it one{1}{2} here", send->rank, describeTag(*send->event),
                    send->event->communicator == event.communicator ? ""
                                                                    : " on another communicator")));
    findings.push_back(
        {"unmatched-message", event.site,
         formatv("rank {0} waits for a message{1} that {2}", step.rank, describeTag(event),
                 event.peer ? formatv("rank {0} never sends", *event.peer).str() : "no rank sends"),
         notes});
  }

  /// Follows who waits for whom, to a cycle or to a rank that has ended.
  bool reportStall(const Replay &replay) {
    std::vector<const Step *> chain;
    for (int rank = 0; rank < std::ssize(traces) && chain.empty(); ++rank)
      if (const Step *step = replay.blockedAt(rank))
        chain.push_back(step);
    while (!chain.empty()) {
      const std::optional<int> awaited = replay.awaitedBy(*chain.back());
      const Step *next = awaited ? replay.blockedAt(*awaited) : nullptr;
      if (!next) {
        reportUnanswered(replay, *chain.back());
        return true;
      }
      if (auto again = llvm::find(chain, next); again != chain.end()) {
        reportCycle(replay, llvm::ArrayRef(chain).drop_front(again - chain.begin()));
        return true;
      }
      chain.push_back(next);
    }
    return false;
  }

  const std::deque<Trace> &traces;
};

} // namespace

std::vector<Finding> matchMessages(const std::deque<Trace> &traces) {
  Matcher matcher(traces);
  matcher.run(nullptr);

  // A guard that has one identity in all ranks is one that they pass together, if at all.
  llvm::DenseMap<Identity, size_t> ranksWith;
  for (const Trace &trace : traces) {
    llvm::DenseSet<Identity> own;
    for (const Guard &guard : trace.guards)
      if (own.insert(guard.identity).second)
        ++ranksWith[guard.identity];
  }
  constexpr size_t mostReplays = 48;
  llvm::DenseSet<Identity> routes;
  for (const Trace &trace : traces)
    for (const Event &event : trace.events)
      if ((event.kind == Kind::Send || event.kind == Kind::Receive) && event.peer &&
          !event.guard->isCertain() && !event.guard->isOnWayOut() &&
          ranksWith.lookup(event.guard->identity) == traces.size() && routes.size() < mostReplays &&
          routes.insert(event.guard->route).second)
        matcher.run(event.guard);
  return matcher.findings;
}

} // namespace hpcm::simulation
