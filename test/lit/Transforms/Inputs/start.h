#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#define WORLD MPI_COMM_WORLD
#define SUM(in, out, count) MPI_Allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, WORLD)
#define SHIFT(out, in, count, tag) \
  MPI_Sendrecv(out, count, MPI_DOUBLE, up, tag, in, count, MPI_DOUBLE, down, tag, WORLD, MPI_STATUS_IGNORE)
static int up, down, n;
static double *fresh(void) { return (double *)calloc(n + 2, sizeof(double)); }
static void start(int *argc, char ***argv) {
  MPI_Init(argc, argv);
  MPI_Comm_rank(WORLD, &up);
  down = up - 1;
  n = atoi((*argv)[1]);
}
