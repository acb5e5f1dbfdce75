/* Data that the loop leaves alone or never reads, and a set-up that depends on two inputs. */
#include "../preempt.h"

#include <mpi.h>
#include <stdio.h>

enum { size = 1 << 19 };

int main(int argc, char **argv) {
  int rank, seed = 0, i, step;
  double rate = 0, sum = 0;
  double *table = malloc(size * sizeof *table), *trace = malloc(size * sizeof *trace);
  double *field = calloc(size, sizeof *field);
  FILE *input = fopen("input", "r");
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!input || fscanf(input, "%d %lf", &seed, &rate) != 2)
    return 1;
  fclose(input);
  srand(seed);
  for (i = 0; i < size; i++)
    table[i] = rand() % 100;
  for (step = 0; step < 60; step++) {
    for (i = 0; i < size; i++)
      trace[i] = step + 1;
    field[step] = table[step * 1000] * rate + sum;
    MPI_Allreduce(&field[step / 2], &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    pace(step, rank);
  }
  if (rank == 0)
    printf("sum %.17g\n", sum);
  free(trace);
  return MPI_Finalize();
}
