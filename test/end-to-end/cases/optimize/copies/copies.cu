// Copies that need not be made, beside ones that look alike and must be.
#include <cstdio>
#include <mpi.h>

#define TRY(call)                 \
  if ((call) != cudaSuccess) {    \
    printf("%s failed\n", #call); \
    return 1;                     \
  }

const int N = 64;
const size_t BYTES = N * sizeof(int);
static int rank, size;
__constant__ int offsets[N];

__global__ void add(int *sum, const int *term) { sum[threadIdx.x] += term[threadIdx.x] + offsets[threadIdx.x]; }
__global__ void twice(int *values) { values[threadIdx.x] *= 2; }

static void upload(int *device, const int *host) { cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice); }

static void show(const char *name, const int *device) {
  int values[N];
  long mine = 0, all = 0;
  cudaMemcpy(values, device, BYTES, cudaMemcpyDeviceToHost);
  for (int i = 0; i < N; i++)
    mine += (long)values[i] * (i + 1) * (rank + 1);
  MPI_Reduce(&mine, &all, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%s %ld\n", name, all);
}

static int loops(int *sum, int *term, int *other, int rounds) {
  int fixed[N], varied[N];
  for (int i = 0; i < N; i++)
    fixed[i] = varied[i] = i + rank;
  for (int round = 0; round < rounds; round++) {
    TRY(cudaMemcpyToSymbol(offsets, fixed, BYTES)); // expect: hoist-copy
    upload(term, fixed); // expect: hoist-copy
    upload(other, varied);
    add<<<1, N>>>(sum, term);
    add<<<1, N>>>(sum, other);
  }
  for (int round = 0; round < rounds; round++) {
    cudaMemcpy(term, varied, BYTES, cudaMemcpyHostToDevice); // forbid: hoist-copy
    add<<<1, N>>>(sum, term);
    varied[round] += 3;
  }
  for (int round = 0; round < rounds; round++) {
    cudaMemcpy(term, fixed, BYTES, cudaMemcpyHostToDevice); // forbid: hoist-copy
    twice<<<1, N>>>(term);
    add<<<1, N>>>(sum, term);
  }
  return 0;
}

static void passOn(const int *from, int *into, int next, int previous) {
  int out[N], in[N];
  MPI_Request requests[2];
  MPI_Irecv(in, N, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[0]); // expect: unstage
  cudaMemcpy(out, from, BYTES, cudaMemcpyDeviceToHost); // expect: unstage
  MPI_Isend(out, N, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  if (previous != MPI_PROC_NULL)
    cudaMemcpy(into, in, BYTES, cudaMemcpyHostToDevice);
}

// The first rank's ghost gets the zeros of the host buffer, and the host looks at what it sends.
static int passOnAndLook(const int *from, int *into, int next, int previous) {
  int out[N], in[N] = {0};
  cudaMemcpy(out, from, BYTES, cudaMemcpyDeviceToHost); // refuse: may use the host buffer too
  MPI_Sendrecv(out, N, MPI_INT, next, 1, in, N, MPI_INT, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // expect: unstage
  cudaMemcpy(into, in, BYTES, cudaMemcpyHostToDevice);
  return out[5];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int next = rank + 1 < size ? rank + 1 : MPI_PROC_NULL, previous = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int *sum, *term, *other;
  cudaMalloc(&sum, BYTES);
  cudaMalloc(&term, BYTES);
  cudaMalloc(&other, BYTES);
  cudaMemset(sum, 0, BYTES);
  cudaMemset(term, 0, BYTES);
  loops(sum, term, other, 0);
  show("no rounds", term);
  loops(sum, term, other, 5);
  show("sum", sum);
  passOn(sum, term, next, previous);
  show("passed", term);
  const int seen = passOnAndLook(sum, other, next, previous);
  show("looked", other);
  if (rank == 0)
    printf("seen %d\n", seen);
  MPI_Finalize();
}
