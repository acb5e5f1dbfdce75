// Messages between the device buffers of two ranks, handed to MPI or staged by hand.
// Usage: exchanges contiguous|face|allreduce direct|by-hand [BYTES]
// Prints the median time of a step, and how far the rank's resident memory grew meanwhile.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mpi.h>
#include <string>
#include <vector>

static void require(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "exchanges: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

__global__ void fill(double *values, size_t count, double value) {
  for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x)
    values[at] = value;
}

static double peakMebibytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;)
    if (word == "VmHWM:")
      status >> kibibytes;
  return kibibytes / 1024;
}

// A face is one row of each plane of a field.
struct Buffers {
  Buffers(size_t count, bool isFace, bool isByHand)
      : count(count), row(isFace ? 512 : count), pitch(isFace ? 4 * row : row), rows(count / row) {
    for (double **device : {&out, &in})
      require(cudaMalloc(device, rows * pitch * sizeof(double)) == cudaSuccess, "out of memory");
    for (double **host : {&hostOut, &hostIn})
      require(!isByHand || cudaMallocHost(host, count * sizeof(double)) == cudaSuccess,
              "out of pinned memory");
    MPI_Type_vector(int(rows), int(row), int(pitch), MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
  }

  void toHost(double *host, const double *device) const {
    cudaMemcpy2D(host, row * 8, device, pitch * 8, row * 8, rows, cudaMemcpyDeviceToHost);
  }
  void toDevice(double *device, const double *host) const {
    cudaMemcpy2D(device, pitch * 8, host, row * 8, row * 8, rows, cudaMemcpyHostToDevice);
  }

  size_t count, row, pitch, rows;
  double *out = nullptr, *in = nullptr, *hostOut = nullptr, *hostIn = nullptr;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};

static void step(const Buffers &data, bool reduces, bool isByHand, int peer) {
  const int count = int(data.count);
  const double *out = isByHand ? data.hostOut : data.out;
  double *in = isByHand ? data.hostIn : data.in;
  if (isByHand)
    data.toHost(data.hostOut, data.out);
  if (reduces)
    MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  else if (isByHand)
    MPI_Sendrecv(out, count, MPI_DOUBLE, peer, 0, in, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  else
    MPI_Sendrecv(out, 1, data.type, peer, 0, in, 1, data.type, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  if (isByHand)
    data.toDevice(data.in, data.hostIn);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(ranks == 2 && argc >= 3, "give a pattern and a way, on 2 ranks");
  const std::string pattern = argv[1];
  const bool isByHand = std::string(argv[2]) == "by-hand", reduces = pattern == "allreduce";
  const size_t bytes = argc > 3 ? std::strtoull(argv[3], nullptr, 10) : 16 << 20;
  const Buffers data(bytes / sizeof(double), pattern == "face", isByHand);

  // Both kernels and copies touch all the memory first, so that only staging is seen to grow.
  const size_t whole = data.rows * data.pitch;
  for (double *device : {data.out, data.in}) {
    cudaMemset(device, 0, whole * sizeof(double));
    fill<<<1024, 256>>>(device, whole, device == data.out ? rank + 1 : 0);
  }
  cudaDeviceSynchronize();
  const double before = peakMebibytes();

  std::vector<double> times(bytes > 64 << 20 ? 3 : 41);
  for (double &time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    step(data, reduces, isByHand, 1 - rank);
    MPI_Barrier(MPI_COMM_WORLD);
    time = MPI_Wtime() - start;
  }
  const double growth = peakMebibytes() - before;

  for (const size_t at : {size_t(0), whole - data.pitch + data.row - 1}) {
    double found = 0;
    cudaMemcpy(&found, data.in + at, sizeof found, cudaMemcpyDeviceToHost);
    require(found == (reduces ? 3 : 2 - rank), "wrong answer");
  }
  std::sort(times.begin(), times.end());
  if (rank == 0)
    std::printf("%s\nseconds %g\ngrowth %g MiB\n", argv[1], times[times.size() / 2], growth);
  return MPI_Finalize();
}
