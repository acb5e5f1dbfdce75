// Runs blocks on one worker, one at a time. Threads run one after another on the same stack; only
// a thread that has to wait keeps that stack as its fiber, and the next starts on another.
#pragma once

#include "device/cpu/fibers.h"
#include "device/cpu/limits.h"

#include <hpcm/cpu/runtime.h>

#include <array>
#include <cstdint>

namespace hpcm::cpu {

// Thrown by __trap.
struct Trap {};

class BlockRunner {
public:
  BlockRunner();

  // Runs `count` blocks of the kernel, from the one in blockIdx.
  void run(BoundKernel &kernel, std::uint64_t count);

  // These act for the current thread; hpcm/cpu/runtime.h has their contracts.
  std::uint64_t claim();
  BlockVotes barrier(bool vote);
  WarpResult exchange(unsigned mask, std::uint64_t value, unsigned sourceLane);
  WarpResult exchangeConverged(int line, std::uint64_t value, unsigned sourceLane);

private:
  struct Thread {
    Fibers::Fiber *fiber;
    // What it gave to the warp function that it waits in, and what it gets back.
    unsigned mask;
    int line;
    unsigned sourceLane;
    std::uint64_t value;
    WarpResult result;
  };

  // Sets of lanes.
  struct Warp {
    unsigned live, waitingWithMask, waitingAtLine;
  };

  void runBlock();
  void runUnstartedThreads();
  void finish(unsigned thread);
  void refuseIfClaimed() const;
  void suspend();
  void runAnother();
  void makeReady(unsigned thread) { ready[readyEnd++ % ready.size()] = thread; }
  void releaseBarrier();
  void releaseIfComplete(unsigned warp, unsigned mask);
  bool releaseConverged();
  void releaseLanes(unsigned warp, unsigned lanes);

  BoundKernel *kernel = nullptr;
  std::uint64_t blocksLeft = 0;
  bool claimed = false;

  unsigned threadCount = 0, started = 0, live = 0, current = 0;
  uint3 nextIndex = {};
  std::array<Thread, limits::threadsPerBlock> threads = {};
  std::array<Warp, limits::threadsPerBlock / warpSize> warps = {};

  // A ring of the threads that can go on.
  std::array<std::uint16_t, limits::threadsPerBlock> ready = {};
  unsigned readyStart = 0, readyEnd = 0;

  std::array<std::uint16_t, limits::threadsPerBlock> atBarrier = {};
  BlockVotes votes = {}, lastVotes = {};

  Fibers fibers;
};

} // namespace hpcm::cpu
