#include <mpi.h>
#include <stdio.h>

int sumPart(int part);

int main(int argc, char **argv) {
  int rank, part, sum = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  part = sumPart(rank);
#ifdef HAVE_IALLREDUCE
  MPI_Iallreduce(&part, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
#endif
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0)
    printf("sum of cubes %d\n", sum);
  return MPI_Finalize();
}
