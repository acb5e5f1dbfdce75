// A job whose profile is known: each marked line has its counts, and rank 1 has the most work.
#include <csignal>
#include <cstdio>
#include <mpi.h>
#include <nvToolsExt.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__global__ void scale(double *values) { values[threadIdx.x] *= 2; }

static int rank, size;

static void steps() {
  double host[100] = {}, *device = nullptr;
  cudaMalloc(&device, sizeof host); // allocation
  const nvtxRangeId_t whole = nvtxRangeStartA("whole <b>run</b>");
  for (int step = 0; step < 5; step++) {
    nvtxRangePushA("step");
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice); // copy
    scale<<<1, 100>>>(device);                                     // kernel
    cudaDeviceSynchronize();
    MPI_Request request;
    if (rank == 0) {
      MPI_Irecv(host, 100, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request); // receive
      MPI_Wait(&request, MPI_STATUS_IGNORE);                            // wait
    } else if (rank == 1) {
      usleep(40000);
      MPI_Send(host, 50, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD); // send
    }
    nvtxRangePop();
  }
  nvtxMarkA("last");
  nvtxRangeEnd(whole);
  cudaFree(device);
}

static void manyCalls() {
  for (int call = 0; call < 400000; call++) {
    nvtxRangePushA(std::to_string(call).c_str());
    MPI_Comm_rank(MPI_COMM_WORLD, &rank); // many
    nvtxRangePop();
  }
  nvtxRangePushA("late");
  if (rank == 1)
    usleep(100000);
  MPI_Barrier(MPI_COMM_WORLD); // late
}

static void threadsAndChild() {
  auto work = [] {
    for (int call = 0, own = 0; call < 20000; call++)
      MPI_Comm_rank(MPI_COMM_WORLD, &own); // threads
  };
  std::thread one(work), other(work);
  one.join();
  other.join();
  if (fork() == 0) {
    work();
    _exit(0);
  }
  wait(nullptr);
}

static void loseRank() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    usleep(200000);
    raise(SIGKILL);
  }
  MPI_Recv(&size, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // stuck
}

int main(int argc, char **argv) {
  const std::string part = argv[1];
  int given = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &given);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (part == "steps")
    steps();
  if (part == "many")
    manyCalls();
  if (part == "threads")
    threadsAndChild();
  if (part == "lose")
    loseRank();
  if (rank == 0)
    std::puts("done");
  return MPI_Finalize();
}
