#include "comm/progress.h"

#include "comm/process.h"

#include <chrono>
#include <mutex>
#include <poll.h>
#include <sched.h>

namespace hpcm::comm {
namespace {

/// Rounds of polling before the first yield: some tens of microseconds over shared memory.
constexpr unsigned spinRounds = 250;
/// Waking costs about 30 microseconds, which is small beside a wait of this length.
constexpr std::int64_t nanosecondsBeforeSleep = 1'000'000;
/// Between hosts every wait may be that long, and a core that has gone idle takes longer to wake.
constexpr std::int64_t nanosecondsBeforeNetworkSleep = 10'000'000;
/// Ranks that yield to each other take time from those on their core that have work.
constexpr std::int64_t nanosecondsBeforeCrowdedSleep = 200'000;

std::recursive_mutex runtimeMutex;
/// The program's threads are its readers, which go before a writer that waits, and so may nest.
pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
/// Collectives whose awaited operation is done. They resume outside the transport's callbacks.
std::vector<std::coroutine_handle<>> resumable;

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool isThreaded() {
  return RuntimeLock::form.load(std::memory_order_relaxed) == RuntimeLock::Form::Mutex;
}

template <class Action>
void withoutLock(Action action) {
  const bool threaded = isThreaded();
  if (threaded)
    runtimeMutex.unlock();
  action();
  if (threaded)
    runtimeMutex.lock();
}

void sleepUntilEvent(Process &self, std::chrono::nanoseconds untilNextLook) {
  pollfd watch{self.transport ? self.transport->prepareToSleep() : -1, POLLIN, 0};
  if (self.transport && watch.fd < 0) {
    withoutLock(sched_yield);
    return;
  }
  // Another thread may finish our operation, and no event tells of that.
  const timespec longest{0, isThreaded() ? 200'000 : untilNextLook.count()};
  withoutLock([&] { ppoll(&watch, 1, &longest, nullptr); });
}

std::int64_t nanosecondsToYield(const bootstrap::Place &place) {
  if (place.crowded)
    return nanosecondsBeforeCrowdedSleep;
  return place.localSize == place.size ? nanosecondsBeforeSleep : nanosecondsBeforeNetworkSleep;
}

unsigned roundsToSpin(const Process &self) { return self.job.place.crowded ? 0 : spinRounds; }

} // namespace

RuntimeLock::RuntimeLock(InBackground) : held(form) {
  if (held == Form::Mutex)
    runtimeMutex.lock();
  else
    pthread_rwlock_wrlock(&gate);
}

void RuntimeLock::acquire(Form taken) {
  if (taken == Form::Mutex)
    runtimeMutex.lock();
  else
    pthread_rwlock_rdlock(&gate);
}

void RuntimeLock::release(Form taken) {
  if (taken == Form::Mutex)
    runtimeMutex.unlock();
  else
    pthread_rwlock_unlock(&gate);
}

bool RuntimeLock::isAt(std::uintptr_t address) {
  return address - reinterpret_cast<std::uintptr_t>(&runtimeMutex) < sizeof runtimeMutex;
}

void Operation::wakeWaiter() noexcept { resumable.push_back(std::exchange(waiter, nullptr)); }

bool progress() {
  Process &self = process();
  const bool moved = self.transport && self.transport->progress();
  self.recalls.settle();
  self.flow.settle();
  return advanceCollectives() || moved;
}

bool advanceCollectives() {
  Bundles &bundles = process().bundles;
  if (resumable.empty() && !bundles.holdsAny())
    return false;
  // All that can go on do so before anything leaves, so that their next messages share a bundle.
  do {
    while (!resumable.empty()) {
      const std::coroutine_handle<> collective = resumable.back();
      resumable.pop_back();
      collective.resume();
    }
    bundles.sendAll();
  } while (!resumable.empty());
  return true;
}

void pollOnce() {
  static unsigned fruitless = 0;
  // One round takes few messages, and the one asked about may lie behind others.
  constexpr int mostRounds = 128;
  int rounds = 0;
  while (rounds < mostRounds && progress())
    ++rounds;
  if (rounds == 0 && process().buffering.hasOffers())
    process().buffering.tend();
  // Never a sleep: the program may have work to do between its tests.
  if (rounds > 0)
    fruitless = 0;
  else if (++fruitless > roundsToSpin(process()))
    withoutLock(sched_yield);
}

void Patience::idle() {
  Process &self = process();
  if (self.buffering.hasOffers() && self.buffering.tend()) {
    reset();
    return;
  }
  const unsigned spins = roundsToSpin(self);
  if (rounds < spins) {
    ++rounds;
    if (self.transport)
      self.transport->linger();
    withoutLock([] {});
    return;
  }
  if (rounds == spins) {
    ++rounds;
    since = now();
  }
  if (now() - since < nanosecondsToYield(self.job.place)) {
    withoutLock(sched_yield);
    return;
  }
  asleep = true;
  if (const auto untilNextLook = self.stalls.sleeping(awaited); untilNextLook.count() > 0)
    sleepUntilEvent(self, untilNextLook);
}

void Patience::idleElsewhere() {
  Process &self = process();
  if (self.buffering.hasOffers() && self.buffering.tend())
    return;
  asleep = true;
  self.stalls.sleeping(awaited);
}

void Patience::wake() noexcept {
  asleep = false;
  process().stalls.woke();
}

} // namespace hpcm::comm
