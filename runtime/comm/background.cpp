#include "comm/background.h"

#include "comm/process.h"
#include "comm/progress.h"
#include "comm/reduction.h"

#include <cfenv>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <poll.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace hpcm::comm::background {
namespace {

using namespace std::chrono_literals;

/// A call of the program may use up the event that the thread is waiting for.
constexpr std::chrono::nanoseconds longestSleep = 1ms;
/// For when the transport has work that gives no event.
constexpr std::chrono::nanoseconds shortSleep = 20us;

/// The thread shares a core with the program. From Linux 6.12, a short time slice lets it in as
/// soon as it wakes.
void askForShortSlices() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER)
    return;
  attributes.runtime = std::chrono::nanoseconds(100us).count();
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/// Never destroyed. The RuntimeLock guards it.
class Thread {
public:
  Thread() {
    sem_init(&summons, 0, 0);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    // The new thread inherits this mask, and so never takes one of the program's signals.
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    exists = pthread_create(&thread, nullptr, run, this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!exists)
      return;
    pthread_setname_np(thread, "hpcm-progress");
    pthread_detach(thread);
  }

  void tend(Charge &charge) {
    charges.push_back(charge);
    std::fegetenv(&arithmetic);
    if (deviceMemory)
      wantedDevice = deviceMemory->currentDevice();
    if (!std::exchange(summoned, true))
      sem_post(&summons);
  }

  /// Needs no RuntimeLock, which the thread that ends the process may never get.
  void stop() {
    stopped = true;
    for (int tries = 0; working && tries < 1000; ++tries)
      std::this_thread::sleep_for(1ms);
  }

  bool exists = false;

private:
  struct Sleep {
    enum class Until { Summoned, Event, Never } until;
    int descriptor = -1;
    std::chrono::nanoseconds longest{};
  };

  static void *run(void *self) {
    askForShortSlices();
    static_cast<Thread *>(self)->serve();
    return nullptr;
  }

  void serve() {
    for (Sleep sleep{Sleep::Until::Summoned}; sleep.until != Sleep::Until::Never;) {
      pollfd watch{sleep.descriptor, POLLIN, 0};
      if (sleep.until == Sleep::Until::Summoned)
        sem_wait(&summons);
      else if (const timespec longest{0, sleep.longest.count()}; longest.tv_nsec != 0)
        ppoll(&watch, 1, &longest, nullptr);
      const RuntimeLock lock(RuntimeLock::InBackground{});
      working = true;
      try {
        sleep = stopped ? Sleep{Sleep::Until::Never} : work();
      } catch (const std::exception &error) {
        abortJob(1, std::string("could not advance a deferred call: ") + error.what());
      }
      working = false;
    }
  }

  Sleep work() {
    process().stalls.ignoreThisThread();
    while (!charges.empty() && charges.front().isDone())
      charges.pop_front();
    if (charges.empty()) {
      summoned = false;
      return {Sleep::Until::Summoned};
    }
    // The program's own functions run only on its own threads.
    if (UserFunctionUse::any())
      return {Sleep::Until::Event, -1, longestSleep};
    // The rounding mode decides the bits of a reduction.
    std::fesetenv(&arithmetic);
    if (std::exchange(device, wantedDevice) != wantedDevice)
      deviceMemory->useDevice(device);
    const CallScope scope("a deferred call");
    if (progress())
      return {Sleep::Until::Event};
    const int descriptor = process().transport->prepareToSleep();
    return {Sleep::Until::Event, descriptor, descriptor < 0 ? shortSleep : longestSleep};
  }

  List<Charge> charges;
  sem_t summons{};
  bool summoned = false;
  std::atomic<bool> stopped = false, working = false;
  std::fenv_t arithmetic{};
  int device = 0, wantedDevice = 0;
};

std::atomic<Thread *> thread = nullptr;

} // namespace

bool prepare() noexcept {
  static const bool exists = [] {
    auto unlocked = RuntimeLock::Form::None;
    RuntimeLock::form.compare_exchange_strong(unlocked, RuntimeLock::Form::Gate);
    thread = new (std::nothrow) Thread;
    // The runtime's globals are destroyed after this has run.
    std::atexit(stop);
    return thread && thread.load()->exists;
  }();
  return exists;
}

void tend(Charge &charge) { thread.load()->tend(charge); }

void stop() {
  if (Thread *running = thread)
    running->stop();
}

} // namespace hpcm::comm::background
