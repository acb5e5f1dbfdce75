/* A loop that all threads of a team run, each with variables of its own. */
#include "../preempt.h"

#include <mpi.h>
#include <omp.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, provided, step;
  unsigned long total = 0, sums[2] = {0};
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(2) private(step)
  {
    const int thread = omp_get_thread_num();
    unsigned long mine = thread + rank, recent[4] = {0};
    for (step = 0; step < 60; step++) {
      mine = mine * 7 + recent[(step + 1) % 4] + total;
      sums[thread] = recent[step % 4] = mine;
#pragma omp barrier
#pragma omp master
      {
        total += sums[0] ^ sums[1];
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
        pace(step, rank);
      }
#pragma omp barrier
    }
  }
  if (rank == 0)
    printf("total %lu\n", total);
  return MPI_Finalize();
}
