/* Nothing says whether the union holds a pointer, or a number that looks like one. */
#include "../preempt.h"

#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  union {
    long number;
    long *pointer;
  } either = {0};
  int rank, step;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (step = 0; step < 60; step++) {
    if (step == 0)
      either.pointer = calloc(1, sizeof(long));
    *either.pointer += step;
    MPI_Barrier(MPI_COMM_WORLD);
    pace(step, rank);
  }
  if (rank == 0)
    printf("%ld\n", *either.pointer);
  return MPI_Finalize();
}
