/* Changes 1 GiB in its first iteration, and prints how long the loop then stands still for a
   checkpoint. Given a file, it times a plain write and fsync of those bytes in its place. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const size_t count = (size_t)1 << 27;

static void change(double *field) {
  for (size_t index = 0; index < count; index++)
    field[index] += (double)index + 1;
}

static double writePlainly(double *field, const char *path) {
  change(field);
  const double start = MPI_Wtime();
  const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const size_t bytes = count * sizeof *field;
  if (write(file, field, bytes) != (ssize_t)bytes || fsync(file) != 0)
    MPI_Abort(MPI_COMM_WORLD, 1);
  const double seconds = MPI_Wtime() - start;
  close(file);
  unlink(path);
  return seconds;
}

static double waitForSave(double *field) {
  double pause = 0, last = 0;
  /* No disk takes the bytes in less than this. */
  for (int step = 0; pause < 0.1; step++) {
    if (step == 0)
      change(field);
    else
      pause = MPI_Wtime() - last;
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(1000);
    last = MPI_Wtime();
  }
  return pause;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  double *field = calloc(count, sizeof *field);
  printf("seconds %f\n", argc > 1 ? writePlainly(field, argv[1]) : waitForSave(field));
  free(field);
  return MPI_Finalize();
}
