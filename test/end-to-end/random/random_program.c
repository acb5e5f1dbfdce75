/* A random MPI program for each seed in a range: `app FIRST LAST`. Every rank draws the same steps,
 * and rank 0 prints a digest of all that each rank received, which no correct MPI can change. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* A buffer has room for the largest message with gaps, from each rank. */
enum { MOST_RANKS = 8, MOST_MESSAGES = 12, LONGEST = 70000, ROOM = 3 * LONGEST, STEPS = 25 };

static uint64_t state, digest;
static int in[MOST_MESSAGES][ROOM], out[MOST_MESSAGES][ROOM];

static int draw(int bound) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)((state >> 33) % (uint64_t)bound);
}

/* Lengths fall on both sides of every protocol's limit. */
static int drawLength(int most) {
  static const int bounds[] = {2, 20, 300, 5000, LONGEST};
  const int length = draw(bounds[draw(5)]);
  return length < most ? length : most;
}

static void absorb(const int *values, int count) {
  for (int i = 0; i < count; ++i)
    digest = digest * 1099511628211U + (unsigned)values[i];
}

static void prepare(int buffer, int count, int rank) {
  const int salt = draw(1000);
  for (int i = 0; i < count; ++i) {
    in[buffer][i] = (salt + 7 * i + 131 * rank) % 1009;
    out[buffer][i] = -1;
  }
}

/* `length` integers, laid out with or without gaps within 3 * length. */
static MPI_Datatype drawLayout(int length) {
  MPI_Datatype type;
  const int lengths[2] = {length / 2, length - length / 2}, places[2] = {2 * length, 0};
  switch (draw(3)) {
  case 0:
    MPI_Type_contiguous(length, MPI_INT, &type);
    break;
  case 1:
    MPI_Type_vector(length, 1, 1 + draw(3), MPI_INT, &type);
    break;
  default:
    MPI_Type_indexed(2, lengths, places, MPI_INT, &type);
  }
  MPI_Type_commit(&type);
  return type;
}

/* Messages between one pair of ranks share few tags, so their order decides what matches. */
static void exchange(MPI_Comm comm, int rank, int size) {
  MPI_Request requests[2 * MOST_MESSAGES];
  MPI_Status statuses[2 * MOST_MESSAGES];
  int lengths[MOST_MESSAGES];
  const int messages = 1 + draw(MOST_MESSAGES);
  for (int m = 0; m < messages; ++m) {
    const int from = draw(size), to = draw(size), tag = draw(2), anyTag = draw(2), sync = draw(4);
    const int length = drawLength(LONGEST);
    MPI_Datatype sent = drawLayout(length), received = drawLayout(length);
    prepare(m, 3 * length, rank);
    lengths[m] = rank == to ? length : -1;
    requests[m] = requests[messages + m] = MPI_REQUEST_NULL;
    if (rank == to)
      MPI_Irecv(out[m], 1, received, from, anyTag ? MPI_ANY_TAG : tag, comm, &requests[m]);
    if (rank == from)
      (sync ? MPI_Isend : MPI_Issend)(in[m], 1, sent, to, tag, comm, &requests[messages + m]);
    MPI_Type_free(&sent);
    MPI_Type_free(&received);
  }
  MPI_Waitall(2 * messages, requests, statuses);
  for (int m = 0; m < messages; ++m) {
    if (lengths[m] < 0)
      continue;
    const int envelope[2] = {statuses[m].MPI_SOURCE, statuses[m].MPI_TAG};
    absorb(envelope, 2);
    absorb(out[m], 3 * lengths[m]);
  }
}

/* Composes the maps x -> a x + b, each packed as 101 a + b: associative, and not commutative. */
static void compose(void *left, void *right, int *count, MPI_Datatype *type) {
  const int *first = left;
  int *second = right;
  for (int i = 0; i < *count; ++i) {
    const int a = first[i] / 101, b = first[i] % 101, c = second[i] / 101, d = second[i] % 101;
    second[i] = 101 * (a * c % 101) + (b * c + d) % 101;
  }
}

static void reduce(MPI_Comm comm, int rank, int size, MPI_Op own) {
  const MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_BXOR, own};
  const MPI_Op op = ops[draw(4)];
  const int length = drawLength(ROOM / size), root = draw(size), kind = draw(6);
  MPI_Request request;
  prepare(0, length * size, rank);
  if (kind == 0) {
    MPI_Reduce(in[0], out[0], length, MPI_INT, op, root, comm);
  } else if (kind == 1) {
    MPI_Allreduce(MPI_IN_PLACE, in[0], length, MPI_INT, op, comm);
  } else if (kind == 2) {
    MPI_Iallreduce(in[0], out[0], length, MPI_INT, op, comm, &request);
    MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else if (kind == 3) {
    MPI_Scan(in[0], out[0], length, MPI_INT, op, comm);
  } else if (kind == 4) {
    MPI_Exscan(in[0], out[0], length, MPI_INT, op, comm);
  } else {
    MPI_Reduce_scatter_block(in[0], out[0], length, MPI_INT, op, comm);
  }
  absorb(in[0], length);
  /* The standard leaves the other ranks' results undefined. */
  if ((kind != 0 || rank == root) && (kind != 4 || rank != 0))
    absorb(out[0], length);
}

static void move(MPI_Comm comm, int rank, int size) {
  int counts[MOST_RANKS], places[MOST_RANKS];
  /* MPICH leaves a message unmatched where one empty element meets a count of 0. */
  const int length = 1 + drawLength(LONGEST / size - 1), root = draw(size), kind = draw(7);
  MPI_Datatype layout = drawLayout(length);
  for (int r = 0; r < size; ++r) {
    counts[r] = draw(length + 1);
    places[r] = (size - 1 - r) * length;
  }
  prepare(0, 3 * length * size, rank);
  if (kind == 0)
    MPI_Bcast(in[0], 1, layout, root, comm);
  else if (kind == 1)
    MPI_Gather(in[0], 1, layout, out[0], length, MPI_INT, root, comm);
  else if (kind == 2)
    MPI_Scatter(in[0], length, MPI_INT, out[0], 1, layout, root, comm);
  else if (kind == 3)
    MPI_Allgather(in[0], length, MPI_INT, out[0], 1, layout, comm);
  else if (kind == 4)
    MPI_Alltoall(in[0], 1, layout, out[0], length, MPI_INT, comm);
  else if (kind == 5)
    MPI_Allgatherv(in[0], counts[rank], MPI_INT, out[0], counts, places, MPI_INT, comm);
  else
    MPI_Scatterv(in[0], counts, places, MPI_INT, out[0], counts[rank], MPI_INT, root, comm);
  MPI_Type_free(&layout);
  absorb(in[0], 3 * length * size);
  absorb(out[0], 3 * length * size);
}

static void step(MPI_Op own, int worldRank, int worldSize) {
  int color = 0, key = 0, rank, size;
  const int colors = 1 + draw(2), kind = draw(3);
  for (int r = 0; r < worldSize; ++r) {
    const int itsColor = draw(colors), itsKey = draw(4);
    if (r == worldRank) {
      color = itsColor;
      key = itsKey;
    }
  }
  MPI_Comm comm;
  MPI_Comm_split(MPI_COMM_WORLD, color, key, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);

  /* Teams of different sizes draw different amounts. */
  const uint64_t shared = state;
  if (kind == 0)
    exchange(comm, rank, size);
  else if (kind == 1)
    reduce(comm, rank, size, own);
  else
    move(comm, rank, size);
  state = shared;
  MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
  int rank, size;
  uint64_t digests[MOST_RANKS];
  MPI_Op own;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc != 3 || size > MOST_RANKS)
    MPI_Abort(MPI_COMM_WORLD, 2);
  MPI_Op_create(compose, 0, &own);
  for (long seed = strtol(argv[1], NULL, 10); seed <= strtol(argv[2], NULL, 10); ++seed) {
    state = digest = seed;
    for (int count = 0; count < STEPS; ++count)
      step(own, rank, size);
    MPI_Gather(&digest, 1, MPI_UINT64_T, digests, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    for (int r = 0; rank == 0 && r < size; ++r)
      printf("seed %ld rank %d %llx\n", seed, r, (unsigned long long)digests[r]);
  }
  MPI_Op_free(&own);
  MPI_Finalize();
  return 0;
}
