// What compiled kernels need from libhpcm_cpu. Programs do not call this themselves.
#ifndef HPCM_CPU_RUNTIME_H
#define HPCM_CPU_RUNTIME_H

#include <hpcm/cuda.h>

#define HPCM_PER_WORKER HPCM_EXPORT __thread __attribute__((tls_model("initial-exec")))
extern HPCM_PER_WORKER uint3 threadIdx;
extern HPCM_PER_WORKER uint3 blockIdx;
extern HPCM_PER_WORKER dim3 blockDim;
extern HPCM_PER_WORKER dim3 gridDim;
constexpr int warpSize = 32;

namespace hpcm {
namespace cpu {

struct Configuration {
  const char *site;
  // The kernel as the launch spells it, for a profile.
  const char *name;
  dim3 grid, block;
  size_t sharedBytes;
  hpcmStream_t stream;
};

// A kernel with its arguments. The runtime owns it, since a stream may outlive the caller's frame.
class BoundKernel {
public:
  virtual ~BoundKernel() = default;
  // Calls the kernel as the thread that threadIdx and blockIdx name.
  virtual void call() = 0;
  // Stops referring to the caller's arguments, so that a graph can keep it. False if it cannot.
  virtual bool detach() = 0;
};

// Takes ownership of the kernel. A failure also becomes the thread's last error.
HPCM_EXPORT hpcmError_t launch(const Configuration &configuration, BoundKernel *kernel);

// Makes the caller responsible for every thread of a run of blocks, which starts at blockIdx and
// goes on in x, then y, then z. Returns how many blocks that is.
HPCM_EXPORT unsigned long long claimBlocks();

// Waits for the threads of the block that have not returned.
struct BlockVotes {
  unsigned yes, threads;
};
HPCM_EXPORT BlockVotes blockBarrier(bool vote);

// Waits for other lanes of the warp, and returns the value that sourceLane gave; or the caller's
// own, if that lane took no part. `nonzero` has a bit for each lane that gave a value other than 0.
struct WarpResult {
  unsigned long long value;
  unsigned lanes, nonzero;
};
// The lanes are those of the mask that have not returned.
HPCM_EXPORT WarpResult warpExchange(unsigned mask, unsigned long long value, unsigned sourceLane);
// The lanes are those that are at the same source line once no lane of the warp can go further.
HPCM_EXPORT WarpResult convergedExchange(int line, unsigned long long value, unsigned sourceLane);

HPCM_EXPORT char *dynamicShared();

// Waits a little after a lost race, longer each time, so that the winner keeps the cache line.
HPCM_EXPORT void backOff(unsigned failures);

// Ends the kernel, and leaves a sticky error.
[[noreturn]] HPCM_EXPORT void trap();

// Prints the message with the line of the launch, if any, and ends the process.
[[noreturn]] HPCM_EXPORT void fail(const char *message);

} // namespace cpu
} // namespace hpcm

#endif
