#include "launcher/restart/agreement.h"

#include <algorithm>
#include <cmath>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Kind;
using bootstrap::Seconds;
using checkpoint::Refusal;
using checkpoint::StringReader;
using checkpoint::TrafficReport;

constexpr Seconds shortestLead = 2ms;
/// How often the ranks are asked where they are while an attempt or their set-up lasts.
constexpr Seconds watchInterval = 250ms;
constexpr int retriesWithoutPause = 8, retriesBeforeWarning = 16;

/// Behind much output, an answer may be many seconds old. A lead must fit a frame's microseconds.
Seconds longestLead(Seconds roundTrip) { return std::clamp<Seconds>(8 * roundTrip, 2s, 2000s); }

/// It grows, and is irregular so as not to keep step with a pattern in the program's messages.
Seconds pauseAfter(int retries, Seconds longest) {
  if (retries < retriesWithoutPause)
    return 0s;
  const Seconds grown = 1ms * std::exp2(std::min(retries - retriesWithoutPause, 20));
  return std::min(grown, longest) * (1 - std::fmod(retries * 0.618, 0.5));
}

} // namespace

Agreement::Agreement(Recovery &recovery, RankChannels &channels)
    : recovery(recovery), channels(channels), members(recovery.ranks),
      nextQuestion(Clock::now() + recovery.interval), lead(shortestLead) {}

void Agreement::sendAll(const bootstrap::Frame &frame) {
  for (int rank = 0; rank < recovery.ranks; ++rank)
    channels.send(rank, frame);
}

void Agreement::pass() {
  if (result || Clock::now() < nextTime())
    return;
  for (Member &member : members)
    member.isAsked = true;
  unanswered = recovery.ranks;
  lastQuestion = Clock::now();
  sendAll({Kind::Where, static_cast<std::int32_t>(lead / 1us), ""});
}

void Agreement::preempt() {
  if (deadline)
    return;
  deadline = Clock::now() + recovery.timeout;
  nextQuestion = Clock::now();
  retries = 0;
}

void Agreement::move() {
  if (!std::exchange(isMoving, true))
    nextQuestion = Clock::now();
}

void Agreement::heard(int rank, const bootstrap::Frame &frame) {
  Attempt *current = attempt && attempt->number == frame.code ? &*attempt : nullptr;
  switch (frame.kind) {
  case Kind::Position:
    notePosition(rank, frame.text);
    break;
  case Kind::Missed:
    if (current) {
      lead = std::min(2 * std::max(lead, roundTrip), longestLead(roundTrip));
      // The ranks measure their pace over at least that time.
      callOff(lead);
    }
    break;
  case Kind::Reached:
    if (current)
      noteReached(*current, rank, frame.text);
    channels.send(rank, {Kind::Proceed, 0, ""});
    break;
  case Kind::Saved:
    if (current)
      noteSaved(*current, rank, frame.text);
    break;
  case Kind::SaveFailed:
    if (current)
      fail("rank " + std::to_string(rank) + ": " + frame.text);
    break;
  default:
    throw Refusal("it spoke of checkpoints out of turn");
  }
}

void Agreement::notePosition(int rank, std::string_view text) {
  if (!members[rank].isAsked)
    throw Refusal("it spoke of checkpoints out of turn");
  StringReader reply(text);
  const std::uint64_t iteration = reply.number(), margin = reply.number();
  members[rank] = {false, reply.number() != 0, iteration, iteration + margin + 1};
  if (--unanswered != 0 || result)
    return;
  roundTrip = Clock::now() - lastQuestion;
  lead = std::min(lead, longestLead(roundTrip));
  decide();
}

void Agreement::decide() {
  // An attempt has ended since the question, and has set the time of the next.
  if (!attempt && Clock::now() < nextQuestion)
    return;
  nextQuestion = Clock::now() + watchInterval;
  const std::uint64_t aim = std::ranges::max(members, {}, &Member::aim).aim;
  if (attempt)
    watch(*attempt, aim);
  else if (std::ranges::any_of(members, &Member::iteration))
    begin(aim);
  else if (deadline)
    result = "preempted before the loop began";
  else
    nextQuestion = Clock::now() + std::min(watchInterval, recovery.interval);
}

void Agreement::watch(const Attempt &current, std::uint64_t aim) {
  for (int rank = 0; rank < recovery.ranks; ++rank) {
    if (members[rank].isInLoop || current.hasReached[rank])
      continue;
    const std::string reason = "rank " + std::to_string(rank) + " is not in the loop";
    if (isOverdue())
      result = "preempted with no new checkpoint, since " + reason;
    else if (current.reached > 0 && Clock::now() >= current.firstReached + recovery.timeout)
      warnOnce("the checkpoint of iteration " + std::to_string(current.manifest.iteration) +
               " is waiting, since " + reason);
    break;
  }
  // The loop has slowed down.
  if (!result && current.reached == 0 && aim < current.manifest.iteration) {
    callOff(watchInterval);
    begin(aim);
  }
}

void Agreement::begin(std::uint64_t iteration) {
  Attempt next;
  try {
    next.number = recovery.store.beginAttempt();
  } catch (const Refusal &reason) {
    fail(reason.what());
    return;
  }
  next.manifest.iteration = iteration;
  next.manifest.parts.resize(recovery.ranks);
  next.atEntry.resize(recovery.ranks);
  next.atCut.resize(recovery.ranks);
  next.hasReached.resize(recovery.ranks);
  next.hasSaved.resize(recovery.ranks);
  sendAll({Kind::Target, next.number, checkpoint::encodeNumbers({iteration})});
  attempt = std::move(next);
}

void Agreement::noteReached(Attempt &current, int rank, std::string_view text) {
  if (current.hasReached[rank])
    throw Refusal("it spoke of checkpoints out of turn");
  StringReader report(text);
  current.atEntry[rank] = TrafficReport::read(report);
  current.atCut[rank] = TrafficReport::read(report);
  if (rank == 0)
    current.manifest.input =
        recovery.input.positionBefore(report.number() + channels.inputUnderWay());
  channels.catchUp(rank);
  current.manifest.parts[rank].output = recovery.markOutput(rank);
  current.hasReached[rank] = true;
  if (current.reached++ == 0)
    current.firstReached = Clock::now();

  // One rank's unfinished work is enough, and spares the others their saves.
  if (current.reached < recovery.ranks && current.atEntry[rank].unfinished.empty() &&
      current.atCut[rank].unfinished.empty())
    return;
  const bool isWhole = current.reached == recovery.ranks;
  const auto inFlight = isWhole ? checkpoint::inFlightAcross : checkpoint::unfinishedIn;
  if (const std::string reason = inFlight(current.atEntry); !reason.empty())
    retryLater("at the top of the loop's first iteration, " + reason);
  else if (const std::string later = inFlight(current.atCut); !later.empty())
    retryLater("at the top of an iteration, " + later);
}

void Agreement::noteSaved(Attempt &current, int rank, std::string_view text) {
  if (!current.hasReached[rank] || current.hasSaved[rank])
    throw Refusal("it spoke of checkpoints out of turn");
  StringReader summary(text);
  current.manifest.parts[rank].summary = {summary.number(), summary.number()};
  current.hasSaved[rank] = true;
  if (++current.saved < recovery.ranks)
    return;
  try {
    recovery.commit(current.number, current.manifest);
  } catch (const Refusal &reason) {
    fail(reason.what());
    return;
  }
  attempt.reset();
  retries = 0;
  obstacle.clear();
  lastWarning.clear();
  lead = std::max(0.9 * lead, shortestLead);
  nextQuestion = Clock::now() + recovery.interval;
  if (deadline)
    result = "preempted";
  else if (isMoving)
    result = "saved, to move the ranks to more room";
}

void Agreement::callOff(Seconds pause) {
  if (attempt)
    sendAll({Kind::CallOff, attempt->number, ""});
  attempt.reset();
  recovery.store.dropAttempts();
  nextQuestion = Clock::now() + pause;
}

void Agreement::retryLater(const std::string &reason) {
  obstacle = reason;
  callOff(pauseAfter(++retries, deadline ? Seconds(20ms) : recovery.interval));
  if (isOverdue())
    result = "preempted with no new checkpoint: " + reason;
  else if (retries == retriesBeforeWarning)
    warnOnce("no checkpoint could be taken in " + std::to_string(retries) + " tries: " + reason);
}

void Agreement::fail(const std::string &reason) {
  const bool isFull =
      reason.ends_with(std::strerror(ENOSPC)) || reason.ends_with(std::strerror(EDQUOT));
  if (isFull && recovery.store.economize()) {
    callOff(0s);
    return;
  }
  callOff(deadline ? 0s : recovery.interval);
  if (deadline && --failuresLeft == 0)
    result = "preempted with no new checkpoint";
  const auto &last = recovery.store.lastGood();
  warnOnce(
      "cannot save a checkpoint (" + reason + ")" +
      (last ? "; that of iteration " + std::to_string(last->manifest.iteration) + " stays" : ""));
}

void Agreement::warnOnce(const std::string &text) {
  if (std::exchange(lastWarning, text) != text)
    recovery.warn(text);
}

void Agreement::finish() {
  if (!recovery.store.lastGood() && !obstacle.empty() && lastWarning.empty() && !result)
    recovery.warn("no checkpoint could be taken: " + obstacle);
}

} // namespace hpcm::launcher
