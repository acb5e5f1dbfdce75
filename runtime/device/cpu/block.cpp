#include "device/cpu/block.h"

#include "device/shared/errors.h"

#include <hpcm/cpu/thread_loop.h>

#include <bit>
#include <climits>

namespace hpcm::cpu {
namespace {

unsigned bitOf(unsigned thread) { return 1U << thread % warpSize; }

template <class Visit>
void forEachLane(unsigned lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1)
    visit(std::countr_zero(lanes));
}

} // namespace

BlockRunner::BlockRunner()
    : fibers([this] {
        for (;;) {
          runUnstartedThreads();
          fibers.retire();
          runAnother();
        }
      }) {}

void BlockRunner::run(BoundKernel &bound, std::uint64_t count) {
  kernel = &bound;
  claimed = false;
  threadCount = blockDim.x * blockDim.y * blockDim.z;
  for (blocksLeft = count; blocksLeft != 0 && !claimed && device::stickyError() == hpcmSuccess;
       --blocksLeft, advance(blockIdx, gridDim))
    runBlock();
}

void BlockRunner::runBlock() {
  started = 0;
  live = threadCount;
  nextIndex = {};
  for (unsigned first = 0; first < threadCount; first += warpSize)
    warps[first / warpSize].live = threadCount - first >= warpSize ? ~0U : bitOf(threadCount) - 1;
  runUnstartedThreads();
  // The last thread to finish comes back to this stack.
  if (!claimed && live != 0)
    runAnother();
}

void BlockRunner::runUnstartedThreads() {
  while (started < threadCount) {
    current = started++;
    threadIdx = nextIndex;
    advance(nextIndex, blockDim);
    try {
      kernel->call();
    } catch (const Trap &) {
      device::setStickyError(hpcmErrorLaunchFailure);
    }
    if (claimed)
      return;
    finish(current);
  }
}

// Those who were waiting for this thread no longer have to.
void BlockRunner::finish(unsigned thread) {
  const unsigned number = thread / warpSize;
  Warp &warp = warps[number];
  warp.live &= ~bitOf(thread);
  forEachLane(warp.waitingWithMask, [&](unsigned lane) {
    if (warp.waitingWithMask & bitOf(lane))
      releaseIfComplete(number, threads[number * warpSize + lane].mask);
  });
  --live;
  if (live != 0 && votes.threads == live)
    releaseBarrier();
}

std::uint64_t BlockRunner::claim() {
  if (claimed || started != 1)
    fail("a kernel was called as a function by another kernel");
  claimed = true;
  return blocksLeft;
}

void BlockRunner::refuseIfClaimed() const {
  if (claimed)
    fail("a kernel that was compiled as a loop has reached a barrier or a warp function");
}

BlockVotes BlockRunner::barrier(bool vote) {
  refuseIfClaimed();
  votes.yes += vote ? 1 : 0;
  atBarrier[votes.threads++] = current;
  if (votes.threads == live)
    releaseBarrier();
  suspend();
  return lastVotes;
}

void BlockRunner::releaseBarrier() {
  for (unsigned place = 0; place < votes.threads; ++place)
    makeReady(atBarrier[place]);
  lastVotes = std::exchange(votes, {});
}

WarpResult BlockRunner::exchange(unsigned mask, std::uint64_t value, unsigned sourceLane) {
  refuseIfClaimed();
  if (!(mask & bitOf(current)))
    fail("a lane called a warp function with a mask that leaves it out");
  Thread &thread = threads[current];
  thread.mask = mask;
  thread.value = value;
  thread.sourceLane = sourceLane;
  warps[current / warpSize].waitingWithMask |= bitOf(current);
  releaseIfComplete(current / warpSize, mask);
  suspend();
  return thread.result;
}

void BlockRunner::releaseIfComplete(unsigned warp, unsigned mask) {
  const unsigned live = warps[warp].live, lanes = mask & live;
  if (lanes & ~warps[warp].waitingWithMask)
    return;
  // A lane that waits with another mask is at another call, and will come to this one later.
  bool together = true;
  forEachLane(lanes, [&](unsigned lane) {
    together &= (threads[warp * warpSize + lane].mask & live) == lanes;
  });
  if (together)
    releaseLanes(warp, lanes);
}

WarpResult BlockRunner::exchangeConverged(int line, std::uint64_t value, unsigned sourceLane) {
  refuseIfClaimed();
  Thread &thread = threads[current];
  thread.line = line;
  thread.value = value;
  thread.sourceLane = sourceLane;
  warps[current / warpSize].waitingAtLine |= bitOf(current);
  suspend();
  return thread.result;
}

// The lanes at the earliest line go first, so that they catch up with those that skipped a branch.
bool BlockRunner::releaseConverged() {
  for (unsigned warp = 0; warp * warpSize < threadCount; ++warp) {
    int earliest = INT_MAX;
    unsigned lanes = 0;
    forEachLane(warps[warp].waitingAtLine, [&](unsigned lane) {
      const int line = threads[warp * warpSize + lane].line;
      if (line <= earliest)
        lanes = (std::exchange(earliest, line) == line ? lanes : 0) | bitOf(lane);
    });
    releaseLanes(warp, lanes);
  }
  return readyStart != readyEnd;
}

void BlockRunner::releaseLanes(unsigned warp, unsigned lanes) {
  Thread *first = &threads[warp * warpSize];
  unsigned nonzero = 0;
  forEachLane(lanes, [&](unsigned lane) { nonzero |= first[lane].value != 0 ? bitOf(lane) : 0; });
  forEachLane(lanes, [&](unsigned lane) {
    const unsigned source = first[lane].sourceLane % warpSize;
    first[lane].result = {first[lanes & bitOf(source) ? source : lane].value, lanes, nonzero};
    makeReady(warp * warpSize + lane);
  });
  warps[warp].waitingWithMask &= ~lanes;
  warps[warp].waitingAtLine &= ~lanes;
}

void BlockRunner::suspend() {
  const uint3 index = threadIdx;
  threads[current].fiber = &fibers.current();
  runAnother();
  threadIdx = index;
}

void BlockRunner::runAnother() {
  if (readyStart == readyEnd) {
    if (started < threadCount)
      return fibers.switchTo(fibers.spare());
    if (live == 0)
      return fibers.switchTo(fibers.home());
    if (!releaseConverged())
      fail("deadlock in a kernel: a warp function waits for a lane that is at a barrier, or at a "
           "warp function with another mask");
  }
  current = ready[readyStart++ % ready.size()];
  fibers.switchTo(*threads[current].fiber);
}

} // namespace hpcm::cpu
