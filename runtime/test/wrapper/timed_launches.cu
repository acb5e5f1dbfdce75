// Launches whose profile is known, on a GPU or on mock_gpu.cpp. Each kernel has its own name.
// Prints the checks that fail, then "done".
#include <cstdio>

#define EXPECT(condition) ((condition) || printf("line %d: not %s\n", __LINE__, #condition))

enum Name { Short, Long, Failed, AfterError, Captured, BesideCapture, Flood, Reset, Streams, Last };

__device__ unsigned sink;

// The mock takes the argument for microseconds.
template <Name>
__global__ void spin(int work) {
  unsigned value = sink;
  for (int step = 0; step < 1000 * work; ++step)
    value = value * value + 1;
  sink = value;
}

static void knownLengths(hpcmStream_t stream) {
  for (int step = 0; step < 5; ++step)
    hpcmLaunch(spin<Short>, 1, 1)(2000);
  for (int step = 0; step < 5; ++step)
    (void)hpcmLaunch(spin<Long>, {1, 1, 1}, {1, 1}, 0, stream)(20000);
  int work = 7;
  void *arguments[] = {&work};
  EXPECT(hpcmLaunchKernel(spin<Short>, 1, 1, arguments, 0, stream) == hpcmSuccess);
  EXPECT(hpcmGetLastError() == hpcmSuccess);
  EXPECT(hpcmDeviceSynchronize() == hpcmSuccess);
}

static void lastError() {
  hpcmLaunch(spin<Failed>, 0, 1)(1);
  const hpcmError_t error = hpcmPeekAtLastError();
  EXPECT(error != hpcmSuccess);
  for (int step = 0; step < 2; ++step)
    hpcmLaunch(spin<AfterError>, 1, 1)(100);
  EXPECT(hpcmGetLastError() == error);
  EXPECT(hpcmGetLastError() == hpcmSuccess);
}

static void capture(hpcmStream_t stream, hpcmStream_t other) {
  hpcmGraph_t graph = nullptr;
  EXPECT(hpcmStreamBeginCapture(stream, hpcmStreamCaptureModeGlobal) == hpcmSuccess);
  hpcmLaunch(spin<Captured>, 1, 1, 0, stream)(1);
  hpcmLaunch(spin<BesideCapture>, 1, 1, 0, other)(1);
  EXPECT(hpcmStreamEndCapture(stream, &graph) == hpcmSuccess);
  EXPECT(hpcmDeviceSynchronize() == hpcmSuccess);
}

static hpcmStream_t newStream() {
  hpcmStream_t stream = nullptr;
  EXPECT(hpcmStreamCreateWithFlags(&stream, hpcmStreamNonBlocking) == hpcmSuccess);
  return stream;
}

static void limits() {
  for (int step = 0; step < 10000; ++step) {
    hpcmLaunch(spin<Flood>, 1, 1)(1);
    if (step % 5000 == 4999)
      hpcmDeviceSynchronize();
  }
  for (int step = 0; step < 200; ++step) {
    hpcmLaunch(spin<Streams>, 1, 1, 0, newStream())(1);
    if (step % 100 == 99)
      hpcmDeviceSynchronize();
  }
}

int main() {
  hpcmStream_t stream = newStream();
  knownLengths(stream);
  lastError();
  capture(stream, newStream());
  limits();
  hpcmLaunch(spin<Reset>, 1, 1)(1);
  EXPECT(hpcmDeviceReset() == hpcmSuccess);
  hpcmLaunch(spin<Last>, 1, 1)(30);
  EXPECT(hpcmDeviceSynchronize() == hpcmSuccess);
  EXPECT(hpcmGetLastError() == hpcmSuccess);
  printf("done\n");
}
