#include <cstdio>
#include <cuda_runtime.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

void sumPowers(unsigned first, unsigned count, unsigned *sum);

int main(int argc, char **argv) {
  int rank = 0;
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  unsigned *onDevice, sum = 0;
  cudaMalloc(&onDevice, sizeof sum);
  cudaMemset(onDevice, 0, sizeof sum);
  sumPowers(1 + 50 * rank, 50, onDevice);
  cudaMemcpy(&sum, onDevice, sizeof sum, cudaMemcpyDeviceToHost);
#ifdef WITH_MPI
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, SUM_TYPE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
#endif
  if (rank == 0)
    printf("sum of squares %u\n", sum);
}
