#include "launcher/restart/coordinator.h"

#include <algorithm>

namespace hpcm::launcher {

using bootstrap::Kind;
using checkpoint::Refusal;
using checkpoint::StringReader;

Coordinator::Coordinator(Recovery &recovery, RankChannels &channels)
    : recovery(recovery), channels(channels), hasArrived(recovery.ranks),
      identity{std::vector<checkpoint::Command>(recovery.ranks)}, traffic(recovery.ranks) {}

void Coordinator::heard(int rank, const bootstrap::Frame &frame) {
  if (stage == Stage::Stopped || end)
    return;
  switch (frame.kind) {
  case Kind::Announce:
    announced(rank, frame.text);
    break;
  case Kind::Checked:
    checked(rank, frame.text);
    break;
  case Kind::Restored:
    restored(rank, frame.text);
    break;
  case Kind::Refused:
    refuse(recovery.store.refusal("rank " + std::to_string(rank) + ": " + frame.text));
    break;
  case Kind::Terminated:
    if (!preempt())
      channels.send(rank, {Kind::End, 0, ""});
    break;
  default:
    if (!agreement)
      throw Refusal("it spoke of checkpoints out of turn");
    agreement->heard(rank, frame);
  }
}

bool Coordinator::arrives(int rank, Stage expected) {
  if (stage != expected || hasArrived[rank])
    throw Refusal("it spoke of checkpoints out of turn; it may have started two programs");
  hasArrived[rank] = true;
  return std::ranges::all_of(hasArrived, std::identity());
}

void Coordinator::release(Stage next, const std::string &toFirst) {
  stage = next;
  hasArrived.assign(recovery.ranks, false);
  for (int rank = 0; rank < recovery.ranks; ++rank)
    channels.send(rank, {Kind::Proceed, 0, rank == 0 ? toFirst : ""});
  if (next == Stage::Running)
    agreement.emplace(recovery, channels);
}

void Coordinator::announced(int rank, std::string_view text) {
  StringReader command(text);
  identity.commands[rank] = checkpoint::Command::read(command);
  if (stage == Stage::Unmigrated) {
    channels.send(rank, {Kind::Proceed, 0, ""});
    return;
  }
  if (!arrives(rank, Stage::Announcing))
    return;
  if (const std::string objection = recovery.admit(identity); !objection.empty())
    refuse(objection);
  else
    release(recovery.store.lastGood() ? Stage::Checking : Stage::Running);
}

void Coordinator::initialized(int rank) {
  if (stage != Stage::Announcing || hasArrived[rank] || end)
    return;
  if (const std::string objection = recovery.admitUnmigrated(rank); !objection.empty()) {
    refuse(objection);
    return;
  }
  stage = Stage::Unmigrated;
  for (int other = 0; other < recovery.ranks; ++other)
    if (hasArrived[other])
      channels.send(other, {Kind::Proceed, 0, ""});
}

void Coordinator::finished(int rank) {
  initialized(rank);
  if (stage == Stage::Checking || stage == Stage::Restoring)
    refuse(recovery.store.refusal("rank " + std::to_string(rank) +
                                  " has ended without coming to the loop"));
}

void Coordinator::checked(int rank, std::string_view text) {
  StringReader report(text);
  traffic[rank] = checkpoint::TrafficReport::read(report);
  if (!arrives(rank, Stage::Checking))
    return;
  if (const std::string reason = checkpoint::inFlightAcross(traffic); !reason.empty())
    refuse(recovery.store.refusal("at the top of the loop's first iteration, " + reason));
  else
    release(Stage::Restoring);
}

void Coordinator::restored(int rank, std::string_view text) {
  const bool isLast = arrives(rank, Stage::Restoring);
  channels.catchUp(rank);
  recovery.resumeOutput(rank);
  if (rank == 0)
    inputPosition =
        recovery.input.positionBefore(StringReader(text).number() + channels.inputUnderWay());
  if (!isLast)
    return;
  const std::uint64_t saved = recovery.store.lastGood().value().manifest.input;
  release(Stage::Running, checkpoint::encodeNumbers({saved - std::min(saved, inputPosition)}));
}

bool Coordinator::preempt() {
  if (stage == Stage::Unmigrated)
    return false;
  recovery.isPreempted = true;
  if (agreement)
    agreement->preempt();
  else if (!end)
    end = {Ending::Cause::Preempted, preemptedStatus, "preempted in the set-up"};
  return true;
}

void Coordinator::move() {
  if (agreement)
    agreement->move();
}

void Coordinator::refuse(const std::string &message) {
  if (!end)
    end = {Ending::Cause::Refused, 1, "error: " + message};
}

void Coordinator::pass() {
  if (!agreement || end)
    return;
  agreement->pass();
  if (const auto &outcome = agreement->outcome())
    end = {Ending::Cause::Preempted, preemptedStatus, *outcome};
}

bootstrap::Seconds Coordinator::patience() const {
  if (!agreement)
    return bootstrap::Seconds::max();
  return agreement->nextTime() - Agreement::Clock::now();
}

void Coordinator::stop() {
  if (agreement)
    agreement->finish();
  agreement.reset();
  stage = Stage::Stopped;
}

} // namespace hpcm::launcher
