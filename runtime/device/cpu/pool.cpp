#include "device/cpu/pool.h"

#include "device/cpu/cores.h"
#include "device/cpu/strict_memory.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace hpcm::cpu {
namespace {

constexpr std::size_t cacheLine = 64;

// Waiters spin for about as long as a few wake-ups would cost, and then sleep.
class Signal {
public:
  template <class Condition>
  void wait(Condition done) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds spinTime(100);
    if (spin(done))
      return;
    // Yielding gives the core to another rank, or to the thread that we are waiting for.
    for (const auto end = Clock::now() + spinTime; Clock::now() < end; std::this_thread::yield())
      if (spin(done))
        return;
    std::unique_lock lock(mutex);
    ++sleepers;
    changed.wait(lock, done);
    --sleepers;
  }

  void notify() {
    if (sleepers == 0)
      return;
    const std::scoped_lock lock(mutex);
    changed.notify_all();
  }

private:
  template <class Condition>
  static bool spin(Condition done) {
    for (int round = 0; round < 128; ++round, relax())
      if (done())
        return true;
    return false;
  }

  alignas(cacheLine) std::atomic<unsigned> sleepers = 0;
  std::mutex mutex;
  std::condition_variable changed;
};

// A worker starts on the same share of every job, so that its data stays in its cache, and then
// helps with the other shares. Nobody waits for a worker that has not yet woken.
class Pool {
public:
  explicit Pool(unsigned workers) : shares(workers) {
    try {
      for (unsigned worker = 1; worker < workers; ++worker)
        std::thread([this, worker] { serve(worker); }).detach();
    } catch (const std::system_error &error) {
      std::fprintf(stderr, "hpcm: warning: running with fewer than %u workers: %s\n", workers,
                   error.what());
    }
  }

  void run(std::uint64_t count, const RangeWork &work) {
    const std::uint64_t each = count / shares.size(), extra = count % shares.size();
    std::uint64_t start = 0;
    for (std::size_t worker = 0; worker < shares.size(); ++worker) {
      shares[worker].next.store(start, std::memory_order_relaxed);
      start += each + (worker < extra ? 1 : 0);
      shares[worker].end = start;
    }
    smallestRange = std::max<std::uint64_t>(1, each / 32);
    job.store(&work, std::memory_order_release);
    ++jobNumber;
    posted.notify();
    takePart(0, work);
    job = nullptr;
    finished.wait([&] { return helpers == 0; });
  }

private:
  struct alignas(cacheLine) Share {
    std::atomic<std::uint64_t> next = 0;
    std::uint64_t end = 0;
  };

  [[noreturn]] void serve(unsigned worker) {
    strict::admitWorker();
    for (std::uint64_t seen = 0;;) {
      posted.wait([&] { return jobNumber != seen; });
      seen = jobNumber;
      // Counted before the job is read, so that `run` cannot return while we hold it.
      ++helpers;
      if (const RangeWork *work = job)
        takePart(worker, *work);
      if (--helpers == 0)
        finished.notify();
    }
  }

  void takePart(std::size_t worker, const RangeWork &work) {
    for (std::size_t step = 0; step < shares.size(); ++step) {
      Share &share = shares[(worker + step) % shares.size()];
      for (std::uint64_t first = share.next; first < share.end;) {
        const std::uint64_t left = share.end - first;
        const std::uint64_t count = std::min(left, std::max(smallestRange, left / 3));
        if (share.next.compare_exchange_weak(first, first + count)) {
          work(first, count);
          first = share.next;
        }
      }
    }
  }

  std::vector<Share> shares;
  alignas(cacheLine) std::atomic<std::uint64_t> jobNumber = 0;
  std::atomic<const RangeWork *> job = nullptr;
  std::uint64_t smallestRange = 1;
  alignas(cacheLine) std::atomic<unsigned> helpers = 0;
  Signal posted, finished;
};

} // namespace

void shareOut(std::uint64_t count, const RangeWork &work) {
  if (count <= 1 || workerCount() == 1)
    return work(0, count);
  // Never destroyed: the workers sleep until the process ends.
  static Pool &pool = *new Pool(workerCount());
  pool.run(count, work);
}

} // namespace hpcm::cpu
