// Each part is chosen by the argument. strict_test.py finds lines by their comments.
#include <cstdio>
#include <mpi.h>
#include <string>

__global__ void store(int *cells, int value) { cells[threadIdx.x] = value; }
__global__ void giveUp() { __trap(); }

static void exchange(int *out, int *in) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int peer = 1 - rank;
  MPI_Sendrecv(out, 10, MPI_INT, peer, 0, // early message
               in, 10, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void showOrder(int *managed) {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t start = nullptr, stop = nullptr;
  cudaStreamCreate(&first);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  const auto show = [&] { std::printf("%d %d | ", managed[0], managed[1]); };

  store<<<1, 1, 0, first>>>(managed, 2);
  store<<<1, 1, 0, second>>>(managed + 1, 1);
  show();
  cudaStreamSynchronize(second);
  show();
  cudaStreamSynchronize(nullptr);
  show();

  cudaEventRecord(start, first);
  store<<<1, 2, 0, first>>>(managed, 3);
  cudaEventRecord(stop, first);
  store<<<1, 2, 0, first>>>(managed, 4);
  float time = 0;
  const cudaError_t early = cudaEventElapsedTime(&time, start, stop);
  cudaStreamWaitEvent(second, stop, 0);
  cudaStreamQuery(second);
  show();
  if (early == cudaErrorNotReady && cudaEventElapsedTime(&time, start, stop) == cudaSuccess)
    std::puts("not ready, then timed");
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const std::string part = argv[1];
  int *device = nullptr, *pinned = nullptr, *managed = nullptr;
  cudaMalloc(&device, 400);     // device
  cudaMallocHost(&pinned, 400); // pinned
  cudaMallocManaged(&managed, 400);
  store<<<1, 100>>>(device, 7);
  cudaDeviceSynchronize();

  if (part == "no-copy") {
    std::printf("%d\n", device[5]);
  } else if (part == "no-copy-in-callback") {
    store<<<1, 100>>>(device, 8);
    cudaLaunchHostFunc(nullptr, [](void *cells) { *static_cast<int *>(cells) = 1; }, device);
  } else if (part == "no-wait-for-copy") {
    cudaMemcpyAsync(pinned, device, 400, cudaMemcpyDeviceToHost);
    std::printf("%d\n", pinned[5]);
  } else if (part == "no-wait-for-kernel" || part == "overlap") {
    store<<<1, 20>>>(part == "overlap" ? device + 20 : device, 8); // late kernel
    exchange(device, device + 10);
  } else if (part == "order") {
    showOrder(managed);
  } else if (part == "trap") {
    giveUp<<<1, 1>>>();
    const cudaError_t atOnce = cudaGetLastError();
    std::printf("%s %s\n", cudaGetErrorName(atOnce), cudaGetErrorName(cudaDeviceSynchronize()));
  } else {
    *reinterpret_cast<volatile int *>(argv[argc]) = 1;
  }
  cudaDeviceSynchronize();
  return MPI_Finalize();
}
