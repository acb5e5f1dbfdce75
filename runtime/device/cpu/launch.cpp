// The functions of hpcm/cpu/runtime.h.
#include "device/cpu/block.h"
#include "device/cpu/pool.h"
#include "device/cpu/streams.h"
#include "device/cpu/strict_memory.h"
#include "device/cpu/sums.h"
#include "device/shared/errors.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <pthread.h>
#include <sys/mman.h>

const char hpcm_object_needs_device_cpu = 0;

HPCM_PER_WORKER uint3 threadIdx;
HPCM_PER_WORKER uint3 blockIdx;
HPCM_PER_WORKER dim3 blockDim;
HPCM_PER_WORKER dim3 gridDim;

namespace hpcm::cpu {
namespace {

// Any thread that launches a kernel is also a worker.
struct Worker {
  BlockRunner blocks;
  char *dynamicShared = reservePages(limits::sharedBytes);
  // The launch that it is working on, if any.
  const Configuration *launch = nullptr;

  ~Worker() { munmap(dynamicShared, limits::sharedBytes); }
};

[[gnu::tls_model("initial-exec")]] thread_local constinit Worker *thisWorker = nullptr;

// Unlike a thread_local object, this outlives the main thread's globals, which may launch kernels.
Worker &worker() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    if (pthread_key_create(&made, [](void *) { delete std::exchange(thisWorker, nullptr); }) != 0)
      fail("cannot create a thread-specific key");
    return made;
  }();
  if (!thisWorker) {
    thisWorker = new Worker;
    pthread_setspecific(key, thisWorker);
  }
  return *thisWorker;
}

BlockRunner &runningBlock() {
  if (!inKernel())
    fail("host code called a kernel or a device function directly");
  return thisWorker->blocks;
}

hpcmError_t checkLimits(const Configuration &configuration) {
  const dim3 grid = configuration.grid, block = configuration.block;
  if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0 ||
      grid.x > limits::gridWidth || std::max(grid.y, grid.z) > limits::gridHeight ||
      std::max(block.x, block.y) > limits::threadsPerBlock || block.z > limits::blockDepth ||
      block.x * block.y * block.z > limits::threadsPerBlock)
    return hpcmErrorInvalidConfiguration;
  return configuration.sharedBytes > limits::sharedBytes ? hpcmErrorInvalidValue : hpcmSuccess;
}

// An exception that leaves a kernel ends the process: CUDA has none.
void runRange(const Configuration &configuration, BoundKernel &kernel, std::uint64_t first,
              std::uint64_t count) noexcept {
  const dim3 grid = configuration.grid;
  gridDim = grid;
  blockDim = configuration.block;
  blockIdx = {unsigned(first % grid.x), unsigned(first / grid.x % grid.y),
              unsigned(first / grid.x / grid.y)};
  Worker &self = worker();
  self.launch = &configuration;
  self.blocks.run(kernel, count);
  self.launch = nullptr;
}

void runGrid(const Configuration &configuration, BoundKernel &kernel) {
  if (device::stickyError() != hpcmSuccess)
    return;
  const profile::Span span(profile::Work::Kernel, configuration.name, configuration.site);
  const strict::DeviceAccess access;
  const dim3 grid = configuration.grid;
  shareOut(std::uint64_t(grid.x) * grid.y * grid.z, [&](std::uint64_t first, std::uint64_t count) {
    runRange(configuration, kernel, first, count);
  });
  addDeferredSums();
}

} // namespace

bool inKernel() { return thisWorker && thisWorker->launch; }

hpcmError_t launch(const Configuration &configuration, BoundKernel *kernel) {
  std::unique_ptr<BoundKernel> owned(kernel);
  auto issue = [&] {
    if (const hpcmError_t error = checkLimits(configuration))
      return error;
    if (!runsAtOnce(configuration.stream) && kernel->detach())
      return enqueue(
          configuration.stream, hpcmGraphNodeTypeKernel,
          [configuration, kept = std::shared_ptr(std::move(owned))] {
            runGrid(configuration, *kept);
          },
          configuration.site);
    if (isCapturing(configuration.stream))
      fail("a captured launch of an overloaded or deduced kernel has an argument that converts to "
           "a scalar; write the conversion out");
    const hpcmError_t error = enqueue(
        configuration.stream, hpcmGraphNodeTypeKernel,
        [&configuration, kernel] { runGrid(configuration, *kernel); }, configuration.site);
    // It refers to the caller's arguments.
    if (isStrict)
      finishWork(configuration.stream);
    return error;
  };
  // A profile has the kernel itself, whenever that runs.
  return device::checked(issue, nullptr);
}

unsigned long long claimBlocks() { return runningBlock().claim(); }

BlockVotes blockBarrier(bool vote) { return runningBlock().barrier(vote); }

WarpResult warpExchange(unsigned mask, unsigned long long value, unsigned sourceLane) {
  return runningBlock().exchange(mask, value, sourceLane);
}

WarpResult convergedExchange(int line, unsigned long long value, unsigned sourceLane) {
  return runningBlock().exchangeConverged(line, value, sourceLane);
}

char *dynamicShared() { return worker().dynamicShared; }

void backOff(unsigned failures) {
  for (unsigned round = 32U << std::min(failures, 5U); round != 0; --round)
    relax();
}

void trap() {
  runningBlock();
  throw Trap();
}

void fail(const char *message) {
  const char *site = inKernel() ? thisWorker->launch->site : hpcm_call_site;
  std::fflush(stdout);
  std::fprintf(stderr, "%s: error: %s\n", site ? site : "hpcm", message);
  std::abort();
}

} // namespace hpcm::cpu
