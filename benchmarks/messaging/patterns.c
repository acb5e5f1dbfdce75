/* Repeats one pattern of communication: `patterns NAME BYTES [REPEATS | turns PORT]`. Prints the
 * time of one message or collective, as the median over batches, so that a batch that loses its
 * core does not count. With REPEATS there is one batch of that length. With `turns`, each batch
 * waits for its turn, and its time goes to that port. */
#include "turns.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 31, WINDOW = 64, BLOCK = 4 };
static const double batch_seconds = 0.005;

static int rank, size, count;
static double *outgoing, *incoming;
/* Blocks of BLOCK doubles, with gaps as long. */
static MPI_Datatype strided;

static double value(int sender, int index) { return 1 + (index + sender) % 127; }

static void there_and_back(int elements, MPI_Datatype type) {
  if (rank == 0)
    MPI_Send(outgoing, elements, type, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(incoming, elements, type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1)
    MPI_Send(outgoing, elements, type, 0, 0, MPI_COMM_WORLD);
}

static void ping_pong(void) { there_and_back(count, MPI_DOUBLE); }
static double from_partner(int index) { return index < count ? value(1 - rank, index) : 0; }

static void exchange(void) {
  MPI_Sendrecv(outgoing, count, MPI_DOUBLE, 1 - rank, 0, incoming, count, MPI_DOUBLE, 1 - rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* This hangs on an MPI that does not buffer messages of the size. */
static void head_to_head(void) {
  MPI_Send(outgoing, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Recv(incoming, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void vector(void) { there_and_back(1, strided); }
static double with_gaps(int index) { return index / BLOCK % 2 ? 0 : value(1 - rank, index); }

/* A window of messages in flight, one way and then the other. */
static void stream(void) {
  MPI_Request requests[WINDOW];
  MPI_Status statuses[WINDOW];
  for (int sender = 0; sender < 2; ++sender) {
    for (int i = 0; i < WINDOW; ++i) {
      if (rank == sender)
        MPI_Isend(outgoing + i * count, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
                  requests + i);
      else
        MPI_Irecv(incoming + i * count, count, MPI_DOUBLE, sender, 0, MPI_COMM_WORLD, requests + i);
    }
    MPI_Waitall(WINDOW, requests, statuses);
  }
}
static double whole_window(int index) { return value(1 - rank, index); }

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }
static double nothing(int index) { return 0; }

/* Two ranks take turns as the root, so that none can run ahead. More need a barrier as well. */
static void broadcast(void) {
  for (int root = 0; root < 2; ++root) {
    MPI_Bcast(rank == root ? outgoing : incoming, count, MPI_DOUBLE, root, MPI_COMM_WORLD);
    if (size > 2)
      MPI_Barrier(MPI_COMM_WORLD);
  }
}
static double from_last_root(int index) { return value(rank == 1 ? 0 : 1, index); }

static void allreduce(void) {
  MPI_Allreduce(outgoing, incoming, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
static double summed(int index) {
  double sum = 0;
  for (int sender = 0; sender < size; ++sender)
    sum += value(sender, index);
  return sum;
}

static void reduce(void) {
  MPI_Reduce(outgoing, incoming, count, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
}
static double summed_at_root(int index) { return rank == 0 ? summed(index) : 0; }

static void reduce_scatter(void) {
  MPI_Reduce_scatter_block(outgoing, incoming, count / size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
static double own_part(int index) {
  return index < count / size ? summed(rank * (count / size) + index) : 0;
}

static const struct Pattern {
  const char *name;
  void (*repeat)(void);
  /* What the receiving buffer must hold afterwards. */
  double (*expected)(int index);
  /* Messages or collectives in one repeat, and a buffer's length over a message's. */
  int operations, room;
} patterns[] = {
    {"ping-pong", ping_pong, from_partner, 2, 1},
    {"exchange", exchange, from_partner, 1, 1},
    {"head-to-head", head_to_head, from_partner, 1, 1},
    {"vector", vector, with_gaps, 2, 2},
    {"stream", stream, whole_window, 2 * WINDOW, WINDOW},
    {"barrier", barrier, nothing, 1, 1},
    {"broadcast", broadcast, from_last_root, 2, 1},
    {"allreduce", allreduce, summed, 1, 1},
    {"reduce", reduce, summed_at_root, 1, 1},
    {"reduce-scatter", reduce_scatter, own_part, 1, 1},
};

static double time_repeats(const struct Pattern *pattern, long repeats) {
  const double start = MPI_Wtime();
  while (repeats-- > 0)
    pattern->repeat();
  return MPI_Wtime() - start;
}

/* The first repeats make the connections and touch the pages, and are not timed. */
static long repeats_in_a_batch(const struct Pattern *pattern) {
  time_repeats(pattern, 8);
  for (long repeats = 2;; repeats *= 2) {
    double seconds = time_repeats(pattern, repeats);
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (seconds >= batch_seconds)
      return repeats;
  }
}

static int compare(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static void stop(const char *reason) {
  fprintf(stderr, "patterns: %s\n", reason);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

static double time_one(const struct Pattern *pattern, long repeats) {
  return time_repeats(pattern, repeats) / (double)(repeats * pattern->operations);
}

static double median_of_batches(const struct Pattern *pattern, long repeats, int batches) {
  double seconds[BATCHES];
  for (int batch = 0; batch < batches; ++batch)
    seconds[batch] = time_one(pattern, repeats);
  qsort(seconds, batches, sizeof *seconds, compare);
  return seconds[batches / 2];
}

static void take_turns(const struct Pattern *pattern, long repeats, int port) {
  const int connection = join_turns(port);
  if (connection < 0)
    stop("nobody listens at that port");
  for (double seconds = 0; await_turn(connection, rank == 0 ? seconds : 0);) {
    /* The other contenders have had the caches. */
    time_repeats(pattern, repeats / 2);
    seconds = time_one(pattern, repeats);
  }
}

static void measure(const struct Pattern *pattern, long fixed_repeats, int port) {
  const int length = count * pattern->room;
  outgoing = malloc(length * sizeof *outgoing);
  incoming = malloc(length * sizeof *incoming);
  if (!outgoing || !incoming)
    stop("out of memory");
  for (int i = 0; i < length; ++i)
    outgoing[i] = value(rank, i);
  MPI_Type_vector(count / BLOCK, BLOCK, 2 * BLOCK, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);

  const long repeats = fixed_repeats > 0 ? fixed_repeats : repeats_in_a_batch(pattern);
  memset(incoming, 0, length * sizeof *incoming);
  double seconds = 0;
  if (port != 0)
    take_turns(pattern, repeats, port);
  else
    seconds = median_of_batches(pattern, repeats, fixed_repeats > 0 ? 1 : BATCHES);
  for (int i = 0; i < length; ++i)
    if (incoming[i] != pattern->expected(i))
      stop("a message arrived damaged");

  if (rank == 0 && port == 0)
    printf("seconds %.6e\n", seconds);
  MPI_Type_free(&strided);
  free(outgoing);
  free(incoming);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  count = argc >= 3 ? (int)(strtol(argv[2], NULL, 10) / sizeof(double)) : 0;
  if (count < 1)
    stop("needs a pattern, and the size of its messages in bytes");
  const struct Pattern *pattern = patterns, *end = patterns + sizeof patterns / sizeof *patterns;
  while (pattern != end && strcmp(pattern->name, argv[1]) != 0)
    ++pattern;
  /* The pattern `launch` only starts and ends, and is timed from outside. */
  if (pattern != end && argc > 4 && strcmp(argv[3], "turns") == 0)
    measure(pattern, 0, (int)strtol(argv[4], NULL, 10));
  else if (pattern != end)
    measure(pattern, argc > 3 ? strtol(argv[3], NULL, 10) : 0, 0);
  else if (strcmp(argv[1], "launch") != 0)
    stop("unknown pattern");
  MPI_Finalize();
  return 0;
}
