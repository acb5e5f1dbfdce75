#include "comm/stall_watch.h"

#include "comm/process.h"

#include <algorithm>
#include <unistd.h>

namespace hpcm::comm {
namespace {

using namespace std::chrono_literals;

int thisThread() {
  static thread_local const int id = gettid();
  return id;
}

/// A rank that holds an offer may be what its job is stuck on, so at first it looks often.
std::chrono::nanoseconds lookInterval(std::chrono::nanoseconds stalled) {
  return process().buffering.hasOffers()
             ? std::clamp<std::chrono::nanoseconds>(stalled / 4, 1ms, 20ms)
             : 20ms;
}

} // namespace

void StallWatch::ignoreThisThread() {
  if (runtimeThreads)
    runtimeThreads->insert(thisThread());
}

void StallWatch::restart(Clock::time_point now) {
  ledger = process().ledger;
  since = now;
  nextLook = now + lookInterval(0s);
  checked.clear();
  reported = Reported::Nothing;
  offeredToBuffer = false;
}

std::chrono::nanoseconds StallWatch::sleeping(const Operation *awaited) {
  const Clock::time_point now = Clock::now();
  const bool joined = sleepers.try_emplace(thisThread(), Call::current(), awaited).second;
  if (joined || ledger != process().ledger)
    restart(now);
  checked.insert(thisThread());
  if (now >= nextLook && checked.size() == sleepers.size()) {
    checked.clear();
    nextLook = now + lookInterval(now - since);
    try {
      if (!look(now))
        return 0ns;
    } catch (const std::exception &error) {
      // Unwinding would destroy operations that are under way.
      abortJob(1, "failed in " + Call::current().text() + ": " + error.what());
    }
  }
  return std::max<std::chrono::nanoseconds>(nextLook - now, 200us);
}

void StallWatch::woke() noexcept {
  // Another rank's buffering may have freed this one before it has read the same advice.
  try {
    obey();
  } catch (const std::exception &error) {
    abortJob(1, "failed in " + Call::current().text() + ": " + error.what());
  }
  sleepers.erase(thisThread());
  restart(Clock::now());
}

bool StallWatch::obey() {
  if (!offeredToBuffer || !process().job.mustBuffer())
    return false;
  for (const auto &[thread, sleeper] : sleepers)
    process().buffering.trust(sleeper.call);
  return true;
}

bool StallWatch::othersAreParked() {
  if (!runtimeThreads)
    return true;
  ThreadIds known = *runtimeThreads;
  for (const auto &[thread, sleeper] : sleepers)
    known.insert(thread);
  const std::optional<SwitchCounts> before = std::exchange(parked, parkedThreads(known));
  return parked && parked == before;
}

bool StallWatch::look(Clock::time_point now) {
  Process &self = process();
  if (!othersAreParked()) {
    restart(now);
    // Reading the state of threads is slow, and a thread that runs will probably go on running.
    if (!parked)
      nextLook = now + 100ms;
    return true;
  }
  const bool overdue = now - since >= self.settings.deadlockTimeout;
  if (const Reported due = overdue ? Reported::OverdueStall : Reported::Stall; reported != due) {
    bootstrap::Stall stall = describeStall(sleepers);
    stall.balance = ledger.caused - ledger.seen;
    stall.overdue = overdue;
    stall.canBuffer = offeredToBuffer = self.buffering.canHelp();
    if (self.job.reportStall(stall))
      reported = due;
    return true;
  }
  self.job.confirmStall();
  if (!obey())
    return true;
  self.buffering.fetchAll();
  restart(now);
  return false;
}

} // namespace hpcm::comm
