/* The loop keeps blocks that it writes only in part, where addresses have just been. */
#include "../preempt.h"

#include <mpi.h>
#include <stdio.h>

enum { sizes = 3, ways = 4 };
static const size_t sizeOf[sizes] = {800, 8000, 80000};
static union {
  long number;
  long *pointer;
} *kept[sizes][ways];

static void litter(size_t size) {
  void *volatile *block = malloc(size);
  size_t i;
  for (i = 0; i < size / sizeof *block; i++)
    block[i] = (void *)(block + i);
  free((void *)block);
}

static void *obtain(size_t size, int way) {
  void *block = NULL;
  if (way == 2)
    block = malloc(sizeof(long));
  litter(size + 64);
  if (way == 3)
    return posix_memalign(&block, 32, size) ? NULL : block;
  return way == 2 ? realloc(block, size) : way == 1 ? realloc(NULL, size) : malloc(size);
}

int main(int argc, char **argv) {
  long total = 0;
  int rank, step, size, way;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (step = 0; step < 40; step++) {
    for (size = 0; size < sizes; size++)
      for (way = 0; way < ways; way++) {
        total += kept[size][way] ? kept[size][way]->number : 0;
        free(kept[size][way]);
        kept[size][way] = obtain(sizeOf[size], way);
        kept[size][way]->number = step + way;
      }
    MPI_Barrier(MPI_COMM_WORLD);
    pace(step, rank);
  }
  if (rank == 0)
    printf("%ld\n", total);
  return MPI_Finalize();
}
