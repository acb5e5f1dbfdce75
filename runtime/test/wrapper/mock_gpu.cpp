// Preloaded in place of CUDA's runtime, or with -DHIP of HIP's. Its streams run only when the
// program synchronises the device, and a kernel takes as many microseconds as its first argument
// says. It ends the process at whatever a profile must not do.
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#ifdef HIP
#define VENDOR(name) hip##name
#else
#define VENDOR(name) cuda##name
#endif

namespace {

enum Error { Success = 0, InvalidConfiguration = 9, NotReady = 600 };

struct Size {
  unsigned x, y, z;
};
struct Event {
  long microseconds = 0;
  // The counts of synchronisations and of resets when it was recorded and made.
  int round = -1, life = 0;
};

std::deque<Event> events;
std::map<void *, long> clocks;
void *captured = nullptr;
int rounds = 0, resets = 0, captureMode = 0;
Error last = Success;

void require(bool condition, const char *fault) {
  if (!condition) {
    std::printf("the mock saw %s\n", fault);
    std::fflush(stdout);
    std::_Exit(1);
  }
}

// Each vendor at its worst: "not ready" is a last error, and HIP forgets one at the next call.
Error result(Error error = Success) {
#ifndef HIP
  if (error == Success)
    return error;
#endif
  return last = error;
}

bool hasPassed(const Event *event) {
  require(event->life == resets, "an event from before a reset");
  require(!captured, "a query during a capture");
  return event->round < rounds;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the vendors' names.
extern "C" {

Error VENDOR(GetLastError)() { return std::exchange(last, Success); }
Error VENDOR(PeekAtLastError)() { return last; }
Error VENDOR(GetDevice)(int *device) { return *device = 0, result(); }
Error VENDOR(DeviceReset)() { return ++resets, result(); }
Error VENDOR(DeviceSynchronize)() { return ++rounds, result(); }
Error VENDOR(StreamSynchronize)(void *) { return require(false, "a wait"), result(); }
Error VENDOR(EventSynchronize)(Event *) { return require(false, "a wait"), result(); }

Error VENDOR(StreamCreateWithPriority)(void **stream, unsigned, int) {
  static std::deque<char> streams;
  *stream = &streams.emplace_back();
  return result();
}

Error VENDOR(StreamBeginCapture)(void *stream, int) { return captured = stream, result(); }
Error VENDOR(StreamEndCapture)(void *, void **) { return captured = nullptr, result(); }
Error VENDOR(StreamIsCapturing)(void *stream, int *status) {
  *status = captured && stream == captured;
  return result();
}
Error VENDOR(ThreadExchangeStreamCaptureMode)(int *mode) {
  std::swap(*mode, captureMode);
  return result();
}

Error VENDOR(EventCreateWithFlags)(Event **event, unsigned) {
  require(std::getenv("HPCM_LAUNCHER_PROFILE"), "an event with no profile");
  require(events.size() < 8400, "too many events");
  *event = &events.emplace_back();
  (*event)->life = resets;
  return result();
}

Error VENDOR(EventRecord)(Event *event, void *stream) {
  require(event->life == resets, "an event from before a reset");
  require(!captured, "an event during a capture");
  event->microseconds = clocks[stream];
  event->round = rounds;
  return result();
}

Error VENDOR(EventQuery)(Event *event) { return result(hasPassed(event) ? Success : NotReady); }

Error VENDOR(EventElapsedTime)(float *milliseconds, Event *start, Event *end) {
  *milliseconds = static_cast<float>(end->microseconds - start->microseconds) / 1000;
  return result(hasPassed(start) && hasPassed(end) ? Success : NotReady);
}

Error VENDOR(LaunchKernel)(void *, Size grid, Size, void **arguments, size_t, void *stream) {
  require(captureMode == 0, "a capture mode that was not put back");
  if (grid.x == 0)
    return result(InvalidConfiguration);
  clocks[stream] += *static_cast<int *>(arguments[0]);
  return result();
}

#ifdef HIP
// HIP's own refuse to work without a GPU.
static std::tuple<Size, Size, size_t, void *> configuration;
Error __hipPushCallConfiguration(Size grid, Size block, size_t sharedBytes, void *stream) {
  configuration = {grid, block, sharedBytes, stream};
  return result();
}
Error __hipPopCallConfiguration(Size *grid, Size *block, size_t *sharedBytes, void **stream) {
  std::tie(*grid, *block, *sharedBytes, *stream) = configuration;
  return result();
}
#else
// What the chevrons call from CUDA 13 on.
Error __cudaLaunchKernel(void *kernel, Size grid, Size block, void **arguments, size_t sharedBytes,
                         void *stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
}
#endif
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
