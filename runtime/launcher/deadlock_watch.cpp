#include "launcher/deadlock_watch.h"

#include <algorithm>
#include <utility>

namespace hpcm::launcher {

using bootstrap::Kind;

DeadlockWatch::Outcome DeadlockWatch::heard(int rank, const bootstrap::Frame &frame) {
  Member &speaker = members[rank];
  if (frame.kind == Kind::Stalled) {
    speaker.stall = bootstrap::Stall::decode(frame.text);
    speaker.report = frame.code;
    speaker.confirmedWave = -1;
    wave = wave == INT32_MAX ? 0 : wave + 1;
  } else {
    speaker.asked = false;
    speaker.confirmedWave = frame.code;
  }
  if (!seemsStuck())
    return {};
  const auto confirmed = [&](const Member &member) { return member.confirmedWave == wave; };
  if (std::ranges::all_of(members, confirmed))
    return resolve();
  Outcome outcome;
  for (int each = 0; each < std::ssize(members); ++each)
    if (!confirmed(members[each]) && !std::exchange(members[each].asked, true))
      outcome.frames.push_back({each, {Kind::Question, wave, ""}});
  return outcome;
}

bool DeadlockWatch::seemsStuck() const {
  // Unsigned, so that no report can overflow it.
  std::uint64_t underWay = 0;
  bool overdue = true;
  bool canBuffer = false;
  for (const Member &member : members) {
    if (!member.stall)
      return false;
    underWay += member.stall->balance;
    overdue &= member.stall->overdue;
    canBuffer |= member.stall->canBuffer;
  }
  return underWay == 0 && (overdue || canBuffer);
}

DeadlockWatch::Outcome DeadlockWatch::resolve() {
  Outcome outcome;
  for (int rank = 0; rank < std::ssize(members); ++rank)
    if (members[rank].stall->canBuffer)
      outcome.frames.push_back({rank, {Kind::Buffer, members[rank].report, ""}});
  outcome.deadlocked = outcome.frames.empty();
  if (!outcome.deadlocked)
    outcome.warning = warnOfBuffering();
  for (const auto &[rank, frame] : outcome.frames)
    members[rank].stall.reset();
  return outcome;
}

std::string DeadlockWatch::warnOfBuffering() {
  std::string calls;
  for (int rank = 0; rank < std::ssize(members); ++rank) {
    const std::string &call = members[rank].stall->sendingCall;
    if (!call.empty() && warnedCalls.insert(call).second)
      calls += (calls.empty() ? "rank " : ", rank ") + std::to_string(rank) + " in " + call;
  }
  return calls.empty() ? "" : bootstrap::bufferingWarning(calls);
}

} // namespace hpcm::launcher
