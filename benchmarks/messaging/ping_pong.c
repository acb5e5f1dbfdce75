/* Two ranks pass a message of the given size back and forth. Prints the time of one way, as the
 * median over batches, so that a batch that loses its core does not count. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 31 };
static const double batch_seconds = 0.005;

static int rank, bytes;
static char *outgoing, *incoming;

static double time_round_trips(long trips) {
  const double start = MPI_Wtime();
  for (long trip = 0; trip < trips; ++trip) {
    if (rank == 0)
      MPI_Send(outgoing, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(incoming, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
      MPI_Send(outgoing, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
  return MPI_Wtime() - start;
}

/* The first trips make the connection and touch the pages, and are not timed. */
static long trips_in_a_batch(void) {
  time_round_trips(8);
  for (long trips = 4;; trips *= 2) {
    double seconds = time_round_trips(trips);
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (seconds >= batch_seconds)
      return trips;
  }
}

static int compare(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static void stop(const char *reason) {
  fprintf(stderr, "ping_pong: %s\n", reason);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

static char pattern(int sender, int index) { return (char)(1 + (index + sender) % 127); }

int main(int argc, char **argv) {
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  bytes = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
  if (size != 2 || bytes < 1)
    stop("needs 2 ranks, and the size of the message in bytes");
  outgoing = malloc(bytes);
  incoming = malloc(bytes);
  if (!outgoing || !incoming)
    stop("out of memory");
  for (int i = 0; i < bytes; ++i)
    outgoing[i] = pattern(rank, i);

  const long trips = trips_in_a_batch();
  memset(incoming, 0, bytes);
  double seconds[BATCHES];
  for (int batch = 0; batch < BATCHES; ++batch)
    seconds[batch] = time_round_trips(trips) / (2.0 * (double)trips);
  for (int i = 0; i < bytes; ++i)
    if (incoming[i] != pattern(1 - rank, i))
      stop("a message arrived damaged");

  qsort(seconds, BATCHES, sizeof *seconds, compare);
  if (rank == 0)
    printf("seconds %.6e\n", seconds[BATCHES / 2]);
  free(outgoing);
  free(incoming);
  MPI_Finalize();
  return 0;
}
