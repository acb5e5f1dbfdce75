#include "Replay.h"

namespace hpcm::simulation {
namespace {

using Kind = Event::Kind;

template <typename T>
bool mayEqual(const std::optional<T> &first, const std::optional<T> &second) {
  return !first || !second || first == second;
}

/// No rank leaves it before all have come.
bool synchronizes(const Event &collective) {
  return llvm::is_contained({"barrier", "allreduce", "allgather", "alltoall"},
                            collective.function->op);
}

} // namespace

Replay::Replay(const std::deque<Trace> &traces, const Guard *assumed, bool buffersSends)
    : buffersSends(buffersSends) {
  for (auto [rank, trace] : llvm::enumerate(traces))
    addSteps(trace, int(rank), assumed);
  for (auto [rank, trace] : llvm::enumerate(traces))
    for (const auto &[communicator, members] : trace.communicators)
      if (members.front() == int(rank))
        findMeetings(communicator, members);
  for (bool moved = true; moved;) {
    moved = false;
    for (int rank = 0; rank < std::ssize(players); ++rank)
      moved |= advance(rank);
  }
}

void Replay::addSteps(const Trace &trace, int rank, const Guard *assumed) {
  llvm::DenseMap<Identity, bool> outcomes;
  for (const Guard *guard = assumed; guard && guard->parent; guard = guard->parent)
    outcomes[guard->condition.identity] = guard->condition.outcome;
  Player &player = players.emplace_back();
  player.isCutShort = assumed || !trace.isWhole;
  std::vector<Step *> steps;
  size_t end = 0;
  for (const Event &event : trace.events) {
    Truth happens = Truth::Yes;
    bool isWithin = !assumed;
    for (const Guard *guard = event.guard; guard->parent; guard = guard->parent) {
      auto outcome = outcomes.find(guard->condition.identity);
      if (outcome != outcomes.end() && outcome->second != guard->condition.outcome)
        happens = Truth::No;
      else if (outcome == outcomes.end() && !guard->isForced)
        happens = std::min(happens, Truth::Maybe);
      isWithin |= assumed && guard->identity == assumed->identity;
    }
    Step *started = event.kind == Kind::Wait ? steps[event.started] : nullptr;
    if (happens == Truth::No || event.guard->isOnWayOut() ||
        (event.kind == Kind::Wait && !started)) {
      steps.push_back(nullptr);
      continue;
    }
    steps.push_back(
        &player.steps.emplace_back(Step{.event = &event,
                                        .rank = rank,
                                        .isCertain = happens == Truth::Yes && !event.isDoubtful,
                                        .started = started}));
    if (isWithin)
      end = player.steps.size();
  }
  player.steps.resize(end);
}

void Replay::findMeetings(Identity communicator, llvm::ArrayRef<int> members) {
  std::vector<std::vector<Step *>> meetings;
  // From this one on, an uncertain call may have come between, so only the place of a call tells
  // which it is.
  size_t firstInDoubt = SIZE_MAX;
  for (int member : members) {
    size_t count = 0;
    for (Step &step : players[member].steps) {
      const Event &event = *step.event;
      if (event.kind != Kind::Unseen &&
          (event.kind != Kind::Collective || !mayEqual(event.communicator, {communicator})))
        continue;
      if (!step.isCertain || !event.communicator) {
        firstInDoubt = std::min(firstInDoubt, count);
        continue;
      }
      meetings.resize(std::max(meetings.size(), ++count));
      meetings[count - 1].push_back(&step);
    }
  }
  for (auto [index, meeting] : llvm::enumerate(meetings)) {
    const Event &first = *meeting.front()->event;
    if (meeting.size() != members.size() || llvm::any_of(meeting, [&](const Step *step) {
          return step->event->function != first.function ||
                 (index >= firstInDoubt && step->event->site.key != first.site.key);
        }))
      return;
    for (Step *step : meeting)
      step->meeting = meeting;
  }
}

void Replay::post(Posted next) {
  for (auto each = posted.begin(); each != posted.end(); ++each) {
    if (each->isSend == next.isSend || !mayEqual(each->from, next.from) ||
        !mayEqual(each->to, next.to) || !mayEqual(each->tag, next.tag) ||
        !mayEqual(each->communicator, next.communicator))
      continue;
    for (Step *step : {each->step, next.step})
      if (step)
        step->isDone = true;
    if (!each->isOpen && !next.isOpen) {
      matches.push_back(next.isSend ? std::pair(next.step, each->step)
                                    : std::pair(each->step, next.step));
      standIns.erase(each->step);
      posted.erase(each);
      return;
    }
    // Whether they did match is not known, so either may yet match something else.
    each->isOpen = next.isOpen = true;
  }
  auto envelope = [](const Posted &each) {
    return std::tie(each.isSend, each.from, each.to, each.tag, each.communicator, each.isOpen);
  };
  auto same = next.isOpen ? llvm::find_if(posted,
                                          [&](const Posted &each) {
                                            return envelope(each) == envelope(next) &&
                                                   (!each.step || each.step->isDone);
                                          })
                          : posted.end();
  if (same != posted.end() && (!next.step || next.step->isDone))
    same->waiting += next.waiting;
  else
    same = posted.insert(posted.end(), next);
  if (next.step && !next.isSend)
    standIns[next.step] = &*same;
}

void Replay::postAnything(int rank, bool receives, bool leavesReceives) {
  post({nullptr, true, rank, {}, {}, {}, true});
  if (receives)
    post({nullptr, false, {}, rank, {}, {}, true, leavesReceives});
}

void Replay::meet(Step &step) {
  step.hasArrived = true;
  step.isDone = step.meeting.empty();
  if (step.isDone || !llvm::all_of(step.meeting, [](const Step *each) { return each->hasArrived; }))
    return;
  for (Step *each : step.meeting)
    each->isDone = true;
  // A receive that ended before this cannot take what is sent after it.
  if (step.meeting.size() == players.size() && synchronizes(*step.event))
    posted.remove_if(
        [](const Posted &each) { return !each.isSend && each.isOpen && each.waiting == 0; });
}

void Replay::play(Step &step) {
  const Event &event = *step.event;
  if (event.kind == Kind::Unseen)
    return postAnything(step.rank, event.mayReceive, event.mayLeaveReceives);
  if (event.kind == Kind::Collective)
    return meet(step);
  const bool isSend = event.kind == Kind::Send;
  const bool isKnown =
      event.communicator && (event.peer || event.isAnySource) && (event.tag || event.isAnyTag);
  const llvm::StringRef op = event.function->op;
  step.isDone = !step.isCertain || !isKnown ||
                (isSend && (op.contains("bsend") || (buffersSends && !op.contains("ssend"))));
  const std::optional<int64_t> peer = event.communicator ? event.peer : std::nullopt;
  post({&step, isSend, isSend ? step.rank : peer, isSend ? peer : step.rank, event.tag,
        event.communicator, !step.isCertain || !isKnown || event.isAnySource, !isSend});
}

bool Replay::advance(int rank) {
  Player &player = players[rank];
  const size_t first = player.next;
  for (; player.next < player.steps.size(); ++player.next) {
    Step &step = player.steps[player.next];
    if (!step.started) {
      play(step);
      continue;
    }
    if (step.isCertain && !step.started->isDone)
      break;
    // It is over wherever it was started.
    auto standIn = standIns.find(step.started);
    if (standIn != standIns.end() &&
        (step.isCertain || step.event->guard == step.started->event->guard)) {
      --standIn->second->waiting;
      standIns.erase(standIn);
    }
  }
  if (player.next == player.steps.size() && std::exchange(player.isCutShort, false)) {
    postAnything(rank, /*receives=*/true, /*leavesReceives=*/true);
    return true;
  }
  return player.next != first;
}

const Replay::Step *Replay::blockedAt(int rank) const {
  const Player &player = players[rank];
  return player.next < player.steps.size() ? player.steps[player.next].started : nullptr;
}

std::optional<int> Replay::awaitedBy(const Step &step) const {
  for (const Step *each : step.meeting)
    if (!each->hasArrived)
      return each->rank;
  return step.event->peer;
}

std::vector<const Replay::Step *> Replay::unreceived() const {
  std::vector<const Step *> sends;
  for (const Posted &each : posted)
    if (each.isSend && !each.isOpen)
      sends.push_back(each.step);
  return sends;
}

} // namespace hpcm::simulation
